package outbound

import (
	"crypto/tls"
	"errors"
	"net/url"
	"strings"
)

// HostPort is the host and the port that a request for an address goes to.
func HostPort(address *url.URL) string { return originOf(address).address() }

// Origin is the scheme, host and port of an address in one spelling.
func Origin(address *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usualPort)
}

// OriginIn is Origin for text, or "" if that is no address.
func OriginIn(text string) string {
	address, err := ParseURL(text)
	if err != nil {
		return ""
	}
	return Origin(address)
}

// Lasting reports whether a request failed for a reason that trying again cannot help.
func Lasting(err error) bool {
	_, refused := errors.AsType[Refusal](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return refused || untrusted
}
