package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/store"
	"belfry/internal/trigger/manual"
)

func (r *rig) publishDaily(slug, clock string) {
	r.publishFields(slug, fmt.Sprintf("triggers: [{id: %s, rules: [{kind: days, time: %q}]}]", slug, clock))
}

func (r *rig) publishFollower(fields string) { r.publishFields("f", "triggers: [{id: t, "+fields+"}]") }

// rowsOf returns a flow's whole ledger, in the order in which it was written.
func (r *rig) rowsOf(slug string) (rows []*store.Run) {
	reader := r.store.Read(r.t.Context())
	row, err := reader.Flow(slug)
	r.must(err)
	r.must(reader.EachPage(store.RunFilter{FlowIDs: []int64{row.ID}}, r.now(), func(page []*store.Run) (bool, error) {
		rows = append(rows, page...)
		return true, nil
	}))
	slices.SortFunc(rows, func(a, b *store.Run) int { return int(a.ID - b.ID) })
	return rows
}

// expectFollowed compares the ledger of flow "f" to lines such as "04 02:00 succeeded at 04 02:10":
// the day and time that a row acts for, its status, and when it was asked for.
func (r *rig) expectFollowed(want ...string) {
	r.t.Helper()
	const layout = "02 15:04"
	var got []string
	for _, row := range r.rowsOf("f") {
		got = append(got, fmt.Sprintf("%s %s at %s", row.ScheduledAt.Time().Format(layout), row.Status, row.DueAt.Time().Format(layout)))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the ledger is\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// eachChainRig has flows "a" and "b" run for ten minutes each day, from 01:00 and 02:00.
func eachChainRig(t *testing.T, test func(*rig)) {
	eachRig(t, "2027-01-04T00:00:00Z", func(r *rig) {
		r.runsTake(10 * time.Minute)
		r.publishDaily("a", "01:00")
		r.publishDaily("b", "02:00")
		test(r)
	})
}

const afterBoth = "after: {flows: [a, b], within: 6h}"

// interruptB has the run of "b" on the first day fail.
func (r *rig) interruptB() *store.Run {
	r.runTo(at("2027-01-04T02:05:00Z"))
	r.down(time.Minute)
	r.work()
	return r.rowsOf("b")[0]
}

func TestADayRunsOnceHoweverOftenItsFlowsSucceed(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		r.runFor(4 * time.Hour)
		r.askOf("a", manual.Start{Repeats: r.rowsOf("a")[0]})
		r.askOf("b", manual.Start{})
		r.runFor(time.Hour)
		r.down(time.Hour)
		r.publishFollower("timezone: Europe/Berlin, " + afterBoth)
		r.askOf("a", manual.Start{})
		r.runFor(24 * time.Hour)
		r.expectFollowed("04 02:00 succeeded at 04 02:10", "05 02:00 succeeded at 05 02:10")
		first := r.effects[2]
		want := fmt.Sprintf(`{"period":"2027-01-04","runs":{"a":{"id":%d,`, r.rowsOf("a")[0].ID)
		if !strings.HasPrefix(first.Input, want) || first.at != at("2027-01-04T02:10:00Z") {
			r.t.Errorf("the first began at %v with %s", first.at.Time(), first.Input)
		}
	})
}

func TestEachSuccessHasARunButNoDrafts(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower("after: {flows: [a]}")
		r.runFor(2 * time.Hour)
		var draft *store.Version
		r.change("a", func(c *Change, row *store.Flow) error {
			draft = r.addVersionOf(c, row, 0, "tags: [draft]")
			return nil
		})
		r.askOf("a", manual.Start{Version: draft})
		r.askOf("a", manual.Start{Repeats: r.rowsOf("a")[0]})
		r.askOf("a", manual.Start{Repeats: r.rowsOf("a")[0]})
		r.runFor(time.Hour)
		r.expectFollowed("04 01:00 succeeded at 04 01:10", "04 01:00 succeeded at 04 02:10", "04 01:00 succeeded at 04 02:10")
	})
}

func TestAMissedDayNamesWhatItLackedAndIsMadeGoodByARerun(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		failed := r.interruptB()
		r.runTo(at("2027-01-05T12:00:00Z"))
		r.askOf("b", manual.Start{Repeats: failed})
		r.runFor(time.Hour)
		r.expectFollowed("04 02:00 missed at 04 07:10", "05 02:00 succeeded at 05 02:10", "04 02:00 succeeded at 05 12:10")
		missed := r.rowsOf("f")[0]
		fate, err := r.store.Read(r.t.Context()).Fate(missed)
		if err != nil || fate.MadeGood != 1 || missed.Reason != "Missed: waited 6 hours for b to succeed for Mon 4 Jan 2027" {
			r.t.Errorf("%q has the fate %+v, %v", missed.Reason, fate, err)
		}
	})
}

func TestAMissedDayThatWasRunByHandDoesNotRunAgain(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		failed := r.interruptB()
		r.runTo(at("2027-01-04T12:00:00Z"))
		missed := r.rowsOf("f")[0]
		r.askOf("f", manual.Start{Trigger: "t", Repeats: missed, StandsFor: missed.ID})
		r.runFor(time.Minute)
		r.askOf("b", manual.Start{Repeats: failed})
		r.runFor(time.Hour)
		r.expectFollowed("04 02:00 missed at 04 07:10", "04 02:00 succeeded at 04 12:00")
	})
}

