package notify

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/wneessen/go-mail/smtp"

	"belfry/internal/oauth"
	"belfry/internal/outbound"
	"belfry/internal/problem"
)

// MicrosoftScope is what an application asks for to send mail through Microsoft 365.
const MicrosoftScope = "https://outlook.office365.com/.default"

// UsesOAuth reports whether a mail channel signs in with a token.
func (c Channel) UsesOAuth() bool {
	return strings.TrimSpace(c.TokenURL+c.ClientID+c.ClientSecret) != ""
}

func (c Channel) oauthClient() oauth.Client {
	return oauth.Client{TokenURL: c.TokenURL, ID: c.ClientID, Secret: c.ClientSecret, Scopes: cmp.Or(c.Scope, MicrosoftScope)}
}

func (c Channel) checkOAuth() (problems problem.List) {
	if address, err := outbound.ParseURL(c.TokenURL); err != nil {
		problems.Add("token_url", "%v", err)
	} else if address.Scheme != "https" && !isThisMachine(address.Hostname()) {
		problems.Add("token_url", "give an https address, as the client secret is sent there")
	} else if address.User != nil {
		problems.Add("token_url", "leave the user name and password out of the address")
	}
	if c.ClientID == "" {
		problems.Add("client_id", "give the application's client ID")
	}
	if c.ClientSecret == "" {
		problems.Add("client_secret", "give the application's client secret")
	}
	if c.Username == "" || controlCharacters.MatchString(c.Username) {
		problems.Add("username", "give the address of the mailbox that sends")
	}
	if c.Password != "" {
		problems.Add("password", "OAuth2 takes no password")
	}
	if c.Security == NoTLS && !isThisMachine(c.Host) {
		problems.Add("security", "a token is only sent encrypted, so choose STARTTLS or TLS")
	}
	return problems
}

func isThisMachine(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// xoauth2 signs in with a token. go-mail's own always puts that in the AUTH command, for which Microsoft's are too long.
type xoauth2 struct {
	user, token string
	sent        bool
}

func (a *xoauth2) response() []byte {
	return []byte("user=" + a.user + "\x01auth=Bearer " + a.token + "\x01\x01")
}

func (a *xoauth2) Start(server *smtp.ServerInfo) (mechanism string, response []byte, err error) {
	if !slices.Contains(server.Auth, "XOAUTH2") {
		return "", nil, errors.New("the server does not offer sign-in by OAuth2 (XOAUTH2)")
	}
	// RFC 4954 has a longer one wait until the server asks for it.
	const longestCommand = 512
	a.sent = len("AUTH XOAUTH2 \r\n")+base64.StdEncoding.EncodedLen(len(a.response())) <= longestCommand
	if a.sent {
		response = a.response()
	}
	return "XOAUTH2", response, nil
}

func (a *xoauth2) Next(_ []byte, more bool) ([]byte, error) {
	switch {
	case !more:
		return nil, nil
	case a.sent:
		// The server has refused the token, and gives its verdict after an empty line.
		return []byte{}, nil
	}
	a.sent = true
	return a.response(), nil
}
