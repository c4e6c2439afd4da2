package app_test

import (
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store/storetest"
)

func TestSchedulesFireBehindPgBouncer(t *testing.T) {
	url := storetest.PgBouncerURL(t, "pool_mode = session")
	clock := apptest.NewClock(t, "2027-03-01T08:59:30Z")
	a := apptest.New(t, clock.Use, func(c *app.Config) { c.DatabaseURL = url })
	apptest.Publish(t, a, "hourly", "name: Hourly\ntriggers: [{id: t, rules: [{kind: hours}]}]\nsteps: [{id: a, set: {x: 1}}]")
	clock.Advance(31 * time.Second)
	if runs := settledRuns(t, a, "hourly", 1); runs[0].Status != ledger.Succeeded {
		t.Errorf("the run is %+v", runs[0].Row)
	}
}
