package outbound_test

import (
	"net/netip"
	"strings"
	"testing"

	"belfry/internal/outbound"
)

func ranges(text string) (prefixes []netip.Prefix) {
	for field := range strings.FieldsSeq(text) {
		prefixes = append(prefixes, netip.MustParsePrefix(field))
	}
	return prefixes
}

// Nothing here opens a connection.
func TestCheck(t *testing.T) {
	for _, c := range []struct{ allow, deny, reachable, refused string }{
		{
			reachable: "127.0.0.1 ::1 10.0.0.1 192.168.1.1 fd12::1 192.0.2.1 0.0.0.0 64:ff9b::c000:201",
			refused:   "169.254.0.1 ::ffff:169.254.0.1 64:ff9b::a9fe:1 fe80::1 fe80::1%eth0 fd00:ec2::254 fd20:ce::254 168.63.129.16 100.100.100.200 192.0.0.192",
		},
		{allow: "169.254.7.0/24", reachable: "169.254.7.1", refused: "169.254.8.1"},
		{allow: "100.100.100.200/32 169.254.0.0/16", reachable: "100.100.100.200 169.254.0.1"},
		{deny: "0.0.0.0/0", allow: "100.64.0.0/10 fc00::/7", reachable: "100.64.0.1 fd12::1", refused: "100.100.100.200 fd00:ec2::254"},
		{deny: "10.0.0.0/8", allow: "10.1.0.0/16", reachable: "10.1.0.1 11.0.0.1", refused: "10.2.0.1 ::ffff:10.2.0.1"},
		{deny: "10.1.0.0/16", allow: "10.0.0.0/8 10.1.0.0/16", reachable: "10.2.0.1", refused: "10.1.0.1"},
		{deny: "127.0.0.0/8", reachable: "::1", refused: "127.9.9.9 0.0.0.0 ::"},
	} {
		guard := outbound.Guard{Allow: ranges(c.allow), Deny: ranges(c.deny)}
		for want, addrs := range map[bool]string{true: c.reachable, false: c.refused} {
			for addr := range strings.FieldsSeq(addrs) {
				if err := guard.Check(netip.MustParseAddr(addr)); (err == nil) != want {
					t.Errorf("allow %q, deny %q: %s gives %v", c.allow, c.deny, addr, err)
				}
			}
		}
	}
}