func TestADayInWhichNothingSucceedsIsMissedToo(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower("after: {flows: [b], per: day, within: 1h}")
		r.interruptB()
		r.runFor(2 * time.Hour)
		r.expectFollowed("04 02:00 missed at 04 03:06")
	})
}

func TestASuccessFromBeforeThePublishCounts(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.runFor(90 * time.Minute)
		r.publishFollower(afterBoth)
		r.runFor(12 * time.Hour)
		r.expectFollowed("04 02:00 succeeded at 04 02:10")
	})
}

func TestASuccessIsHandedOnAcrossACrash(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		r.runTo(at("2027-01-04T02:09:00Z"))
		r.clock.Add(time.Minute.Milliseconds())
		r.quiet()
		r.flush()
		r.expectFollowed()
		r.down(12 * time.Hour)
		r.runFor(time.Hour)
		r.expectFollowed("04 02:00 succeeded at 04 14:10")
	})
}

func TestAPauseSkipsADayAndExcusesAMiss(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		r.pause(at("2027-01-05T12:00:00Z"))
		r.interruptB()
		r.runTo(at("2027-01-06T03:00:00Z"))
		r.expectFollowed("04 02:00 skipped at 04 07:10", "05 02:00 skipped at 05 02:10", "06 02:00 succeeded at 06 02:10")
	})
}

func TestPublishingJudgesAWaitingDayAfresh(t *testing.T) {
	for trigger, want := range map[string][]string{
		"after: {flows: [a], per: day}":       {"04 01:00 succeeded at 04 01:30"},
		"after: {flows: [a, b], within: 30m}": {"04 01:00 missed at 04 01:40", "04 02:00 succeeded at 04 02:10"},
		"after: {flows: [b]}":                 {"04 02:00 succeeded at 04 02:10"},
		"rules: [{kind: months, days: [1]}]":  nil,
	} {
		t.Run(trigger, func(t *testing.T) {
			r := newRig(t, store.Options{Dir: t.TempDir()}, at("2027-01-04T00:00:00Z"))
			r.runsTake(10 * time.Minute)
			r.publishDaily("a", "01:00")
			r.publishDaily("b", "02:00")
			r.publishFollower(afterBoth)
			r.runFor(90 * time.Minute)
			r.publishFollower(trigger)
			r.runFor(12 * time.Hour)
			r.expectFollowed(want...)
			fate, err := r.store.Read(t.Context()).Fates(r.rowsOf("f"), 0, at("2027-01-04T01:30:00Z"))
			if len(want) == 2 && (err != nil || fate[r.rowsOf("f")[0].ID].MadeGood != 1) {
				t.Errorf("the miss is not made good at its own time: %v, %v", fate, err)
			}
		})
	}
}

func TestAFlowThatIsDeletedAndMadeAgainIsFollowedStill(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		r.change("b", func(c *Change, row *store.Flow) error {
			row.DeletedAt = c.now
			return c.Remove(row)
		})
		r.runFor(24 * time.Hour)
		r.publishDaily("b", "03:00")
		r.runFor(4 * time.Hour)
		r.expectFollowed("04 01:00 missed at 04 07:10", "05 03:00 succeeded at 05 03:10")
	})
}

func TestAnHourThatTheClocksRepeatRunsTwice(t *testing.T) {
	eachRig(t, "2027-11-07T04:30:00Z", func(r *rig) {
		r.publishFields("a", "triggers: [{id: a, timezone: America/New_York, rules: [{kind: cron, expr: '*/20 * * * *'}]}]")
		r.publishFields("b", "triggers: [{id: b, timezone: America/New_York, rules: [{kind: hours, minute: 45}]}]")
		r.publishFollower("timezone: America/New_York, after: {flows: [a, b], per: hour}")
		r.runTo(at("2027-11-07T06:59:00Z"))
		r.expectFollowed("07 04:45 succeeded at 07 04:45", "07 05:45 succeeded at 07 05:45", "07 06:45 succeeded at 07 06:45")
	})
}

func TestOfSuccessesThatComeTogetherOnlyTheLastRunsUnderReplace(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishDaily("b", "01:00")
		r.publishFollower("overlap: replace, after: {flows: [a, b], per: run}")
		r.runFor(2 * time.Hour)
		r.expectFollowed("04 01:00 canceled at 04 01:10", "04 01:00 succeeded at 04 01:10")
		r.expectBegun("01:00 a", "01:00 b", "01:10 t")
	})
}

func TestAFreezeSkipsADay(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFields("f", "tags: [sales], triggers: [{id: t, "+afterBoth+"}]")
		r.freeze("02:05:00", "12:00:00", "sales")
		r.runFor(30 * time.Hour)
		r.expectFollowed("04 02:00 skipped at 04 02:10", "05 02:00 succeeded at 05 02:10")
	})
}
