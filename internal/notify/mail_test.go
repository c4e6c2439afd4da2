package notify

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"net"
	"net/http/httptest"
	"net/textproto"
	"slices"
	"strings"
	"testing"

	"belfry/internal/outbound"
)

// A postOffice is an SMTP server for one conversation.
type postOffice struct {
	security  string
	tls       *tls.Config
	recipient string
	// answers replaces recipient for some RCPT lines.
	answers map[string]string
	heard   []string
}

func (p *postOffice) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	if p.security == ImplicitTLS {
		conn = tls.Server(conn, p.tls)
	}
	text := textproto.NewConn(conn)
	for answer := "220 ready"; text.PrintfLine("%s", answer) == nil; {
		if answer == "220 go ahead" {
			text = textproto.NewConn(tls.Server(conn, p.tls))
		}
		line, err := text.ReadLine()
		if err != nil {
			return
		}
		p.heard = append(p.heard, line)
		switch verb, _, _ := strings.Cut(line, " "); {
		case verb == "EHLO" && p.security == StartTLS:
			answer = "250-hello\r\n250-STARTTLS\r\n250 AUTH PLAIN"
		case verb == "EHLO":
			answer = "250-hello\r\n250 AUTH PLAIN"
		case verb == "STARTTLS":
			answer = "220 go ahead"
		case verb == "AUTH" && strings.HasSuffix(line, base64.StdEncoding.EncodeToString([]byte("\x00user\x00right"))):
			answer = "235 welcome"
		case verb == "AUTH":
			answer = "535 wrong password"
		case verb == "RCPT":
			answer = cmp.Or(p.answers[line], p.recipient)
		case verb == "DATA":
			_ = text.PrintfLine("354 go on")
			letter, _ := text.ReadDotLines()
			p.heard, answer = append(p.heard, letter...), "250 queued"
		case verb == "QUIT":
			answer = "221 bye"
		default:
			answer = "250 ok"
		}
	}
}

func TestMail(t *testing.T) {
	certificates := httptest.NewTLSServer(nil)
	certificates.Close()
	sender := NewSender(outbound.Guard{})
	sender.roots = x509.NewCertPool()
	sender.roots.AddCert(certificates.Certificate())
	for _, c := range []struct {
		server, client, password, recipient, failure string
		retryable                                    bool
	}{
		{StartTLS, StartTLS, "right", "250 ok", "", false},
		{ImplicitTLS, ImplicitTLS, "right", "250 ok", "", false},
		{NoTLS, NoTLS, "right", "250 ok", "", false},
		{NoTLS, StartTLS, "right", "250 ok", "does not support STARTTLS", true},
		{StartTLS, StartTLS, "mistaken", "250 ok", "wrong password", false},
		{NoTLS, NoTLS, "right", "550 no such user", "no such user", false},
		{NoTLS, NoTLS, "right", "451 try later", "try later", true},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		office, done := &postOffice{security: c.server, tls: &tls.Config{Certificates: certificates.TLS.Certificates}, recipient: c.recipient}, make(chan struct{})
		go func() {
			defer close(done)
			if conn, err := listener.Accept(); err == nil {
				office.serve(conn)
			}
		}()
		channel, problems := Channel{
			Kind: "SMTP", Host: listener.Addr().String(), Security: c.client, Username: "user", Password: c.password,
			From: "Belfry <belfry@example.com>", To: " ops@example.com; Admin <admin@example.com>,\n",
		}.Clean()
		if problems != nil {
			t.Fatal(problems)
		}
		err = sender.Send(t.Context(), channel, sample)
		_ = listener.Close()
		<-done
		if c.failure != "" {
			if retryable, _ := Retryable(err); err == nil || !strings.Contains(err.Error(), c.failure) || retryable != c.retryable {
				t.Errorf("%+v: got %v, retryable %v", c, err, retryable)
			}
			continue
		}
		heard := strings.Join(office.heard, "\n")
		for _, want := range []string{"RCPT TO:<ops@example.com>", "RCPT TO:<admin@example.com>", "Subject: Backup failed\n", sample.Text, sample.Link} {
			if err != nil || !strings.Contains(heard, want) {
				t.Fatalf("%+v: %v; no %q in\n%s", c, err, want, heard)
			}
		}
	}
}

// sendTo sends a message to Ann, Bob and Cy through a post office.
func sendTo(t *testing.T, office *postOffice, message Message) error {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if conn, err := listener.Accept(); err == nil {
			office.serve(conn)
		}
	}()
	channel, _ := Channel{
		Kind: SMTP, Host: listener.Addr().String(), Security: NoTLS,
		From: "belfry@example.com", To: "ann@example.com, bob@example.com, Cy <cy@example.com>",
	}.Clean()
	err = NewSender(outbound.Guard{}).Send(t.Context(), channel, message)
	_ = listener.Close()
	<-done
	return err
}

func TestARefusedRecipientDoesNotStopTheMailForTheOthers(t *testing.T) {
	office := &postOffice{recipient: "250 ok", answers: map[string]string{
		"RCPT TO:<ann@example.com>": "550 no such user", "RCPT TO:<cy@example.com>": "452 mailbox full",
	}}
	rejection, _ := errors.AsType[*Rejection](sendTo(t, office, sample))
	if !slices.Contains(office.heard, "Subject: Backup failed") {
		t.Fatalf("the mail did not go: %q", office.heard)
	}
	const want = "127.0.0.1 refused ann@example.com (550 no such user), cy@example.com (452 mailbox full), and took the message for the other recipients"
	if rejection == nil || rejection.Reason != want || !rejection.Partial || rejection.Passing || len(rejection.PutOff) != 1 {
		t.Fatalf("got %+v", rejection)
	}

	again := sample
	again.Recipient = rejection.PutOff[0]
	office = &postOffice{recipient: "250 ok"}
	err := sendTo(t, office, again)
	asked := slices.DeleteFunc(office.heard, func(line string) bool { return !strings.HasPrefix(line, "RCPT") })
	if err != nil || !slices.Equal(asked, []string{"RCPT TO:<cy@example.com>"}) {
		t.Errorf("the second try asked for %q: %v", asked, err)
	}
}
