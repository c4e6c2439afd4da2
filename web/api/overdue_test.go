package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"belfry/web/api"
)

func TestPublishingSaysWhatBecomesOfAOnceRuleThatHasPassed(t *testing.T) {
	for _, late := range []struct{ at, review, warning, previewed string }{
		{"2027-03-10T12:29:58Z", `"at_once":["Once, on`, "runs at once", `"at":"2027-03-10T12:29:58Z"`},
		{"2027-03-10T12:00:00Z", `"missed":["Once, on`, "recorded as missed", `"next":[]`},
	} {
		c := newCaller(t)
		trigger := fmt.Sprintf(`{"id": "t", "rules": [{"kind": "once", "at": %q}]}`, late.at)
		preview := `{"flow": "once", "trigger": ` + trigger + `}`
		c.call("PUT /flows/once", "name: Once\nsteps: [{id: a, set: {x: 1}}]\ntriggers: ["+trigger+"]").Want(http.StatusOK)
		c.call("POST /preview", preview).Want(http.StatusOK, late.previewed)
		c.call("POST /flows/once/review", "").Want(http.StatusOK, late.review)
		c.call("POST /flows/once/publish", "").Want(http.StatusOK, late.warning)

		c.call("POST /preview", preview).Want(http.StatusOK, `"next":[]`)
		c.call("POST /flows/once/review", "").Want(http.StatusOK).Lacks(late.review)
		c.call("POST /flows/once/publish", "").Want(http.StatusOK).Lacks("warnings")
		c.publish("once", hourly)
		c.call("POST /flows/once/versions/1/activate", "").Want(http.StatusOK).Lacks("warnings")
		listed := c.call("GET /runs?flow=once", "").Want(http.StatusOK, `"planned_at":"`+late.at)
		if runs := decode[api.RunPage](t, listed).Runs; len(runs) != 1 {
			t.Errorf("%s has %d records", late.at, len(runs))
		}
	}
}
