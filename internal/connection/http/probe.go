package httpconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"belfry/internal/connection"
	"belfry/internal/outbound"
)

var (
	markup = regexp.MustCompile(`(?s)<head>.*?</head>|<[^>]*>`)
	// Web servers answer 400 to a missing client certificate, and to plain HTTP on a port for TLS.
	aboutTLS = regexp.MustCompile(`(?i)certificate|\bHTTPS (port|server)|\bSSL\b`)
)

// Test asks for the base URL itself, and follows no redirect.
func (a *API) Test(ctx context.Context) (string, error) {
	pass, err := a.Pass(ctx)
	if err != nil {
		return "", a.explainToken(err)
	}
	request := &http.Request{Method: http.MethodGet, URL: a.base, Header: http.Header{"User-Agent": {outbound.UserAgent}}}
	pass.AddTo(request)
	answer, _, err := a.Sender(a.plain, true).Send(ctx, request, true)
	if err != nil {
		return "", connection.Explain(outbound.HostPort(a.base), err)
	}
	defer func() { _ = answer.Body.Close() }()
	found, err := a.judge(answer, pass)
	if err != nil {
		return "", errors.New(pass.Mask.Hide(err.Error()))
	}
	if a.tokens != nil {
		found = "The token server gave a token. " + found
	}
	return pass.Mask.Hide(found), nil
}

func (a *API) explainToken(err error) error {
	cause := errors.Unwrap(err)
	address, notURL := outbound.ParseURL(a.client.TokenURL)
	if cause == nil || notURL != nil {
		return err
	}
	return fmt.Errorf("the token server was not reached: %w", connection.Explain(outbound.HostPort(address), cause))
}

func (a *API) judge(answer *http.Response, pass *Pass) (string, error) {
	status := answer.StatusCode
	answered := fmt.Sprintf("%s answered %d %s", a.base, status, http.StatusText(status))
	if status < 300 {
		return answered + ".", nil
	}
	said := quote(answer.Body, pass)
	redirect, _ := outbound.RedirectOf(a.base, answer) // One that cannot be read counts as any other answer.
	switch {
	case status == http.StatusUnauthorized && pass.header == "":
		return "", fmt.Errorf("%s, and the connection has no sign-in%s", answered, said)
	case status == http.StatusUnauthorized:
		return "", fmt.Errorf("%s, so it does not take the credentials%s", answered, said)
	case status == http.StatusForbidden:
		return "", fmt.Errorf("%s, so the credentials are wrong or may not read that address%s", answered, said)
	case outbound.Passing(status) || status == http.StatusBadRequest && aboutTLS.MatchString(said):
		return "", fmt.Errorf("%s%s", answered, said)
	case redirect != nil && redirect.To.Scheme != a.base.Scheme && redirect.To.Hostname() == a.base.Hostname():
		return "", fmt.Errorf("%s answered %s, where its credentials do not go; change the base URL", a.base, redirect)
	case redirect != nil:
		answered = fmt.Sprintf("%s answered %s", a.base, redirect)
	}
	return answered + ". Many APIs have nothing at their base URL, so try a step to see that it takes the credentials.", nil
}

// quote returns the start of an answer's words after a colon, or "".
func quote(body io.Reader, pass *Pass) string {
	const mostRead = 8 << 10
	start, _ := io.ReadAll(io.LimitReader(body, mostRead)) // What came before a break is still worth showing.
	text := pass.Mask.Text(string(start))
	if len(start) == mostRead {
		text = pass.Mask.BeforeCut(text)
	}
	words := strings.Fields(markup.ReplaceAllString(strings.ToValidUTF8(text, ""), " "))
	if len(words) == 0 {
		return ""
	}
	return fmt.Sprintf(": %.200s", strings.Join(words, " "))
}
