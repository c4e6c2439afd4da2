package app_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/refusal"
	"belfry/internal/apptest"
	"belfry/internal/backup"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// settle has the flow's ledger reach the clock, by publishing what is live.
func settle(t *testing.T, a *app.App, slug string) []history.ListedRun {
	t.Helper()
	sure(a.Flows.Publish(t.Context(), apptest.Admin, slug, "", authoring.AnyRevision))(t)
	var rows []history.ListedRun
	apptest.Eventually(t, "nothing runs", func() bool {
		rows = sure(a.History.ListRuns(t.Context(), apptest.Viewer, history.RunQuery{Flow: slug}))(t).Runs
		return !slices.ContainsFunc(rows, func(row history.ListedRun) bool { return !row.Finished() })
	})
	return rows
}

func backfillSince(t *testing.T, a *app.App, from string, dryRun bool, include ...control.GapKind) (times string, optional map[control.GapKind]int) {
	t.Helper()
	request := control.BackfillRequest{From: sure(time.Parse(time.DateOnly, from))(t), To: a.Now(), Include: include, DryRun: dryRun}
	result := sure(a.Control.Backfill(t.Context(), apptest.Editor, "f", request))(t)
	var words []string
	for _, at := range result.Times {
		words = append(words, at.Format("Jan 2 15:04"))
	}
	return strings.Join(words, ", "), result.Optional
}

func TestABackfillGoesByWhatWasPlannedThen(t *testing.T) {
	eachAt(t, "2027-03-03T08:00:00Z", func(t *testing.T, a *app.App, clock *apptest.Clock) {
		apptest.Publish(t, a, "f", flowWith(`skip_dates: ["2027-03-05"], rules: [{kind: days, time: "09:00"}]`))
		clock.Advance(time.Hour)
		settle(t, a, "f")
		clock.Advance(3*24*time.Hour + time.Hour)
		apptest.Publish(t, a, "f", flowWith(`rules: [{kind: days, time: "09:30"}]`))

		times, optional := backfillSince(t, a, "2027-03-01", true)
		if times != "Mar 4 09:00, Mar 6 09:00" || optional[control.BeforeFirstPublish] != 2 || optional[control.DaysOff] != 1 || optional[control.Expired] != 0 {
			t.Errorf("it offers %s, and apart %v", times, optional)
		}
		if times, _ := backfillSince(t, a, "2027-03-02", false, control.OptionalGaps...); times != "Mar 2 09:30, Mar 4 09:00, Mar 5 09:00, Mar 6 09:00" {
			t.Errorf("asked for all, it runs %s", times)
		}
		latest := settle(t, a, "f")[0]
		if latest.Version != 2 || latest.PreviousAt.Time().Format("Jan 2 15:04") != "Mar 5 09:00" {
			t.Errorf("the last time ran as %+v", latest.Row)
		}
		if times, _ := backfillSince(t, a, "2027-03-02", true, control.OptionalGaps...); times != "" {
			t.Errorf("afterwards it offers %s", times)
		}
	})
}

func TestABackfillRunsExpiredTimesOnlyIfAsked(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		clock := apptest.NewClock(t, "2027-03-01T08:00:00Z")
		a := apptest.New(t, clock.Use, func(c *app.Config) { c.DataDir, c.DatabaseURL = options.Dir, options.URL })
		apptest.Publish(t, a, "f", flowWith(`rules: [{kind: days, time: "09:00"}]`))
		clock.Advance(time.Hour)
		apptest.Publish(t, a, "f", flowWith(`rules: [{kind: days, time: "08:00"}]`))
		clock.Advance(23 * time.Hour)
		sure(a.Flows.Activate(t.Context(), apptest.Admin, "f", 1))(t)
		clock.Advance(time.Hour)
		var ids []int64
		for _, row := range settle(t, a, "f") {
			ids = append(ids, row.ID)
		}
		err := storetest.Open(t, options).Write(t.Context(), func(tx *store.Tx) error { return tx.ForgetRuns(ids, ledger.Forever) })
		if times, optional := backfillSince(t, a, "2027-03-01", true); err != nil || times != "" || optional[control.Expired] != 3 {
			t.Errorf("it offers %q, and apart %v (%v)", times, optional, err)
		}
		if times, _ := backfillSince(t, a, "2027-03-01", true, " Expired"); times != "Mar 1 09:00, Mar 2 08:00, Mar 2 09:00" {
			t.Errorf("the expired times are %s", times)
		}
	})
}

