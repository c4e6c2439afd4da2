package secret_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"belfry/internal/expression"
	"belfry/internal/secret"
)

var credentialsInText = map[string]string{
	"> Authorization: Bearer abc123def\r\n> Accept: */*":                 "> Authorization: Bearer ***\r\n> Accept: */*",
	`+ curl -H 'Authorization: Basic bWU6aHVudGVyMjI=' x; echo hunter22`: `+ curl -H 'Authorization: Basic ***' x; echo ***`,
	"Set-Cookie: sid=a1b2c3d4; Path=/reports\nsent a1b2c3d4 /reports":    "Set-Cookie: ***\nsent *** /reports",
	`{"access_token":"a\/b\"cdef","token_type":"Bearer","n":1}`:          `{"access_token":"***","token_type":"Bearer","n":1}`,
	`"{\"client_secret\": \"abcdef\", \"a\": 1}"`:                        `"{\"client_secret\": \"***\", \"a\": 1}"`,
	"grant_type=password&password=p%40ss+word&user=me p@ss word":         "grant_type=password&password=***&user=me ***",
	"user%5Bpassword%5D=abc&x=1":                                         "user%5Bpassword%5D=***&x=1",
	"postgres://me:pw@db/x and https://h/?api_key=abc&page=2":            "postgres://me:***@db/x and https://h/?api_key=***&page=2",
	`+ PGPASSWORD='it'\''s me' psql`:                                     `+ PGPASSWORD='***' psql`,
	"aws_secret_access_key = wJalr/K7MDENG":                              "aws_secret_access_key = ***",
	"password: swordfish\nuser: me":                                      "password: ***\nuser: me",
	"login --password swordfish --user me":                               "login --password *** --user me",
	"<Password>a b</Password><User>me</User>":                            "<Password>***</Password><User>me</User>",
	"got eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln.":                           "got ***.",
	"-----BEGIN PRIVATE KEY-----\nAAAA\nBBBB\n-----END PRIVATE KEY-----": "-----BEGIN PRIVATE KEY-----\n***\n-----END PRIVATE KEY-----",
	"/maps?key=AIzaSyA1b2C3d4E5f6G7h8I9j0&q=x":                           "/maps?key=***&q=x",
	`cut off: {"refresh_token": "abc`:                                    `cut off: {"refresh_token": "***`,
}

func TestCredentialsInTextAreMasked(t *testing.T) {
	for text, want := range credentialsInText {
		if got := new(secret.Masker).Hide(text); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestInnocentTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"invalid token: expired", "Error reading password: permission denied", "Enter password: ", "PASSWORD= make", "USE_AUTH=true",
		`TOKEN=$(cat file); PASSWORD="$OTHER"; SECRET=${X}`, "token = fetch()", "if token == other", "docker login --password-stdin registry",
		"?sort_key=created_at&page_token=CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA", "key=reports/2027/a1b2c3d4e5f6a7b8c9.csv", "PWD=/srv/app",
		"key: 3f2b8c1e-9d4a-4b6f-8a2e-1c5d7e9f0a3b", "https://example.com:8443/a@b", "mail me@example.com", "--- PASS: TestThing1 (0.00s)",
		`{"password": null, "token": "USDT", "authorization": "is required for this"}`, "Bearer token is missing", "PASS: test_orders.py",
	} {
		if got := new(secret.Masker).Hide(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestFieldsAreMaskedByTheirNames(t *testing.T) {
	const innocent = `{"errors":{"password":["is too short"]},"next_page_token":"abcdef123","paging":{"token":"abcdef456"},"sort_key":"name","total_tokens":12}`
	for given, want := range map[string]string{
		innocent: innocent,
		`{"a":[{"accessToken":"abcdef","expires_in":60}],"password":1234}`: `{"a":[{"accessToken":"***","expires_in":60}],"password":"***"}`,
		`{"token":{"expires":"soon","value":"abcdef"}}`:                    `{"token":{"expires":"soon","value":"***"}}`,
		`[{"name":"DB_PASSWORD","value":"x"},{"name":"DB","value":"x"}]`:   `[{"name":"DB_PASSWORD","value":"***"},{"name":"DB","value":"x"}]`,
		`{"Authorization":["Bearer abc"]}`:                                 `{"Authorization":["Bearer ***"]}`,
	} {
		value, _ := expression.FromJSON([]byte(given))
		concealed, findings := secret.Conceal(value)
		if got := string(expression.AppendJSON(nil, concealed)); got != want || findings.Any != (given != want) || given == want && findings.Values != nil {
			t.Errorf("%v\n got %s\nwant %s", findings, got, want)
		}
	}
}

func TestASecretIsMaskedHoweverAShellQuotesIt(t *testing.T) {
	const script = `set -x; : "$V" "x${V}y"; W=$V; set +x; set | grep ^W=; export -p | grep ' V='; printf '%q' "$V" 2>/dev/null`
	for _, shell := range []string{"sh", "dash", "bash"} {
		if _, err := exec.LookPath(shell); err != nil {
			continue
		}
		for _, value := range []string{"left'right", "'left''right'", `left "$x" \ 'right`, "left\t'right", "left'é right"} {
			for _, locale := range []string{"C", "C.UTF-8"} {
				cmd := exec.Command(shell, "-c", script)
				cmd.Env = []string{"V=" + value, "LC_ALL=" + locale, "PATH=/usr/bin:/bin"}
				output, _ := cmd.CombinedOutput()
				masked := new(secret.Masker).With(value).Text(string(output))
				if strings.Contains(masked, "left") || strings.Contains(masked, "right") || !strings.Contains(masked, secret.Mask) {
					t.Errorf("%s in %s:\n%s", shell, locale, masked)
				}
			}
		}
	}
}

func TestAMaskerKeepsAllThatItIsGivenOneByOne(t *testing.T) {
	var mask *secret.Masker
	var all []string
	for i := range 300 {
		all = append(all, fmt.Sprintf("<%d>", i*7919%1000))
		mask = mask.With(all[i], all[i/2])
	}
	if got := mask.Text(strings.Join(all, " ")); strings.Trim(got, "* ") != "" || len(mask.Values()) != len(all) {
		t.Errorf("%d values leave %s", len(mask.Values()), got)
	}
}

func TestTheLongestOfSecretsThatStartAlikeIsMasked(t *testing.T) {
	mask := new(secret.Masker).With("ab", "abc", "abca", "abcde", "abcdz", "abd")
	for text, want := range map[string]string{"abcdf": "***df", "abcde!": "***!", "abb": "***b", "abz": "***z", "abca": "***", "aa": "aa"} {
		if got := mask.Text(text); got != want {
			t.Errorf("%s became %s, not %s", text, got, want)
		}
	}
}

func FuzzConceal(f *testing.F) {
	for text := range credentialsInText {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		concealed, findings := secret.Conceal(text)
		if concealed != text && (!findings.Any || !strings.Contains(concealed.(string), secret.Mask)) {
			t.Errorf("%q became %q", text, concealed)
		}
	})
}
