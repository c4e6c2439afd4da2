package importer

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"belfry/internal/problem"
	httpstep "belfry/internal/step/http"
)

// now is a Wednesday.
var now = time.Date(2027, 3, 10, 12, 0, 0, 0, time.UTC)

func fixture(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func read(t testing.TB, text string, opts Options) *Result {
	t.Helper()
	opts.Now = now
	result, err := Read([]byte(text), opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// sameJSON compares a value with the JSON that it should encode to.
func sameJSON(t *testing.T, got any, want string) {
	t.Helper()
	encoded, err := json.Marshal(got)
	var left, right any
	if err := errors.Join(err, json.Unmarshal(encoded, &left), json.Unmarshal([]byte(want), &right)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(left, right) {
		t.Errorf("got  %s\nwant %s", encoded, want)
	}
}

func wantNote(t *testing.T, result *Result, where, text string) {
	t.Helper()
	for _, note := range result.Notes {
		if strings.Contains(note.Where, where) && strings.Contains(note.Message, text) {
			return
		}
	}
	t.Errorf("no note on %q says %q: %q", where, text, result.Notes)
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct {
		file       string
		opts       Options
		path, says string
	}{
		{" \n", Options{}, "file", "is empty"},
		{strings.Repeat("#", MaxBytes+1), Options{}, "file", "10 MiB"},
		{strings.Repeat("x\n", maxLines+1), Options{}, "file", "200,000 lines"},
		{"Dear diary\n", Options{}, "file", "line 1: Not imported: it is neither a job"},
		{"\x89PNG\x00\x01", Options{}, "file", "not UTF-8"},
		{"{\n\"nodes\": [,]}", Options{}, "file", "line 2: file: the file is not valid JSON"},
		{`{"nodes": 3}`, Options{}, "file", `no number at "nodes"`},
		{`{"name": "A flow", "steps": []}`, Options{}, "file", "belfry apply"},
		{"```json\n{\"nodes\": []}\n```", Options{}, "file", "before its first {"},
		{`[]`, Options{}, "file", "no n8n workflow"},
		{"@daily true", Options{Zone: "Mars/Olympus"}, "timezone", "Mars/Olympus"},
		{"@daily true", Options{From: "1/2/2027"}, "from", "2027-03-01"},
		{"@daily true", Options{Format: "anacron"}, "format", "user or system"},
		{"A=" + strings.Repeat("x", 1<<20) + "\n@daily true", Options{}, "file", "line 2: Not imported: the document is larger"},
		{"A=" + strings.Repeat("x", 1<<19) + strings.Repeat("\n@daily true", 200), Options{}, "file", "64 MiB"},
	} {
		_, err := Read([]byte(c.file), c.opts)
		problems, _ := errors.AsType[problem.List](err)
		if problems.At(c.path) == "" || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.30q: got %v, want %q at %s", c.file, err, c.says, c.path)
		}
	}
}

func TestHowAFileWasSavedChangesNothing(t *testing.T) {
	utf16 := func(text string) string {
		encoded := []byte{0xff, 0xfe}
		for _, r := range text {
			encoded = append(encoded, byte(r), byte(r>>8))
		}
		return string(encoded)
	}
	for _, name := range []string{"user.crontab", "orders.n8n.json"} {
		clean := fixture(t, name)
		want := read(t, clean, Options{})
		for variant, text := range map[string]string{
			"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(clean, "\n", "\r"),
			"BOM":             "\ufeff" + clean,
			"UTF-16":          utf16(clean),
			"no last newline": strings.TrimSpace(clean),
			"padding":         strings.ReplaceAll(clean, "\n", " \t\n\t "),
			"no-break spaces": strings.NewReplacer("m h dom mon", "m\u00a0h\u00a0dom\u00a0mon", "30 2 ", "30\u00a02\u00a0").Replace(clean),
			"tabs":            strings.ReplaceAll(clean, " * ", "\t*\t\t"),
			"case": strings.NewReplacer("mon-fri", "Mon-FRI", "@weekly", "@WEEKLY", "@reboot", "@Reboot",
				"Europe/Berlin", "europe/berlin", "CRON_TZ", "cron_tz").Replace(clean),
		} {
			if got := read(t, text, Options{}); !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %s:\n got %+v\nwant %+v", name, variant, got, want)
			}
		}
	}
}

func TestTokensMoveIntoSecrets(t *testing.T) {
	result := read(t, workflowWith(`"type": "n8n-nodes-base.httpRequest", "typeVersion": 4, "parameters": {
		"url": "http://a.example/?page=2&api_key=one%2Btwo", "sendHeaders": true, "sendBody": true,
		"headerParameters": {"parameters": [{"name": "Authorization", "value": "Bearer three"}, {"name": "X-Api-Key", "value": "one+two"},
			{"name": "X-Token", "value": "={{ $json.Year }}"}]},
		"bodyParameters": {"parameters": [{"name": "max_tokens", "value": "4096"}, {"name": "password", "value": "four"}]}}`), Options{})
	doc := result.Flows[0].Document()
	before := string(doc.JSON())
	if !strings.Contains(before, "Bearer three") {
		t.Error("looking for tokens changed the flow")
	}
	moveAll(result)
	sameJSON(t, result.Tokens, `[
		{"Number": 1, "Secret": "AUTHORIZATION", "Value": "three", "Flows": [0], "Step": "It", "Field": "Authorization"},
		{"Number": 2, "Secret": "X_API_KEY", "Value": "one+two", "Flows": [0], "Step": "It", "Field": "X-Api-Key"},
		{"Number": 3, "Secret": "PASSWORD", "Value": "four", "Flows": [0], "Step": "It", "Field": "password"}]`)
	doc = result.Flows[0].Document()
	delete(doc.Steps[0].Spec.(*httpstep.HTTP).Headers, "Accept")
	sameJSON(t, doc.Steps[0].Spec.(*httpstep.HTTP), `{"method": "GET", "url": "http://a.example/?page=2&api_key={{ $.secrets.X_API_KEY }}",
		"headers": {"Authorization": "Bearer {{ $.secrets.AUTHORIZATION }}", "X-Api-Key": "{{ $.secrets.X_API_KEY }}", "X-Token": "{{ $.planned.Year }}"},
		"json": {"max_tokens": "4096", "password": "{{ $.secrets.PASSWORD }}"}}`)
}
