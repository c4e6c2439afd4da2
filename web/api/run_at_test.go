package api_test

import (
	"net/http"
	"testing"
)

func TestOnlyADraftRunsForATimeInTheFuture(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	c.call("POST /flows/hourly/run", `{"at": "2027-03-11T09:00:00Z"}`).Want(http.StatusUnprocessableEntity, `"path":"at"`, "add a schedule")
	c.call("GET /runs", "").Want(http.StatusOK, `"runs":[]`)
	c.call("POST /flows/hourly/run", `{"at": "2027-03-11T09:00:00Z", "draft": true}`).Want(http.StatusOK, `"planned_at":"2027-03-11T09:00:00Z"`)
	c.call("POST /flows/hourly/run", `{"at": "2027-03-10T12:30:02Z"}`).Want(http.StatusOK)
}
