package outbound

import (
	"fmt"
	"net/http"
	"net/url"
)

// A Redirect is an answer that points to another address.
type Redirect struct {
	Status int
	To     *url.URL
	// Done is set if the server has dealt with the request, and To only has the result, for a GET to fetch.
	Done bool
}

// RedirectOf returns the redirect that an answer to a request for from is, or nil.
func RedirectOf(from *url.URL, answer *http.Response) (*Redirect, error) {
	status := answer.StatusCode
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
	default:
		return nil, nil
	}
	location := answer.Header.Get("Location")
	if location == "" && status == http.StatusSeeOther {
		return nil, nil
	}
	if location == "" {
		return nil, fmt.Errorf("%d %s, without a new address", status, http.StatusText(status))
	}
	to, err := from.Parse(location)
	if err == nil {
		to, err = ParseURL(to.String())
	}
	if err != nil {
		return nil, fmt.Errorf("redirected to %q: %w", location, err)
	}
	// A 302 may as well lead to a sign-in page as to a result, so it counts only from Google Apps
	// Script, which answers every request that it has carried out in that way.
	fromAppsScript := from.Host == "script.google.com" && to.Host == "script.googleusercontent.com"
	return &Redirect{Status: status, To: to, Done: status == http.StatusSeeOther || status == http.StatusFound && fromAppsScript}, nil
}

// Loses reports whether following the redirect would lose a request: after a 301 or a 302, a POST
// goes on as a GET without its body, which then seems to have been delivered.
func (r *Redirect) Loses(method string) bool {
	return method == http.MethodPost && !r.Done && r.Status < http.StatusSeeOther
}

// String reads as "301 Moved Permanently to https://example.com/new".
func (r *Redirect) String() string {
	return fmt.Sprintf("%d %s to %s", r.Status, http.StatusText(r.Status), withoutUser(r.To))
}

func withoutUser(address *url.URL) *url.URL {
	bare := *address
	bare.User = nil
	return &bare
}
