// Package outbound makes Belfry's connections to other machines, and keeps them from addresses
// that flows must not reach.
package outbound

import (
	"fmt"
	"net/netip"
)

// A Guard decides which addresses may be reached. The zero value refuses only link-local and cloud metadata ones.
type Guard struct {
	// Where both match an address the narrower range wins, and Deny wins a tie.
	Allow, Deny []netip.Prefix
}

var sensitive = []netip.Prefix{
	netip.MustParsePrefix("169.254.0.0/16"), // link-local, where most clouds serve metadata
	netip.MustParsePrefix("fe80::/10"),
	netip.MustParsePrefix("fd00:ec2::/32"),      // AWS
	netip.MustParsePrefix("fd20:ce::254/128"),   // Google Cloud
	netip.MustParsePrefix("168.63.129.16/32"),   // Azure
	netip.MustParsePrefix("100.100.100.200/32"), // Alibaba Cloud
	netip.MustParsePrefix("192.0.0.192/32"),     // Oracle Cloud
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// A Refusal is the error for an address that may not be reached. Trying again cannot help.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Check returns a Refusal if addr, in whatever spelling, may not be reached.
func (g Guard) Check(addr netip.Addr) error {
	addr = addr.WithZone("").Unmap()
	switch {
	case nat64.Contains(addr):
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	case addr.IsUnspecified():
		// Connecting to no address reaches this machine, over either protocol.
		if err := g.Check(netip.AddrFrom4([4]byte{127, 0, 0, 1})); err != nil {
			return err
		}
		addr = netip.IPv6Loopback()
	}
	allowed := narrowest(g.Allow, addr)
	if denied := narrowest(g.Deny, addr); denied >= 0 && denied >= allowed {
		return Refusal(fmt.Sprintf("the address %s is denied by this server's --deny-net", addr))
	}
	// Allowing a wide range, such as all private ones, is not meant to open the metadata address within it.
	if narrowest(sensitive, addr) > allowed {
		return Refusal(fmt.Sprintf("the address %s is link-local or serves cloud metadata; the operator can allow it with --allow-net", addr))
	}
	return nil
}

// narrowest returns the length of the longest prefix that holds addr, or -1.
func narrowest(ranges []netip.Prefix, addr netip.Addr) int {
	bits := -1
	for _, prefix := range ranges {
		if prefix.Contains(addr) {
			bits = max(bits, prefix.Bits())
		}
	}
	return bits
}
