package app_test

import (
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// wantWhy asks the flow f about a time, and holds the answer to a verdict, to having a row or none, and to some words.
func wantWhy(t *testing.T, a *app.App, at string, verdict history.Verdict, hasRow bool, says ...string) history.Explanation {
	t.Helper()
	found := sure(a.History.Why(t.Context(), apptest.Viewer, history.WhyQuery{Flow: "f", At: at}))(t)
	if found.Verdict() != verdict || (found.RowID() != 0) != hasRow {
		t.Errorf("%s: %s with row %d: %s", at, found.Verdict(), found.RowID(), found.Reason())
	}
	for _, words := range says {
		if !strings.Contains(found.Reason(), words) {
			t.Errorf("%s: no %q in %q", at, words, found.Reason())
		}
	}
	return found
}

func TestWhyGoesByTheLedgerAndTheVersionThatWasLive(t *testing.T) {
	eachAt(t, "2027-03-03T08:00:00Z", func(t *testing.T, a *app.App, clock *apptest.Clock) {
		first := flowWith(`non_business_day: skip, rules: [{kind: days, time: "09:00"}]`)
		apptest.Save(t, a, "f", first)
		wantWhy(t, a, "2027-03-02 09:00", history.NotPlanned, false, "never been published")
		wantWhy(t, a, "2027-03-04 09:00", history.NotPlanned, false, "not been published")
		apptest.Publish(t, a, "f", first)
		clock.Advance(time.Hour)
		ran := settle(t, a, "f")[0]
		clock.Advance(5*24*time.Hour + time.Hour)
		apptest.Publish(t, a, "f", flowWith(`rules: [{kind: weeks, weekdays: [mon], time: "11:30"}]`))

		if found := wantWhy(t, a, "2027-03-03T10:00:00+01:00", history.Runs, true, "succeeded"); found.RowID() != ran.ID {
			t.Errorf("it names row %d, not %d", found.RowID(), ran.ID)
		}
		wantWhy(t, a, "2027-03-02 09:00", history.NotPlanned, false, "first published on Wed 3 Mar, 08:00")
		wantWhy(t, a, "2027-03-05 09:00", history.NotRun, true, "Fri 5 Mar, 09:00 did not run. Missed")
		wantWhy(t, a, "5 March 2027", history.NotRun, true, "Fri 5 Mar, 09:00")
		wantWhy(t, a, "2027-03-05 11:30", history.NotPlanned, false, "Version 1 was live then", "No rule names this time", "Friday 5 March 2027 at 09:00")
		wantWhy(t, a, "2027-03-07", history.LeftOut, true, "Sunday 7 March is not a business day")
		wantWhy(t, a, "2027-03-08", history.Runs, true, "09:00 did not run", "runs on Monday 8 March 2027 at 11:30")
		wantWhy(t, a, "2027-03-09", history.NotPlanned, false, "No rule names a time on that day")
		wantWhy(t, a, "2027-03-15 11:30", history.Runs, false)

		backfillSince(t, a, "2027-03-05", false)
		settle(t, a, "f")
		if found := wantWhy(t, a, "2027-03-05 09:00", history.NotRun, true, "Made good by"); found[0].StandInID == 0 {
			t.Error("it does not say which run made it good")
		}
		wantWhy(t, a, "2027-03-04 09:00", history.NotRun, true)
		if found := wantWhy(t, a, "2027-03-04", history.NotRun, true); strings.Contains(found.Reason(), "good") {
			t.Errorf("a time that was not backfilled: %s", found.Reason())
		}
	})
}

func TestWhyKnowsPausesBeforeAndAfterTheyHaveTheirRecord(t *testing.T) {
	eachAt(t, "2027-03-03T08:00:30Z", func(t *testing.T, a *app.App, clock *apptest.Clock) {
		apptest.Publish(t, a, "f", flowWith(`rules: [{kind: minutes}]`))
		pause := control.PauseRequest{Note: "audit", Until: sure(time.Parse(time.RFC3339, "2027-03-04T12:00:00Z"))(t)}
		sure(0, a.Control.Pause(t.Context(), apptest.Editor, "f", "", pause))(t)
		wantWhy(t, a, "2027-03-03 09:00", history.Paused, false, "pause (audit)")
		wantWhy(t, a, "2027-03-04", history.Runs, false, "fall in a pause", "at 12:00", "719 more")
		for range 3 {
			clock.Advance(time.Minute)
			found := sure(a.History.Why(t.Context(), apptest.Viewer, history.WhyQuery{Flow: "f", At: clock.Now().Format("2006-01-02 15:04")}))(t)
			if found.Verdict() != history.NotRun || !strings.Contains(found.Reason(), "while paused") {
				t.Errorf("at %s: %+v", clock.Now(), found)
			}
		}
		settle(t, a, "f")
		wantWhy(t, a, "2027-03-03 08:02", history.NotRun, true, "08:02 did not run. Skipped while paused: audit.")
	})
}

func TestWhyTellsAnExpiredRecordFromATimeThatWasNotPlanned(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		clock := apptest.NewClock(t, "2027-03-01T08:00:00Z")
		a := apptest.New(t, clock.Use, func(c *app.Config) {
			c.DataDir = options.Dir
			c.DatabaseURL = options.URL
		})
		apptest.Publish(t, a, "f", flowWith(`max_runs: 1, rules: [{kind: days, time: "09:00"}]`))
		clock.Advance(time.Hour)
		ids := []int64{settle(t, a, "f")[0].ID}
		sure(0, storetest.Open(t, options).Write(t.Context(), func(tx *store.Tx) error { return tx.ForgetRuns(ids, ledger.Forever) }))(t)
		clock.Advance(48 * time.Hour)
		wantWhy(t, a, "2027-03-01 09:00", history.Expired, false, "record has expired")
		wantWhy(t, a, "2027-03-01 08:30", history.NotPlanned, false, "No rule names")
		wantWhy(t, a, "2027-03-02 09:00", history.NotPlanned, false, "limit")
	})
}

