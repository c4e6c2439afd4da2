package notify

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"belfry/internal/outbound"
	"belfry/internal/problem"
)

// Removal says which stored credentials an edit takes away, since one that is left empty is kept.
type Removal struct{ Token, Password bool }

// TakesToken reports whether channels of a kind can have a token.
func TakesToken(kind string) bool { return kind == Ntfy || kind == Webhook }

// Edited is Clean for a channel that replaces another. A stored token or password is never dropped unasked,
// nor sent to another server: an edit that would do either has a problem at that field.
func (c Channel) Edited(old Channel, remove Removal) (Channel, problem.List) {
	if remove.Token {
		old.Token = ""
	}
	if remove.Password || c.UsesOAuth() {
		old.Password = ""
	}
	edited, problems := c.Keeping(old).Clean()
	if TakesToken(edited.Kind) && old.Token != "" && edited.Token == "" && problems.At("url") == "" {
		problems.Add("token", "the stored token is for %s, and is sent nowhere else: type the token for the new address, or remove it", origin(old.URL))
	}
	if edited.UsesOAuth() && old.ClientSecret != "" && edited.ClientSecret == "" {
		problems = slices.DeleteFunc(problems, func(p problem.Problem) bool { return p.Path == "client_secret" })
		problems.Add("client_secret", "the stored secret is for %s and %s, and is used nowhere else: type it again", origin(old.TokenURL), old.Host)
	}
	if edited.Kind != SMTP || old.Password == "" || edited.Password != "" {
		return edited, problems
	}
	// This says more than Clean can about the missing password.
	var others problem.List
	for _, p := range problems {
		if p.Path != "password" {
			others = append(others, p)
		}
	}
	if edited.Username == "" {
		others.Add("username", "a password is stored: give its user name, or remove the password")
	} else {
		others.Add("password", "the stored password is for %s, and is sent nowhere else: type the password for the new server", old.Host)
	}
	return edited, others
}

// Keeping fills the secrets that an edit left empty from the channel as it was.
// None follows a change of server, so an edit cannot send one somewhere new.
func (c Channel) Keeping(old Channel) Channel {
	if strings.EqualFold(strings.TrimSpace(c.Kind), old.Kind) && strings.TrimSpace(c.URL) == "" {
		c.URL = old.URL
	}
	if strings.TrimSpace(c.Token) == "" && origin(c.URL) == origin(old.URL) {
		c.Token = old.Token
	}
	if c.Password == "" && strings.TrimSpace(c.Username) != "" && strings.EqualFold(hostName(c.Host), old.Host) {
		c.Password = old.Password
	}
	// The token goes to the mail server, so that must be the same too.
	sameServers := origin(c.TokenURL) == origin(old.TokenURL) && strings.EqualFold(hostName(c.Host), old.Host)
	if c.UsesOAuth() && strings.TrimSpace(c.ClientSecret) == "" && sameServers {
		c.ClientSecret = old.ClientSecret
	}
	return c
}

// origin is the scheme, host and port of an address in one spelling, or "" if it is no address.
func origin(text string) string {
	address, err := outbound.ParseURL(strings.TrimSpace(text))
	if err != nil {
		return ""
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usualPort)
}

// hostName leaves out the port that may have been typed after a mail server's name.
func hostName(typed string) string {
	typed = strings.TrimSpace(typed)
	host, _, _ := net.SplitHostPort(typed)
	return cmp.Or(host, typed)
}
