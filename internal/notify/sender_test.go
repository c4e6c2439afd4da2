package notify

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"belfry/internal/outbound"
)

var sample = Message{Event: "alert", Key: "k", Subject: "Backup\r\nfailed", Text: "<!channel> @everyone [a](b) & *c*", Link: "http://belfry.example/runs/1"}

// deliver returns the request that a loopback server got, and its body.
func deliver(t *testing.T, kind string, message Message) (got *http.Request, body string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		text, _ := io.ReadAll(request.Body)
		got, body = request, string(text)
		w.WriteHeader(http.StatusAccepted)
	}))
	defer server.Close()
	channel, problems := Channel{Kind: kind, URL: " " + server.URL + "/base/topic?a=1\n", Token: "Bearer tk"}.Clean()
	if err := NewSender(outbound.Guard{}).Send(t.Context(), channel, message); err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	return got, body
}

func TestEachKindGetsItsFormAndTextStaysText(t *testing.T) {
	for kind, want := range map[string]string{
		Slack: `/base/topic?a=1 [] {"mrkdwn":false,"text":"Backup failed\n&lt;!channel&gt; @everyone [a](b) &amp; *c*\nhttp://belfry.example/runs/1","unfurl_links":false,"unfurl_media":false}`,
		Discord: `/base/topic?a=1&wait=true [] {"allowed_mentions":{"parse":[]},` +
			`"content":"Backup failed\n\\<!channel\\> @everyone \\[a](b) & \\*c\\*\nhttp://belfry.example/runs/1","flags":4}`,
		Teams: `/base/topic?a=1 [] {"attachments":[{"content":{"$schema":"http://adaptivecards.io/schemas/adaptive-card.json",` +
			`"actions":[{"title":"Open in Belfry","type":"Action.OpenUrl","url":"http://belfry.example/runs/1"}],"body":[` +
			`{"inlines":[{"text":"Backup failed","type":"TextRun","weight":"Bolder"}],"spacing":"Default","type":"RichTextBlock"},` +
			`{"inlines":[{"text":"<!channel> @everyone [a](b) & *c*","type":"TextRun","weight":"Default"}],"spacing":"Small","type":"RichTextBlock"}],` +
			`"type":"AdaptiveCard","version":"1.2"},"contentType":"application/vnd.microsoft.card.adaptive","contentUrl":null}],"type":"message"}`,
		Ntfy:    `/base/?a=1 [Bearer tk] {"click":"http://belfry.example/runs/1","message":"<!channel> @everyone [a](b) & *c*","title":"Backup failed","topic":"topic"}`,
		Webhook: `/base/topic?a=1 [Bearer tk] {"event":"alert","link":"http://belfry.example/runs/1","message":"<!channel> @everyone [a](b) & *c*","subject":"Backup failed"}`,
	} {
		request, body := deliver(t, kind, sample)
		if got := fmt.Sprint(request.URL, " ", request.Header["Authorization"], " ", body); got != want || request.Header.Get("Content-Type") != "application/json" {
			t.Errorf("%s\n got %s\nwant %s", kind, got, want)
		}
	}
}

func TestLongMessagesFitAndKeepTheirEnd(t *testing.T) {
	long := Message{Subject: strings.Repeat("*", 500), Text: strings.Repeat("é_\n", 20_000) + "END", Link: sample.Link}
	for kind, limit := range map[string]struct {
		field string
		bytes int
	}{Slack: {"text", 4000}, Discord: {"content", 2000}, Ntfy: {"message", 4096}, Teams: {"", 28_000}} {
		_, body := deliver(t, kind, long)
		var fields map[string]any
		_ = json.Unmarshal([]byte(body), &fields)
		text, ok := fields[limit.field].(string)
		if !ok {
			text = body
		}
		if len(text) > limit.bytes || !strings.Contains(text, "END") || !strings.Contains(body, sample.Link) {
			t.Errorf("%s: %d bytes", kind, len(text))
		}
	}
}

func TestTerminalCodesNeitherShowNorSwellAMessage(t *testing.T) {
	coloured := Message{Subject: "\x1b[1mBuild\x1b[0m", Text: strings.Repeat("\x1b[31;1m\"\x1b[0m\x08\x00", 5000) + "50%\r100%\r\nEND"}
	for _, kind := range []string{Slack, Discord, Teams, Ntfy} {
		_, body := deliver(t, kind, coloured)
		if len(body) > 8192 || strings.Contains(body, `\u00`) || strings.Contains(body, "0m") || strings.Contains(body, "50%100%") || !strings.Contains(body, "END") {
			t.Errorf("%s got %d bytes: %.200s", kind, len(body), body)
		}
	}
}

func TestFailuresSayWhetherToRetryAndKeepTheAddressSecret(t *testing.T) {
	status := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Retry-After", "1.5")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "Cannot POST "+request.URL.Path)
	}))
	channel := Channel{Kind: Slack, URL: server.URL + "/hooks/s3cr3tpart"}
	check := func(guard outbound.Guard, want string, retryable bool) time.Duration {
		t.Helper()
		err := NewSender(guard).Send(t.Context(), channel, sample)
		again, after := Retryable(err)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") || again != retryable {
			t.Errorf("got %v, retryable %v; want %q", err, again, want)
		}
		return after
	}
	status = http.StatusNotFound
	check(outbound.Guard{}, "404 Not Found: Cannot POST ***", false)
	status = http.StatusFound
	check(outbound.Guard{}, "302", false)
	status = http.StatusTooManyRequests
	if after := check(outbound.Guard{}, "429", true); after != 1500*time.Millisecond {
		t.Errorf("asked to wait %v", after)
	}
	check(outbound.Guard{Deny: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}, "--deny-net", false)
	server.Close()
	check(outbound.Guard{}, "cannot reach", true)
}

func TestAnEditKeepsSecretsUnlessTheServerChanges(t *testing.T) {
	old := Channel{Kind: Ntfy, URL: "https://a.example/t", Token: "tk", Host: "a.example", Username: "u", Password: "pw"}
	if kept := old.Public().Keeping(old); kept != old {
		t.Errorf("got %+v", kept)
	}
	if moved := (Channel{Kind: Ntfy, URL: "https://b.example/t", Host: "b.example", Username: "u"}).Keeping(old); moved.Token+moved.Password != "" {
		t.Errorf("got %+v", moved)
	}
}