func TestWhyAcrossClockChangesAndTriggers(t *testing.T) {
	eachAt(t, "2027-03-14T06:59:00Z", func(t *testing.T, a *app.App, clock *apptest.Clock) {
		apptest.Publish(t, a, "f", `name: F
triggers:
  - {id: night, timezone: America/New_York, rules: [{kind: days, time: "02:30"}]}
  - {id: late, rules: [{kind: once, at: "2027-11-07T06:30:00Z"}]}
steps: [{id: a, set: {x: 1}, next: [RESOLVE_ERROR]}]`)
		clock.Advance(time.Minute)
		settle(t, a, "f")
		clock.Advance(time.Hour)
		wantWhy(t, a, "2027-03-14 02:30", history.LeftOut, true, "there is no 02:30", "Trigger night: Run #", "03:00, failed")
		wantWhy(t, a, "2027-11-07 01:30", history.Runs, false, "Trigger late", "second time")
		clock.Advance(240 * 24 * time.Hour)
		settle(t, a, "f")
		wantWhy(t, a, "2027-11-07 01:30", history.NotRun, true, "Trigger late", "second time")
	})
}

func TestWhyDoesNotCallARunMissingWhileItsJitterLasts(t *testing.T) {
	eachAt(t, "2027-03-03T08:00:00Z", func(t *testing.T, a *app.App, clock *apptest.Clock) {
		apptest.Publish(t, a, "f", flowWith(`jitter: 12h, rules: [{kind: days, time: "09:00"}]`))
		clock.Advance(time.Hour + time.Millisecond)
		wantWhy(t, a, "2027-03-03 09:00", history.Runs, false, "due by Wed 3 Mar, 21:00")
	})
}
