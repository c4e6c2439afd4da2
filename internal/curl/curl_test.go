package curl_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"belfry/internal/curl"
)

// show writes a request on one line, with each variable as <NAME>.
func show(r *curl.Request) string {
	text := fmt.Sprint(r.Method, " ", r.URL, " ", r.Headers, " ", r.User, " ", r.Body)
	text = curl.Expand(text, func(text string) string { return text }, func(v curl.Variable) string { return "<" + v.Name + ">" })
	return strings.Join(strings.Fields(text), " ")
}

var readings = []struct{ from, command, want string }{
	{
		"Chrome", "curl 'https://shop.test/a?f\\[x\\]=1' \\\n  -H 'accept: */*' \\\n  -b 'id=1; b=2' \\\n  -H 'content-type: text/plain' \\\n  --data-raw $'it\\'s \\u0021 \\\\ é'",
		`POST https://shop.test/a?f[x]=1 [{accept */*} {Cookie id=1; b=2} {content-type text/plain}] it's ! \ é`,
	},
	{
		"Chrome on Windows", "curl ^\"https://shop.test/a?b=1^&c=^%^20^\" ^\r\n  -H ^\"content-type: application/json^\" ^\r\n  --data-raw ^\"^{^\\^\"a^\\^\":^\\^\"it's ^$5 ^^^\\^\"^}^\"",
		`POST https://shop.test/a?b=1&c=%20 [{content-type application/json}] {"a":"it's $5 ^"}`,
	},
	{"Firefox", `curl 'https://shop.test/' --compressed -X PUT -H 'X-A;' -H 'Content-Type:' --data-binary $'a\041\xc3\xa9'`, "PUT https://shop.test/ [{X-A }] a!é"},
	{"Postman", `curl --location --request GET 'https://shop.test' --header 'A: 1' --header 'a: 2'`, "GET https://shop.test [{A 1, 2}]"},
	{"a README", "```sh\n# List them\nexport KEY=1\n$ curl -sSLXDELETE \\  \n  -H \"Authorization: Bearer $KEY\" \\\n  ${API}/v1 | jq .\n```", "DELETE <API>/v1 [{Authorization Bearer <KEY>}]"},
	{"joined lines", `curl https://shop.test/a?b=1&c=2 \ -u key_123: \ -G -d limit=3 > out.json`, "GET https://shop.test/a?b=1&c=2&limit=3 [] key_123:"},
	{"a blog", "\ufeffCurl\u00a0-H “X-A: b c” --url=shop.test/a", "GET https://shop.test/a [{X-A b c}]"},
	{"PowerShell", "curl.exe -I `\n localhost:8080", "HEAD http://localhost:8080 []"},
	{"a placeholder", `curl -H "X-Key: <your key>" https://ann:a%40b@shop.test/<id>`, "GET https://shop.test/<id> [{X-Key <your key>}] ann:a@b"},
	{"quoted prose", `curl https://shop.test --json '{"a": "he said “no”"}'`, `POST https://shop.test [{Content-Type application/json} {Accept application/json}] {"a": "he said “no”"}`},
}

func TestCommandsAreReadAsPeopleCopyThem(t *testing.T) {
	for _, test := range readings {
		request, err := curl.Parse(test.command)
		if err != nil {
			t.Errorf("from %s: %v", test.from, err)
		} else if got := show(request); got != test.want {
			t.Errorf("from %s:\n got %s\nwant %s", test.from, got, test.want)
		}
	}
}

