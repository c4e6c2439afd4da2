package engine

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// Each test here is a way in which another scheduler has failed its users.

const day = 24 * time.Hour

func TestOneMissDoesNotSilenceAnEveryNRule(t *testing.T) {
	eachRig(t, "2027-01-01T08:00:00Z", func(r *rig) {
		r.publish(`rules: [{kind: days, every: 2, time: "09:00"}]`)
		r.runFor(day)
		r.down(2 * day)
		r.runFor(2 * day)
		r.expect("Jan 2", "Jan 1 succeeded", "Jan 3 missed", "Jan 5 succeeded")
	})
}

func TestAnEditedRuleDoesNotInheritTheOldCount(t *testing.T) {
	eachRig(t, "2027-01-01T15:30:00Z", func(r *rig) {
		r.publish("rules: [{kind: hours}]")
		r.runFor(time.Hour)
		r.publish("rules: [{kind: hours, every: 3}]")
		r.runFor(3 * time.Hour)
		r.expectStarts(hm, "16:00", "18:00")
	})
}

func TestTwelveMonthsElapse(t *testing.T) {
	eachRig(t, "2025-03-15T12:00:00Z", func(r *rig) {
		r.publish("rules: [{kind: months, every: 12, days: [15]}]")
		r.runFor(800 * day)
		r.expectStarts(time.DateOnly, "2026-03-15", "2027-03-15")
	})
}

func TestOverAHundredMissesDoNotAbandonTheSchedule(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(minutely + ", grace: 5s")
		r.down(101 * time.Minute)
		r.runFor(time.Minute)
		r.expect(hm, "09:00-10:40 missed x101", "10:41 succeeded")
	})
}

func TestALeftoverRunDoesNotBlockTheNextTime(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(time.Hour)
		r.publish(minutely)
		r.runFor(time.Minute)
		r.down(31 * time.Second)
		r.work()
		r.expect(hm, "09:00 interrupted", "09:01 running")
	})
}

func TestARunWrittenAheadIsNotInterruptedByACrashBeforeItsTime(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(minutely)
		r.runTo(at("2027-03-01T09:00:00Z") - 100)
		r.down(5 * time.Second)
		r.work()
		r.expect(hm, "09:00 succeeded")
	})
}

func TestRestartsDoNotPostponeAnInterval(t *testing.T) {
	eachRig(t, "2027-01-01T09:00:00Z", func(r *rig) {
		r.publish("rules: [{kind: interval, period: 24h}]")
		for range 3 {
			r.runFor(20 * time.Hour)
			r.down(time.Minute)
		}
		r.expectStarts("Jan 2 "+hm, "Jan 2 09:00", "Jan 3 09:00")
	})
}

func TestRepublishingNeitherMovesNorDoublesAnInterval(t *testing.T) {
	eachRig(t, "2027-01-01T09:00:07Z", func(r *rig) {
		for range 5 {
			r.publish("rules: [{kind: interval, period: 45m}]")
			r.runFor(20 * time.Minute)
		}
		r.expectStarts(hms, "09:45:07", "10:30:07")
	})
}

func TestTwoReplicasFireATimeOnce(t *testing.T) {
	r := newRig(t, store.Options{URL: storetest.PostgresURL(t)}, at("2027-01-01T05:59:59Z"))
	r.publish(`rules: [{kind: cron, expr: "0 6 * * *"}]`)
	first, second := r.engine, r.newEngine()
	for range 4 {
		for _, e := range []*Engine{first, second} {
			r.engine = e
			r.work()
		}
		r.clock.Add(400)
	}
	r.expect(hm, "06:00 succeeded")
	r.expectStarts(hm, "06:00")
}

func TestARemovedTriggerFiresNoMore(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(`rules: [{kind: days, time: "09:00"}]`)
		r.runFor(day)
		r.down(time.Second)
		r.runTo(at("2027-03-03T09:00:00Z") - 100)
		r.publishTriggers("f")
		r.runFor(2 * day)
		r.expect("Jan 2", "Mar 1 succeeded", "Mar 2 succeeded")
	})
}

func TestWakingEarlyFiresNothing(t *testing.T) {
	eachRig(t, "2027-01-01T08:44:00Z", func(r *rig) {
		r.publish(`rules: [{kind: cron, expr: "0 45 8,13 * * *"}]`)
		for _, offset := range []ledger.Millis{-1000, -1, 0, 0, 1} {
			r.clock.Store(int64(at("2027-01-01T08:45:00Z") + offset))
			r.work()
		}
		r.expectStarts("15:04:05.000", "08:45:00.000")
	})
}

