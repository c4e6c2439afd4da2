package outbound

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// UserAgent is what Belfry's requests say of themselves.
const UserAgent = "Belfry"

// Dial connects unless the guard refuses. It checks each address just before connecting to it,
// so neither a redirect nor a name that changes its answer gets past.
func (g Guard) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return Refusal(fmt.Sprintf("%q is not an address", resolved))
		}
		return g.Check(target.Addr())
	}}
	return dialer.DialContext(ctx, network, address)
}

// proxy honours HTTP_PROXY and its kin. Dial then sees only the proxy, so the target is checked
// here, as far as this machine can resolve it.
func (g Guard) proxy(proxyFor func(*url.URL) (*url.URL, error)) func(*http.Request) (*url.URL, error) {
	return func(request *http.Request) (*url.URL, error) {
		proxy, err := proxyFor(request.URL)
		if proxy == nil {
			return nil, err
		}
		return proxy, g.checkHost(request.Context(), request.URL.Hostname())
	}
}

// A proxy may read 127.1 or 0x7f000001 as an address, where Go sees a name that does not resolve.
var endsInNumber = regexp.MustCompile(`(?i)(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

func (g Guard) checkHost(ctx context.Context, host string) error {
	if addr, err := netip.ParseAddr(host); err == nil {
		return g.Check(addr)
	}
	if endsInNumber.MatchString(host) {
		return Refusal(fmt.Sprintf("%s is neither a name nor an address written in full", host))
	}
	// A network that needs a proxy often leaves questions about outside names unanswered.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, addr := range addrs {
		if err := g.Check(addr); err != nil {
			return err
		}
	}
	return nil
}

// ParseURL reads an http or https address as a person would paste it. Its errors do not repeat
// the address, which may be a secret.
func ParseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, errors.New("give an address, such as https://example.com/hook")
	}
	if scheme, _, _ := strings.Cut(strings.ToLower(text), "://"); scheme != "http" && scheme != "https" {
		return nil, errors.New("the address must start with http:// or https://")
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("not a valid address: %w", errors.Unwrap(err))
	}
	if address.Hostname() == "" {
		return nil, errors.New("the address has no host name")
	}
	// net/url leaves the query as typed, and a space in it would break the request line.
	var query strings.Builder
	for _, c := range []byte(address.RawQuery) {
		if c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' {
			fmt.Fprintf(&query, "%%%02X", c)
		} else {
			query.WriteByte(c)
		}
	}
	address.RawQuery = query.String()
	return address, nil
}

// Passing reports whether a status may well be different a little later.
func Passing(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
}

// RetryAfter reads the header of that name. It is 0 if there is none, and at most a day.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	seconds, err := strconv.ParseFloat(text, 64)
	if at, notDate := http.ParseTime(text); notDate == nil {
		seconds = at.Sub(now).Seconds()
	} else if err != nil {
		return 0
	}
	if seconds > 0 {
		return time.Duration(min(seconds, 24*60*60) * float64(time.Second))
	}
	return 0
}
