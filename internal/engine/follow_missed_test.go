package engine

import (
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger/manual"
)

func (r *rig) pauseFlows(until string, slugs ...string) {
	for _, slug := range slugs {
		r.change(slug, func(c *Change, row *store.Flow) error { return c.PauseFlow(row, ledger.Pause{Until: at(until)}) })
	}
}

func TestEachDayOfAnOutageIsMissedButNoDayOff(t *testing.T) {
	eachRig(t, "2027-01-07T00:00:00Z", func(r *rig) {
		for _, slug := range []string{"a", "b"} {
			r.publishFields(slug, "triggers: [{id: t, missed: skip, rules: [{kind: cron, expr: '0 1,2 * * 1-5'}]}]")
		}
		r.publishFollower(afterBoth)
		r.publishFields("last", "triggers: [{id: t, after: {flows: [f], per: day, within: 1h}}]")
		r.down(4*24*time.Hour + 3*time.Hour)
		r.runFor(12 * time.Hour)
		r.expectFollowed("07 01:00 missed at 11 09:00", "08 01:00 missed at 11 09:00", "11 01:00 missed at 11 09:00")
		if got := r.rowsOf("f")[0].Reason; got != "Missed: waited 6 hours for a and b to succeed for Thu 7 Jan 2027" {
			r.t.Errorf("the reason is %q", got)
		}
		if rows := r.rowsOf("last"); len(rows) != 3 {
			r.t.Errorf("the flow after it has %d rows", len(rows))
		}
	})
}

func TestADayWhoseRunsAreCanceledIsMissed(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower("after: {flows: [a], per: day, within: 1h}")
		r.runFor(65 * time.Minute)
		r.change("a", func(c *Change, _ *store.Flow) error { return c.Cancel(r.rowsOf("a")[0], "Canceled") })
		r.runFor(2 * time.Hour)
		r.expectFollowed("04 01:00 missed at 04 02:05")
	})
}

func TestASilentMonitorIsMissedAndItsLatePingStartsTheRun(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publishAs("job", hourlyMonitor)
		r.publishFollower("after: {flows: [job], per: hour, within: 10m}")
		r.pingAt("10:30:00", "")
		r.pingAt("10:59:50", "")
		r.runFor(30 * time.Minute)
		r.expectFollowed("01 10:00 missed at 01 10:15", "01 10:00 succeeded at 01 10:30", "01 11:00 succeeded at 01 10:59")
	})
}

func TestADayWhoseFlowsArePausedIsMissedOnlyOnceItIsOver(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		r.pauseFlows("2027-01-06T00:00:00Z", "a", "b")
		r.runTo(at("2027-01-05T12:00:00Z"))
		r.askOf("a", manual.Start{})
		r.askOf("b", manual.Start{})
		r.runFor(12 * time.Hour)
		r.expectFollowed("04 02:00 missed at 05 00:00", "05 12:00 succeeded at 05 12:10")
	})
}

func TestAStopExcusesADayEvenIfItEndsBeforeTheWaitDoes(t *testing.T) {
	const until = "2027-01-04T03:00:00Z"
	for name, stop := range map[string]func(*rig){
		"all flows":  func(r *rig) { r.pauseFlows(until, "a", "b", "f") },
		"two flows":  func(r *rig) { r.pauseFlows(until, "b", "f") },
		"everything": func(r *rig) { r.pauseAll(at(until)) },
		"a freeze":   func(r *rig) { r.freeze("00:30:00", "03:00:00") },
	} {
		t.Run(name, func(t *testing.T) {
			eachChainRig(t, func(r *rig) {
				r.publishFollower(afterBoth)
				stop(r)
				r.runTo(at("2027-01-05T03:00:00Z"))
				if rows := r.rowsOf("f"); len(rows) != 2 || rows[0].Status != ledger.Skipped || rows[0].IsDayOff() || rows[1].Status != ledger.Succeeded {
					r.expectFollowed("a skipped day", "a run")
				}
			})
		})
	}
}

func TestDaysThatAWrongClockMissedAreTakenBack(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		r.runFor(12 * time.Hour)
		r.clock.Store(int64(at("2027-01-08T12:00:00Z")))
		r.runFor(7 * time.Hour)
		r.clock.Store(int64(at("2027-01-04T13:00:00Z")))
		r.runFor(24 * time.Hour)
		for _, row := range r.rowsOf("f") {
			if !row.Ran() || row.StandsFor != 0 {
				r.t.Errorf("the row for %v is %s: %s", row.PlannedAt.Time(), row.Status, row.Reason)
			}
		}
	})
}

func TestALongQueueOfChainedRunsGoesOneByOne(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower("after: {flows: [a]}")
		for range 4 {
			r.askOf("a", manual.Start{})
			r.runFor(time.Minute)
		}
		r.runFor(50 * time.Minute)
		r.expectBegun("00:00", "00:01", "00:02", "00:03", "00:10 t", "00:20 t", "00:30 t", "00:40 t")
	})
}