func TestWhatAStepCannotSendIsRefusedWithoutQuotingAValue(t *testing.T) {
	for command, want := range map[string]string{
		"wget https://sesame.test":                  "starts with curl",
		"curl -H 'A: sesame'":                       "no URL",
		"curl a.test -H A: sesame":                  "more than one URL",
		"curl a.test -H 'A: sesame":                 "not closed",
		"curl a.test -H sesame":                     "Name: value",
		"curl a.test -d @sesame":                    "sends a file",
		"curl a.test -F a=@sesame":                  "sends a file",
		`curl a.test -H "A: $(cat sesame)"`:         "another command",
		`curl a.test -d $'sesame\xff'`:              "binary",
		"curl a.test --frobnicate=sesame":           `"--frobnicate"`,
		"curl a.test --digest -u a:sesame":          "Digest",
		"curl -" + strings.Repeat("s", 200_000):     "limit",
		"curl " + strings.Repeat("$a", 100_000):     "limit",
		"curl a.test -H":                            "has no value",
		"curl " + strings.Repeat("sesame", 100_000): "limit",
	} {
		_, err := curl.Parse(command)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%.60s: got %v, want %s", command, err, want)
		}
	}
}

func TestARequestIsWhatCurlItselfSends(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("curl is not installed")
	}
	describe := func(r *http.Request) string {
		if r.ParseMultipartForm(1<<20) == nil {
			return fmt.Sprint(r.Method, " ", r.MultipartForm.Value)
		}
		body, _ := io.ReadAll(r.Body)
		return fmt.Sprint(r.Method, " ", r.URL.Path, r.Form, r.Header["Content-Type"], r.Header["X-A"], r.Header["Cookie"], string(body))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, describe(r)) }))
	defer server.Close()
	for _, arguments := range []string{
		`-d a=1 -d 'b=2 3'`,
		`--data-urlencode 'q=a&b = é+' --data-urlencode '=x y'`,
		`-G --data-urlencode "q=\"a\" \$b" -d c=1`,
		`-XPATCH --json '{"a":' --json ' 1}' -H X-A:\ b"c"'d'`,
		`-H 'content-type: text/plain' --data-raw $'@a\r\n\tb\x41\'' -b a=1`,
		`-F a=1 -F 'b="x;\"y"' -F 'c=z;type=text/plain' --form-string d=@e`,
		`-X POST --url-query 'a=b c'`,
	} {
		command := "curl -sS --noproxy '*' " + arguments + " " + server.URL + "/path"
		want, err := exec.CommandContext(t.Context(), "bash", "-c", command).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", command, err, want)
		}
		read, err := curl.Parse(command)
		if err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		request := httptest.NewRequest(read.Method, read.URL, strings.NewReader(read.Body))
		for _, h := range read.Headers {
			request.Header.Set(h.Name, h.Value)
		}
		if got := describe(request); got != string(want) {
			t.Errorf("%s\n got %q\nwant %q", arguments, got, want)
		}
	}
}

func FuzzAQuotedBodyIsReadBack(f *testing.F) {
	f.Add("it's a \"$test\" `x` \\\n ^")
	f.Fuzz(func(t *testing.T, body string) {
		var escaped strings.Builder
		for _, c := range []byte(body) {
			fmt.Fprintf(&escaped, `\x%02x`, c)
		}
		quotings := []string{"$'" + escaped.String() + "'"}
		// Pasting does not keep a carriage return before a line's end.
		if !strings.Contains(body, "\r") {
			quotings = append(quotings, "'"+strings.ReplaceAll(body, "'", `'\''`)+"'")
		}
		for _, quoted := range quotings {
			request, err := curl.Parse("curl 'https://shop.test' --data-raw " + quoted)
			isText := utf8.ValidString(body) && !strings.Contains(body, "\x00") && len(quoted) < curl.MaxBytes/2
			if isText && (err != nil || request.Body != body) {
				t.Fatalf("%q is read as %+v, %v", quoted, request, err)
			}
		}
	})
}

func FuzzAnyTextIsReadOrRefused(f *testing.F) {
	for _, test := range readings {
		f.Add(test.command)
	}
	f.Fuzz(func(t *testing.T, text string) {
		request, err := curl.Parse(text)
		if err == nil && (request.Method == "" || request.URL == "" || !utf8.ValidString(show(request))) {
			t.Fatalf("%q is read as %+v", text, request)
		}
	})
}
