package main

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"belfry/internal/schedule"
)

// A duration flag is read like those in a flow, so it may be "90d".
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := schedule.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}

// An addressRange flag is one IP address or a CIDR range.
type addressRange netip.Prefix

func (r *addressRange) UnmarshalText(text []byte) error {
	trimmed := strings.TrimSpace(string(text))
	prefix, err := netip.ParsePrefix(trimmed)
	if address, notOne := netip.ParseAddr(trimmed); notOne == nil {
		prefix, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return fmt.Errorf("%q is not an IP address or a range such as 10.0.0.0/8", trimmed)
	}
	*r = addressRange(prefix.Masked())
	return nil
}

func prefixes(ranges []addressRange) []netip.Prefix {
	converted := make([]netip.Prefix, len(ranges))
	for i, r := range ranges {
		converted[i] = netip.Prefix(r)
	}
	return converted
}

// An origin flag is a scheme and host, spelled as browsers send them.
type origin string

func (o *origin) UnmarshalText(text []byte) error {
	trimmed := strings.TrimRight(strings.ToLower(strings.TrimSpace(string(text))), "/")
	if trimmed == "" {
		return nil
	}
	parsed, err := url.Parse(trimmed)
	defaultPorts := map[string]string{"http": ":80", "https": ":443"}
	if err != nil || defaultPorts[parsed.Scheme] == "" || parsed.Host == "" || trimmed != parsed.Scheme+"://"+parsed.Host {
		return fmt.Errorf("%q must be a scheme and host with no path, such as https://belfry.example.com", text)
	}
	*o = origin(strings.TrimSuffix(trimmed, defaultPorts[parsed.Scheme]))
	return nil
}
