package api_test

import (
	"fmt"
	"testing"
	"time"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/api"
)

func TestWhyAnswersForThePastAndTheFuture(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	viewer := c.as(auth.Viewer)
	var last api.Why
	for hour := 13; hour <= 16; hour++ {
		c.clock.Advance(time.Date(2027, 3, 10, hour, 0, 0, 0, time.UTC).Sub(c.clock.Now()))
		c.call("POST /flows/hourly/publish", "")
		last = decode[api.Why](t, viewer.call(fmt.Sprintf("GET /flows/hourly/why?at=2027-03-10T%d:00:00Z", hour), ""))
		if !last.Planned || last.Run == nil {
			t.Fatalf("at %d: %+v", hour, last)
		}
		apptest.Await(t, c.site.App, *last.Run)
	}
	ask := func(query string, status int, says ...string) {
		t.Helper()
		viewer.call("GET /flows/hourly/why?"+query, "").Want(status, says...)
	}
	ask("at=2027-03-10+17:00&timezone=Europe/Paris", 200, fmt.Sprintf(`"run":%d`, *last.Run))
	ask("at=2027-03-10", 200, "first published", "4 planned times: 4 succeeded", "at 17:00")
	ask("at=2027-03-11T09:00:00Z&trigger=clock", 200, `"planned":true`, `"run":null`)
	ask("at=2027-03-10T13:30:00Z", 200, `"planned":false`, `"run":null`)
	ask("at=1970-01-01", 200, `"planned":false`)
	ask("at=2199-12-31", 200, `"planned":true`)
	ask("at=Tuesday", 422, `"path":"at"`)
	ask("", 422, `"path":"at"`)
	ask("at=2027-03-10&trigger=other", 422, `"path":"trigger"`)
	ask("at=2027-03-10&timezone=Mars", 422, `"path":"timezone"`)
	viewer.call("GET /flows/absent/why?at=2027-03-10", "").Want(404)
}
