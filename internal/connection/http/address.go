package httpconn

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"belfry/internal/outbound"
)

var (
	hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	// parentSegment is .. as any server reads it: some take \ for /, or ignore what follows a ; or a space.
	parentSegment = regexp.MustCompile(`[/\\]\.\.[.\s]*([/\\;?#\x00]|$)`)
	escapedByte   = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

// IsWhole reports whether text is an address that names its server, and not a path to add to a base URL.
func IsWhole(text string) bool { return hasScheme.MatchString(text) || strings.HasPrefix(text, "//") }

// Address returns where a step's URL leads, which must be under the base URL. A path is added to the base URL's own.
func (a *API) Address(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "//"):
		text = a.base.Scheme + ":" + text
	case IsWhole(text):
	case text == "" || text[0] == '?':
		text = a.base.String() + text
	default:
		text = strings.TrimSuffix(a.base.String(), "/") + "/" + strings.TrimPrefix(text, "/")
	}
	address, err := outbound.ParseURL(text)
	if err != nil {
		return nil, err
	}
	return address, a.Admit(address)
}

// Admit returns an error unless an address is under the base URL.
func (a *API) Admit(address *url.URL) error {
	if a.Covers(address) {
		return nil
	}
	return fmt.Errorf("%s is not under %s, the base URL of the connection %s, and its credentials go nowhere else", address.Redacted(), a.base, a.name)
}

// Covers reports whether an address is under the base URL, however its server may read it.
func (a *API) Covers(address *url.URL) bool {
	if address.User != nil || outbound.Origin(address) != outbound.Origin(a.base) {
		return false
	}
	root := strings.TrimSuffix(a.base.EscapedPath(), "/")
	path := address.EscapedPath()
	return root == "" || strings.HasPrefix(path+"/", root+"/") && !Climbs(path)
}

// Climbs reports whether a path has a .. in it. Each proxy on its way may decode it once more.
func Climbs(path string) bool {
	const mostDecodings = 8
	for range mostDecodings {
		if parentSegment.MatchString(path) {
			return true
		}
		if !escapedByte.MatchString(path) {
			return false
		}
		path = escapedByte.ReplaceAllStringFunc(path, func(escape string) string {
			decoded, _ := url.PathUnescape(escape) // The pattern matches only what can be decoded.
			return decoded
		})
	}
	return true
}