func TestTheRunOnPublishCountsAsOverlap(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(time.Minute)
		r.publish("rules: [{kind: once, in: 0m}, {kind: minutes}]")
		r.runFor(40 * time.Second)
		r.expect(hms, "08:59:30 running", "09:00:00 overlap")
	})
}

func TestLongRunsDoNotMakeTheScheduleCreep(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(10 * time.Minute)
		r.publish(`rules: [{kind: days, time: "09:30"}]`)
		r.runFor(3 * day)
		r.expectStarts(hm, "09:30", "09:30", "09:30")
	})
}

func TestASuspendDoesNotDelayALaterTime(t *testing.T) {
	eachRig(t, "2027-01-01T09:00:00Z", func(r *rig) {
		r.publish(`rules: [{kind: days, time: "10:00"}]`)
		r.runFor(time.Minute)
		r.clock.Add((15 * time.Minute).Milliseconds())
		r.runFor(time.Hour)
		r.expectStarts(hms, "10:00:00")
	})
}

func TestACorrectedClockResumesAtOnceAndRepeatsNothing(t *testing.T) {
	for name, restart := range map[string]bool{"while running": false, "across a restart": true} {
		t.Run(name, func(t *testing.T) {
			eachRig(t, "2027-01-01T14:59:30Z", func(r *rig) {
				r.publish(minutely + ", grace: 30s")
				r.runFor(time.Minute)
				r.clock.Store(int64(at("2027-01-01T17:00:00Z")))
				r.work()
				r.clock.Store(int64(at("2027-01-01T15:01:00Z")))
				if restart {
					r.down(0)
				}
				r.runFor(time.Minute)
				r.expect(hm, "15:00 succeeded", "15:01 missed", "15:02 succeeded", "17:00 succeeded")
				r.runTo(at("2027-01-01T17:01:30Z"))
				if len(r.effects) != 121 || slices.ContainsFunc(r.effects[2:], func(e *effect) bool { return e.ScheduledAt.Format(hm) == "17:00" }) {
					r.t.Errorf("%d runs, or 17:00 ran again", len(r.effects))
				}
			})
		})
	}
}

func TestAJumpAheadIsDowntimeNotABurst(t *testing.T) {
	eachRig(t, "2027-01-01T09:02:00Z", func(r *rig) {
		r.publish(`rules: [{kind: cron, expr: "*/5 * * * *"}]`)
		r.work()
		r.clock.Add(time.Hour.Milliseconds())
		r.runFor(4 * time.Minute)
		r.expect(hm, "09:05-10:00 missed x12", "10:05 succeeded")
	})
}

func TestRunsQueuedOnAWrongClockDoNotSilenceTheTrigger(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(time.Second)
		r.publish(minutely + ", missed: all")
		r.work()
		r.clock.Add((365 * day).Milliseconds())
		r.runFor(1500 * time.Millisecond)
		r.clock.Add(time.Second.Milliseconds())
		r.quiet()
		r.flush()
		r.clock.Store(int64(at(nine)))
		r.effects = nil
		r.runFor(2 * time.Minute)
		r.expectStarts("2006 "+hms, "2027 09:00:00", "2027 09:01:00")
	})
}

func TestARowThatAWrongClockStretchedIsCutBackExactly(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish("rules: [{kind: minutes}, {kind: minutes}], missed: latest, grace: 1s")
		r.down(time.Hour)
		r.work()
		r.clock.Store(int64(at("2027-03-01T09:01:30Z")))
		r.work()
		r.expect(hm, "09:00-09:01 missed x4", "09:59 succeeded catch_up")
	})
}

func TestACorrectedClockReachesMoreTriggersThanOneBatch(t *testing.T) {
	r := newRig(t, store.Options{Dir: t.TempDir()}, at(nine).Add(day))
	triggers := make([]schedule.Trigger, batchSize+1)
	for i := range triggers {
		triggers[i] = schedule.Trigger{ID: fmt.Sprint("t", i), Rules: []schedule.Rule{{Kind: "minutes"}}}
	}
	r.publishTriggers("f", triggers...)
	r.work()
	r.clock.Store(int64(at(nine)))
	r.runFor(time.Minute)
	if len(r.effects) != len(triggers) {
		t.Errorf("%d of %d triggers fired", len(r.effects), len(triggers))
	}
}
