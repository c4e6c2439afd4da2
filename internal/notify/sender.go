package notify

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"belfry/internal/expression"
	"belfry/internal/format"
	"belfry/internal/oauth"
	"belfry/internal/outbound"
	"belfry/internal/secret"
)

// Timeout is the longest that one sending takes, unless it is a step's.
const Timeout = 30 * time.Second

// A Sender delivers messages, through the same guard as steps.
type Sender struct {
	guard  outbound.Guard
	client *outbound.Client
	tokens *oauth.Tokens
	// mailboxes has the slots of each mail server and user.
	mailboxes sync.Map
	// roots stands in for the system's certificate authorities, for mail.
	roots *x509.CertPool
}

// NewSender returns a Sender.
func NewSender(guard outbound.Guard) *Sender {
	client := guard.Client()
	return &Sender{guard: guard, client: client, tokens: oauth.NewTokens(client, time.Now)}
}

// Close drops idle connections.
func (s *Sender) Close() {
	s.tokens.Close()
	s.client.Close()
}

// Send delivers a message, cut to what the channel takes. Its error holds none of the channel's secrets.
func (s *Sender) Send(ctx context.Context, channel Channel, message Message) error {
	// A step has a timeout of its own, which stands still while it waits for its turn.
	if message.Event != EventNotify {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, Timeout)
		defer cancel()
	}
	if len(message.To) > 0 {
		if err := channel.CheckRecipients(message.To); err != nil {
			return &Rejection{Reason: err.Error()}
		}
	}
	message.Subject = fit(strings.Join(strings.Fields(readable(message.Subject)), " "), 200)
	if channel.Kind != Webhook {
		message.Text = readable(message.Text)
	}
	if channel.Kind != SMTP && message.Recipient != "" {
		return nil
	}
	if channel.Kind == SMTP {
		return redact(s.mail(ctx, channel, message), channel.Password, channel.ClientSecret)
	}
	address, err := outbound.ParseURL(channel.URL)
	if err != nil {
		return &Rejection{Reason: err.Error()}
	}
	secrets := secretsIn(address, channel.Token)
	body := payload(channel.Kind, address, message)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(expression.AppendJSON(nil, body)))
	if err != nil {
		return redact(err, secrets...)
	}
	request.Header.Set("Content-Type", "application/json")
	if channel.Token != "" {
		request.Header.Set("Authorization", "Bearer "+channel.Token)
	}
	if channel.Kind == Webhook && message.Key != "" {
		request.Header.Set("Idempotency-Key", message.Key)
	}
	return redact(s.exchange(request), secrets...)
}

// Ping asks for an address and expects success, as a heartbeat monitor wants.
func (s *Sender) Ping(ctx context.Context, address *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err == nil {
		err = s.exchange(request)
	}
	return redact(err, secretsIn(address, "")...)
}

func (s *Sender) exchange(request *http.Request) error {
	request.Header.Set("User-Agent", outbound.UserAgent)
	if user := request.URL.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	answer, _, err := s.client.Send(request.Context(), request, false)
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", request.URL.Host, err)
	}
	defer func() { _ = answer.Body.Close() }()
	said, _ := io.ReadAll(io.LimitReader(answer.Body, 16<<10))
	redirect, _ := outbound.RedirectOf(request.URL, answer)
	if answer.StatusCode < 300 || redirect != nil && redirect.Done && request.Method == http.MethodPost {
		return nil
	}
	if redirect != nil {
		// The new address's query may hold a credential that is not known here.
		redirect.To.RawQuery = ""
		return &Rejection{Reason: fmt.Sprintf("%s answered %s; redirects are not followed, so give the right address", request.URL.Host, redirect)}
	}
	return &Rejection{
		Reason:  strings.TrimSuffix(fmt.Sprintf("%s answered %s: %s", request.URL.Host, answer.Status, strings.Join(strings.Fields(string(said)), " ")), ": "),
		Passing: outbound.Passing(answer.StatusCode), RetryAfter: outbound.RetryAfter(answer.Header, time.Now()),
	}
}

// secretsIn lists the parts of an address that may be what makes it secret.
func secretsIn(address *url.URL, token string) []string {
	secrets := []string{token, address.String()}
	for part := range strings.FieldsFuncSeq(address.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		if len(part) >= 8 {
			secrets = append(secrets, part)
		}
	}
	return secrets
}

// redact turns an error into a Rejection, and masks secrets that a server may have echoed.
func redact(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	var masked Rejection
	if rejection, ok := errors.AsType[*Rejection](err); ok {
		masked = *rejection
	}
	masked.Passing, masked.RetryAfter = Retryable(err)
	masked.Reason = fit(new(secret.Masker).With(secrets...).Text(err.Error()), 400)
	return &masked
}

var (
	controlCharacters = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f]`)
	lineEnds          = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// readable takes the colours and control characters out of a command's output. People would see them as
// rubble, and at six bytes each in JSON they would take a message past what its service accepts.
func readable(text string) string {
	return controlCharacters.ReplaceAllString(format.WithoutTerminalCodes(lineEnds.Replace(text)), "")
}

// fit shortens text to a number of bytes. It cuts from the middle, as the cause of an error tends to come last.
func fit(text string, limit int) string {
	const gap = " … "
	if keep := (limit - len(gap)) / 2; len(text) > limit {
		text = text[:keep] + gap + text[len(text)-keep:]
	}
	return strings.ToValidUTF8(text, "")
}
