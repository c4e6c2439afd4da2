package site

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// clientAddress reads X-Forwarded-For only as far back as the trusted proxies vouch for it.
func clientAddress(proxies []netip.Prefix) echo.IPExtractor {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trust = append(trust, echo.TrustIPRange(&net.IPNet{IP: proxy.Addr().AsSlice(), Mask: net.CIDRMask(proxy.Bits(), proxy.Addr().BitLen())}))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}

// Network is what sign-in attempts are counted by. One IPv6 client commands a whole /64.
func Network(c echo.Context) string {
	address, err := netip.ParseAddr(c.RealIP())
	address = address.Unmap()
	if err != nil || address.Is4() {
		return address.String()
	}
	return netip.PrefixFrom(address, 64).Masked().String()
}

// Origin is the scheme and host by which the browser reaches Belfry.
func (s *Site) Origin(c echo.Context) string {
	if s.Config.BaseURL != "" {
		return s.Config.BaseURL
	}
	r := c.Request()
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	trusted := slices.ContainsFunc(s.Config.TrustedProxies, func(proxy netip.Prefix) bool { return proxy.Contains(peer.Addr().Unmap()) })
	if trusted && r.Header.Get(echo.HeaderXForwardedProto) == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (s *Site) isSecure(c echo.Context) bool { return strings.HasPrefix(s.Origin(c), "https:") }
