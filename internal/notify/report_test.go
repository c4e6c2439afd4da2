package notify

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/expression"
	"belfry/internal/notify/smtptest"
	"belfry/internal/outbound"
)

func tableOf(columns []string, rows ...[]any) *expression.Table {
	return new(expression.NewTable(columns, len(rows), slices.Values(rows)))
}

func realMail(t *testing.T, channel Channel) (*smtptest.Server, *Sender, Channel) {
	t.Helper()
	server := smtptest.Start(t, StartTLS)
	sender := NewSender(outbound.Guard{})
	t.Cleanup(sender.Close)
	sender.roots = x509.NewCertPool()
	sender.roots.AppendCertsFromPEM([]byte(server.Authority))
	channel.Kind = SMTP
	channel.Host = server.Address
	channel.Username = smtptest.User
	channel.From = smtptest.User
	channel.To = "ops@example.com"
	clean, problems := channel.Clean()
	if problems != nil {
		t.Fatal(problems)
	}
	return server, sender, clean
}

func TestAReportArrivesWithItsValuesAsText(t *testing.T) {
	server, sender, channel := realMail(t, Channel{Password: smtptest.Password})
	to, err := ParseRecipients("Fin Ånce <finance@example.com>;\nann@example.org, FINANCE@example.com")
	if err != nil {
		t.Fatal(err)
	}
	name, _ := FileName("../März \"1\"\r\n.csv")
	err = sender.Send(t.Context(), channel, Message{
		Event: EventNotify, To: to, Subject: "=?utf-8?q?x?= week\r\nBcc: eve@example.org", Text: "Hello <b>all</b>\n.\nBye",
		Table:       tableOf([]string{"<name>", "amount"}, []any{"<img src=x>", expression.Decimal("-19.90")}, []any{"東京", nil}),
		Attachments: []Attachment{{Name: name, Content: "name\nZoë\n"}, {Name: "a.txt", Content: "é"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	got := server.Mails()[0]
	if !slices.Equal(got.Recipients, []string{"finance@example.com", "ann@example.org"}) || got.Header.Get("Bcc") != "" {
		t.Errorf("it went to %v, with %v", got.Recipients, got.Header)
	}
	if got.Subject != "=?utf-8?q?x?= week Bcc: eve@example.org" {
		t.Errorf("its subject is %q", got.Subject)
	}
	for part, want := range map[string]string{
		"text/plain":      "Hello <b>all</b>\n.\nBye\n\n<name>      | amount\n----------- | ------\n<img src=x> | -19.90\n東京        |\n",
		"_März _1___.csv": "\ufeffname\nZoë\n",
		"a.txt":           "é",
	} {
		if got.Parts[part] != want {
			t.Errorf("%s is %q, in %q", part, got.Parts[part], got.Parts)
		}
	}
	for _, want := range []string{"Hello &lt;b&gt;all&lt;/b&gt;<br>", "&lt;name&gt;</th>", `<td>&lt;img src=x&gt;</td><td align="right">-19.90</td>`} {
		if !strings.Contains(got.Parts["text/html"], want) {
			t.Errorf("no %s in %s", want, got.Parts["text/html"])
		}
	}
}

func TestMailSignsInWithATokenThatIsKeptAndRenewed(t *testing.T) {
	var asked atomic.Int64
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if _, secret, _ := request.BasicAuth(); secret != "client-secret" || request.FormValue("scope") != MicrosoftScope {
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = fmt.Fprint(w, `{"error": "invalid_client"}`)
			return
		}
		token := "withdrawn"
		if asked.Add(1) > 1 {
			token = "good" + strings.Repeat("x", 600)
		}
		_, _ = fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3599}`, token)
	}))
	defer tokens.Close()
	server, sender, channel := realMail(t, Channel{TokenURL: tokens.URL, ClientID: "app", ClientSecret: "client-secret"})
	for range 2 {
		if err := sender.Send(t.Context(), channel, sample); err != nil {
			t.Fatal(err)
		}
	}
	if len(server.Mails()) != 2 || asked.Load() != 2 {
		t.Errorf("%d mails took %d tokens", len(server.Mails()), asked.Load())
	}
	channel.ClientSecret = "mistaken"
	err := sender.Send(t.Context(), channel, sample)
	if again, _ := Retryable(err); err == nil || !strings.Contains(err.Error(), "invalid_client") || again {
		t.Errorf("a wrong secret gives %v", err)
	}
}

func TestAClientSecretStaysWithItsServers(t *testing.T) {
	old := Channel{
		Kind: SMTP, Host: "smtp.example.com", Security: StartTLS, Username: "a@example.com", From: "a@example.com", To: "b@example.com",
		TokenURL: "https://login.example.com/token", ClientID: "app", ClientSecret: "hush",
	}
	if kept, problems := old.Public().Edited(old, Removal{}); kept != old || problems != nil {
		t.Errorf("got %+v, %v", kept, problems)
	}
	for _, move := range []func(*Channel){
		func(c *Channel) { c.Host = "other.example.com" },
		func(c *Channel) { c.TokenURL = "https://other.example.com/token" },
	} {
		edit := old.Public()
		move(&edit)
		if moved, problems := edit.Edited(old, Removal{}); moved.ClientSecret != "" || !strings.Contains(problems.At("client_secret"), "type it again") {
			t.Errorf("got %+v, %v", moved, problems)
		}
	}
	old.Security = NoTLS
	if _, problems := old.Clean(); problems.At("security") == "" {
		t.Error("a token would be sent unencrypted")
	}
}

func TestAStepKeepsToTheChannelsListOfRecipients(t *testing.T) {
	channel, problems := Channel{Kind: SMTP, Host: "h", From: "a@b.c", To: "ops@other.org", AllowedTo: " Example.com; ann@partner.org\n"}.Clean()
	if problems != nil {
		t.Fatal(problems)
	}
	for address, allowed := range map[string]bool{
		"Bo@EXAMPLE.com": true, "ann@partner.org": true, "ops@other.org": true,
		"bo@partner.org": false, "bo@notexample.com": false, "bo@example.com.other.org": false,
		"bo%other.org@example.com": false, `"bo@other.org"@example.com`: false, "bo@example.com\r\nBcc: x@other.org": false,
	} {
		to, err := ParseRecipients(address)
		if err == nil {
			err = channel.CheckRecipients(to)
		}
		if (err == nil) != allowed {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestChatGetsTheRowsThatFitAndIsToldOfTheRest(t *testing.T) {
	rows := make([][]any, 500)
	for i := range rows {
		rows[i] = []any{i, "```<!channel> & \"é\"", strings.Repeat("long ", 30)}
	}
	for kind, limit := range map[string]int{Slack: 4000, Discord: 2000, Ntfy: 4096, Teams: 28_000} {
		var told string
		_, body := deliver(t, kind, Message{
			Event: EventNotify, Subject: "Week", Text: strings.Repeat("_\n", 3000), Table: tableOf([]string{"id", "who", "note"}, rows...),
			Attachments: []Attachment{{Name: "all.csv"}}, Tell: func(note string) { told += note },
		})
		var fields struct{ Text, Content, Message string }
		_ = json.Unmarshal([]byte(body), &fields)
		text := fields.Text + fields.Content + fields.Message
		if kind == Teams {
			text = body
		}
		if len(text) > limit || !strings.Contains(text, "1 | ") {
			t.Errorf("%s got %d bytes: %s", kind, len(text), text)
		}
		for _, want := range []string{"of 500 rows", "cut at 60", "all.csv"} {
			if !strings.Contains(text, want) || !strings.Contains(told, want) {
				t.Errorf("%s: no %q in %s, or in %s", kind, want, text, told)
			}
		}
		if !strings.Contains(told, "middle is left out") {
			t.Errorf("%s: the step was told %q", kind, told)
		}
		if kind == Discord && strings.Count(text, "```") != 2 || kind == Slack && strings.Contains(text, "<!channel>") {
			t.Errorf("%s reads a value as markup: %s", kind, text)
		}
	}
}

func TestAWebhookGetsTheWholeReport(t *testing.T) {
	_, body := deliver(t, Webhook, Message{
		Event: EventNotify, Table: tableOf([]string{"b", "a"}, []any{expression.Decimal("1.50"), nil}), Attachments: []Attachment{{Name: "a.csv", Content: "x"}},
	})
	const want = `{"attachments":[{"content":"x","name":"a.csv"}],"columns":["b","a"],"event":"notify","link":"","message":"","subject":"","table":[{"a":null,"b":1.50}]}`
	if body != want {
		t.Errorf("got %s", body)
	}
}

// A patientAttempt stands for a step, whose own timeout stands still while it waits.
type patientAttempt struct {
	capacity.Attempt
	waiting chan struct{}
}

func (a patientAttempt) Wait(_ string, turn <-chan struct{}) error {
	close(a.waiting)
	<-turn
	return nil
}

func TestAStepThatWaitsItsTurnUsesNoneOfItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The guard refuses the address before anything is opened, which shows that the step got that far.
		sender := NewSender(outbound.Guard{Deny: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}})
		defer sender.Close()
		channel := Channel{Kind: SMTP, Host: "127.0.0.1", Security: NoTLS, From: "a@example.com", To: "b@example.com"}
		slots := sender.mailSlots(channel)
		slots.Resize(0)
		attempt := patientAttempt{waiting: make(chan struct{})}
		sent := make(chan error)
		go func() {
			sent <- sender.Send(context.WithValue(t.Context(), capacity.AttemptKey{}, attempt), channel, Message{Event: EventNotify})
		}()
		<-attempt.waiting
		time.Sleep(10 * Timeout)
		slots.Resize(1)
		if err := <-sent; err == nil || !strings.Contains(err.Error(), "--deny-net") {
			t.Errorf("got %v", err)
		}
	})
}
