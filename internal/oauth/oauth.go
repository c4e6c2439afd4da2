// Package oauth gets OAuth2 access tokens with a client's own credentials, and keeps them while they last.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"belfry/internal/outbound"
	"belfry/internal/secret"
)

const (
	fetchTimeout = 30 * time.Second
	// mostEarly is how long before its end a long-lived token is replaced, so that it does not run out on its way.
	mostEarly   = time.Minute
	mostClients = 256
)

// A Client is who asks for tokens, and where.
type Client struct {
	TokenURL, ID, Secret string
	// Scopes are separated by spaces.
	Scopes string
	// Audience names the API to servers that need it, such as Auth0.
	Audience string
}

// Tokens has one token at a time for each Client, which all callers share.
type Tokens struct {
	// background is the context of fetches, which belong to no one caller.
	background context.Context
	stop       context.CancelFunc
	now        func() time.Time

	mu      sync.Mutex
	clients *lru.Cache[Client, *entry]
}

type entry struct {
	// style is the way in which the server has taken the client's secret, once it has. Only the one fetch under way uses it.
	style  oauth2.AuthStyle
	latest *grant
}

// A grant is one request for a token. Its other fields may be read once done is closed.
type grant struct {
	done  chan struct{}
	token string
	// renewAt is zero for a token whose life is not stated. That is used until it is refused.
	renewAt time.Time
	err     error
}

// NewTokens returns Tokens that send their requests through sender.
func NewTokens(sender *outbound.Client, now func() time.Time) *Tokens {
	// A redirect would carry the client's secret to another address.
	client := &http.Client{Transport: transport{sender}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	background, stop := context.WithCancel(context.WithValue(context.Background(), oauth2.HTTPClient, client))
	clients, _ := lru.New[Client, *entry](mostClients) // The only error is a size below 1.
	return &Tokens{background: background, stop: stop, now: now, clients: clients}
}

type transport struct{ sender *outbound.Client }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", outbound.UserAgent)
	request.Header.Set("Accept", "application/json")
	answer, _, err := t.sender.Send(request.Context(), request, true)
	return answer, err
}

// Close gives up the requests that are under way.
func (t *Tokens) Close() { t.stop() }

// Get returns the client's token. Callers that find none wait for the same request. The error holds no credential.
func (t *Tokens) Get(ctx context.Context, client Client) (string, error) {
	g := t.grantFor(client)
	select {
	case <-g.done:
		return g.token, g.err
	case <-ctx.Done():
		return "", &Error{Reason: "the token server did not answer in time", Passing: true, cause: context.Cause(ctx)}
	}
}

// Refused says that a server did not take a token, so that Get fetches another. Of many callers who say so, only the first counts.
func (t *Tokens) Refused(client Client, token string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e, known := t.clients.Get(client)
	if known && e.latest != nil && e.latest.finished() && e.latest.token == token {
		e.latest = nil
	}
}

func (t *Tokens) grantFor(client Client) *grant {
	t.mu.Lock()
	defer t.mu.Unlock()
	e, known := t.clients.Get(client)
	if !known {
		e = &entry{}
		t.clients.Add(client, e)
	}
	if e.latest == nil || e.latest.spent(t.now()) {
		e.latest = &grant{done: make(chan struct{})}
		go t.fetch(client, e, e.latest)
	}
	return e.latest
}

func (g *grant) finished() bool {
	select {
	case <-g.done:
		return true
	default:
		return false
	}
}

func (g *grant) spent(now time.Time) bool {
	return g.finished() && (g.err != nil || !g.renewAt.IsZero() && !now.Before(g.renewAt))
}

func (t *Tokens) fetch(client Client, e *entry, g *grant) {
	defer close(g.done)
	ctx, cancel := context.WithTimeout(t.background, fetchTimeout)
	defer cancel()
	token, failure := e.ask(ctx, client)
	if failure != nil {
		g.err = failure
		return
	}
	g.token = token.AccessToken
	if !token.Expiry.IsZero() {
		life := time.Until(token.Expiry)
		g.renewAt = t.now().Add(life - min(life/10, mostEarly))
	}
}

// ask tries both ways to send the secret until one has worked. The library would too, but it tells only of the
// second failure, which hides a wrong scope or an outage at a server that takes only the first way.
func (e *entry) ask(ctx context.Context, client Client) (*oauth2.Token, *Error) {
	if e.style != oauth2.AuthStyleAutoDetect {
		return e.askIn(ctx, client, e.style)
	}
	token, inHeader := e.askIn(ctx, client, oauth2.AuthStyleInHeader)
	if inHeader == nil || inHeader.cause != nil {
		return token, inHeader
	}
	token, inForm := e.askIn(ctx, client, oauth2.AuthStyleInParams)
	if inForm == nil || inForm.Reason == inHeader.Reason {
		return token, inForm
	}
	return nil, &Error{
		Reason:  fmt.Sprintf("with the secret in a header, %s; with it in the form, %s", inHeader, inForm),
		Passing: inHeader.Passing || inForm.Passing,
	}
}

func (e *entry) askIn(ctx context.Context, client Client, style oauth2.AuthStyle) (*oauth2.Token, *Error) {
	config := clientcredentials.Config{
		TokenURL: client.TokenURL, ClientID: client.ID, ClientSecret: client.Secret, Scopes: strings.Fields(client.Scopes), AuthStyle: style,
	}
	if client.Audience != "" {
		config.EndpointParams = url.Values{"audience": {client.Audience}}
	}
	token, err := config.Token(ctx)
	if err == nil && !httpguts.ValidHeaderFieldValue(token.AccessToken) {
		err = errors.New("the access_token has a control character")
	}
	if err != nil {
		return nil, errorOf(err, client.Secret)
	}
	e.style = style
	return token, nil
}

// An Error says why there is no token.
type Error struct {
	Reason string
	// Passing is set if a later try may succeed.
	Passing bool
	// cause is set if the token server was not reached.
	cause error
}

func (e *Error) Error() string { return e.Reason }
func (e *Error) Unwrap() error { return e.cause }

// Passing reports whether err is from Get, and a later try may succeed.
func Passing(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Passing
}

func errorOf(err error, clientSecret string) *Error {
	// In a header, the secret is percent-encoded before it is base64.
	mask := (*secret.Masker)(nil).With(clientSecret, url.QueryEscape(clientSecret))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		said := strings.TrimSuffix(refusal.ErrorCode+": "+refusal.ErrorDescription, ": ")
		said = strings.Join(strings.Fields(mask.Hide(cmp.Or(said, string(refusal.Body)))), " ")
		reason := fmt.Sprintf("the token server answered %s: %.300s", refusal.Response.Status, said)
		return &Error{Reason: strings.TrimSuffix(reason, ": "), Passing: outbound.Passing(refusal.Response.StatusCode)}
	}
	if unreached, ok := errors.AsType[*url.Error](err); ok {
		reason := "the token server was not reached: " + mask.Text(unreached.Err.Error())
		return &Error{Reason: reason, Passing: !outbound.Lasting(err), cause: unreached.Err}
	}
	return &Error{Reason: "the token server's answer holds no token: " + mask.Text(strings.TrimPrefix(err.Error(), "oauth2: "))}
}
