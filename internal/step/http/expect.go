package httpstep

import (
	"net/url"
	"strings"
	"time"

	"belfry/internal/outbound"
	"belfry/internal/step"
)

// Expect has a connection opened in time, if the request is part of a burst.
func (r *request) Expect(services *step.Services, at time.Time) {
	if r.url != nil {
		services.Client.Expect(r.url, outbound.Repeatable(r.method, r.idempotent), at)
	}
}

func (t *requestTemplate) Expect(services *step.Services, at time.Time) { t.fixed.Expect(services, at) }

// fixedPart returns an address up to its first expression, or nil if that does not settle the host.
func fixedPart(address string) *url.URL {
	before, _, templated := strings.Cut(address, "{{")
	_, rest, _ := strings.Cut(before, "://")
	if templated && !strings.ContainsAny(rest, "/?#") {
		return nil
	}
	fixed, _ := outbound.ParseURL(before)
	return fixed
}