func TestEachOfTwoRulesAtOneInstantIsMadeGoodOnce(t *testing.T) {
	eachAt(t, "2027-03-03T08:30:00Z", func(t *testing.T, a *app.App, clock *apptest.Clock) {
		apptest.Publish(t, a, "f", flowWith(`rules: [{kind: hours}, {kind: days, time: "09:00"}]`))
		clock.Advance(time.Hour)
		settle(t, a, "f")
		if marks := timelineOf(t, a, history.TimelineQuery{}).Rows[0].Marks; marks[0].Kind != "missed" || marks[0].Count != 2 {
			t.Errorf("the timeline begins with %+v", marks[0])
		}
		for _, want := range []string{"Mar 3 09:00, Mar 3 09:00", ""} {
			if times, _ := backfillSince(t, a, "2027-03-03", false); times != want {
				t.Errorf("it runs %q, want %q", times, want)
			}
		}
		rows := settle(t, a, "f")
		if missed := rows[2]; missed.Fate.MadeGood != 2 || rows[0].PreviousAt == rows[1].PreviousAt {
			t.Errorf("the missed row's fate is %+v, by %+v and %+v", missed.Fate, rows[0].Row, rows[1].Row)
		}
	})
}

func TestATimeRunsAfterAllOnceAndOnTheLiveVersion(t *testing.T) {
	eachAt(t, "2027-03-03T08:30:00Z", func(t *testing.T, a *app.App, clock *apptest.Clock) {
		r := newReceiver(t)
		apptest.Publish(t, a, "f", r.calling(`rules: [{kind: hours}]`, "/old"))
		clock.Advance(time.Hour)
		missed := settle(t, a, "f")[0]
		apptest.Publish(t, a, "f", r.calling(`rules: [{kind: hours}]`, "/hang"))
		standIn := sure(a.Control.Rerun(t.Context(), apptest.Editor, missed.ID))(t)
		refused := func(want string) {
			t.Helper()
			_, err := a.Control.Rerun(t.Context(), apptest.Editor, missed.ID)
			if times, _ := backfillSince(t, a, "2027-03-03", true); !errors.Is(err, refusal.ErrConflict) || !strings.Contains(err.Error(), want) || times != "" {
				t.Errorf("again gives %v, and a backfill offers %q", err, times)
			}
		}
		refused(fmt.Sprintf("Run %d is already under way", standIn.ID))
		r.open()
		apptest.Await(t, a, standIn.ID, ledger.Succeeded)
		refused(fmt.Sprint("made good by run ", standIn.ID))

		repeat := apptest.Await(t, a, sure(a.Control.Rerun(t.Context(), apptest.Editor, standIn.ID))(t).ID)
		if repeat.StandsFor != 0 || r.counter("/hang").Load() != 2 || r.counter("/old").Load() != 0 {
			t.Errorf("a deliberate rerun is %+v, after %d calls", repeat.Row, r.counter("/hang").Load())
		}
	})
}

// The fixture's flow fires at minutes 0 and 5. It missed 09:00 to 11:05 and failed at 12:00. Then 09:05 to 10:05
// were backfilled, and 12:00 was rerun twice, with success. Migration 006 knew of no link between those rows.
func TestOlderBackfillsAndRerunsMakeTheirTimesGood(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		sure(backup.Restore(t.Context(), "testdata/backfilled-at-006.zip", options))(t)
		clock := apptest.NewClock(t, "2027-03-01T12:02:00Z")
		a := apptest.New(t, clock.Use, func(c *app.Config) { c.DataDir, c.DatabaseURL, c.SecretKey = options.Dir, options.URL, fixtureKey })
		if times, optional := backfillSince(t, a, "2027-03-01", true); times != "Mar 1 09:00, Mar 1 11:00, Mar 1 11:05" || optional[control.Expired] != 0 {
			t.Errorf("it offers %s, and apart %v", times, optional)
		}
		activity := sure(a.History.Activity(t.Context(), apptest.Viewer, history.RunQuery{Range: "7d"}))(t)
		total := &activity.Total
		got := fmt.Sprint(activity.Planned(total), total.MadeGood(ledger.Statuses...), total.Unmet(ledger.Missed), total.Unmet(ledger.Failed), total.Count(ledger.Succeeded))
		if got != "8 4 3 0 5" {
			t.Errorf("planned, made good, missed, failed and succeeded are %s", got)
		}
	})
}
