package web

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

// network is what sign-in attempts are counted by. One IPv6 client commands a whole /64.
func network(c echo.Context) string {
	address, err := netip.ParseAddr(c.RealIP())
	if address = address.Unmap(); err != nil || address.Is4() {
		return address.String()
	}
	return netip.PrefixFrom(address, 64).Masked().String()
}

// origin is the scheme and host by which the browser reaches Belfry.
func (s *Server) origin(c echo.Context) string {
	if s.config.BaseURL != "" {
		return s.config.BaseURL
	}
	r := c.Request()
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	trusted := slices.ContainsFunc(s.config.TrustedProxies, func(proxy netip.Prefix) bool { return proxy.Contains(peer.Addr().Unmap()) })
	if trusted && r.Header.Get(echo.HeaderXForwardedProto) == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (s *Server) isSecure(c echo.Context) bool { return strings.HasPrefix(s.origin(c), "https:") }
