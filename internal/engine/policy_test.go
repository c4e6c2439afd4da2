package engine

import (
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/runner"
)

const (
	nine     = "2027-03-01T08:59:30Z"
	minutely = `rules: [{kind: cron, expr: "* * * * *"}]`
	hm       = "15:04"
	hms      = time.TimeOnly
)

func TestMissedPolicies(t *testing.T) {
	for policy, want := range map[string][]string{
		"missed: skip":                  {"09:00-09:03 missed x4"},
		"missed: latest":                {"09:00-09:02 missed x3", "09:03 succeeded catch_up"},
		"missed: latest, catch_up: 20s": {"09:00-09:03 missed x4"},
		"missed: all, catch_up: 2m":     {"09:00-09:01 missed x2", "09:02 succeeded catch_up", "09:03 succeeded catch_up"},
	} {
		t.Run(policy, func(t *testing.T) {
			eachRig(t, nine, func(r *rig) {
				r.publish(minutely + ", grace: 10s, " + policy)
				r.down(4 * time.Minute)
				r.work()
				r.expect(hm, want...)
			})
		})
	}
}

func TestLatestGivesWayToAnOnTimeRun(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(minutely + ", missed: latest")
		r.down(3 * time.Minute)
		r.work()
		r.expect(hm, "09:00-09:01 missed x2", "09:02 succeeded")
	})
}

func TestCatchUpRunsGoOneAtATimeAndNewTimesQueueBehind(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(25 * time.Second)
		r.publish(minutely + ", missed: all, grace: 5s")
		r.down(3 * time.Minute)
		r.runFor(80 * time.Second)
		r.expectStarts(hms, "09:02:30", "09:02:55", "09:03:20", "09:03:45")
		r.expect(hm, "09:00 succeeded catch_up", "09:01 succeeded catch_up", "09:02 succeeded catch_up", "09:03 running")
	})
}

func TestCatchUpTakesTheLatestThousand(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(time.Hour)
		r.publish("rules: [{kind: seconds}], missed: all, grace: 1s")
		r.down(time.Hour)
		r.work()
		counts := map[ledger.Source]int64{}
		rows := r.ledger(r.triggers()[0])
		for _, row := range rows[1:] {
			counts[row.Source]++
		}
		if rows[0].Count != 2598 || counts[ledger.CatchUp] != 1000 || counts[ledger.Scheduled] != 2 {
			r.t.Errorf("missed %d, then %v", rows[0].Count, counts)
		}
	})
}

func TestOnTimeTimesFoundTogether(t *testing.T) {
	for policy, want := range map[string][]string{
		"overlap: skip":  {"08:59:40-08:59:50 missed x2", "09:00:00 succeeded"},
		"overlap: allow": {"08:59:40 succeeded", "08:59:50 succeeded", "09:00:00 succeeded"},
		"overlap: queue": {"08:59:40 succeeded", "08:59:50 succeeded", "09:00:00 succeeded"},
		"missed: all":    {"08:59:40 succeeded", "08:59:50 succeeded", "09:00:00 succeeded"},
	} {
		t.Run(policy, func(t *testing.T) {
			eachRig(t, nine, func(r *rig) {
				r.publish("rules: [{kind: seconds, every: 10}], " + policy)
				r.down(35 * time.Second)
				r.work()
				r.expect(hms, want...)
			})
		})
	}
}

func TestOverlapPolicies(t *testing.T) {
	for policy, want := range map[string]struct{ starts, ledger []string }{
		"skip":    {[]string{"09:00:00", "09:03:00"}, []string{"09:00 succeeded", "09:01-09:02 overlap x2", "09:03 running"}},
		"allow":   {[]string{"09:00:00", "09:01:00", "09:02:00", "09:03:00"}, []string{"09:00 succeeded", "09:01 running", "09:02 running", "09:03 running"}},
		"wait":    {[]string{"09:00:00", "09:02:30"}, []string{"09:00 succeeded", "09:01 running", "09:02 overlap", "09:03 queued"}},
		"queue":   {[]string{"09:00:00", "09:02:30"}, []string{"09:00 succeeded", "09:01 running", "09:02 queued", "09:03 queued"}},
		"replace": {[]string{"09:00:00", "09:01:00", "09:02:00", "09:03:00"}, []string{"09:00 canceled", "09:01 canceled", "09:02 canceled", "09:03 running"}},
	} {
		t.Run(policy, func(t *testing.T) {
			eachRig(t, nine, func(r *rig) {
				r.runsTake(150 * time.Second)
				r.publish(minutely + ", overlap: " + policy)
				r.runTo(at("2027-03-01T09:03:10Z"))
				r.expectStarts(hms, want.starts...)
				r.expect(hm, want.ledger...)
			})
		})
	}
}

func TestAQueueStopsGrowingAtAThousand(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(time.Hour)
		r.publish("rules: [{kind: seconds}], overlap: queue, grace: 1h")
		r.down(1000 * time.Second)
		r.runFor(10 * time.Second)
		rows := r.ledger(r.triggers()[0])
		if last := rows[len(rows)-1]; len(rows) != 1002 || last.Count != 9 || last.RelatedID != rows[0].ID {
			r.t.Errorf("%d rows, ending in %+v", len(rows), last)
		}
	})
}

func TestAManualRunIsInTheWayEvenOfARunWrittenAhead(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(10 * time.Second)
		r.publish(minutely)
		r.runTo(at("2027-03-01T09:00:00Z") - 100)
		if r.triggers()[0].HoldID == 0 {
			r.t.Fatal("nothing was written ahead")
		}
		manual := r.runNow()
		r.runFor(time.Second)
		r.expect(hm, "09:00 overlap")
		if trigger := r.triggers()[0]; r.ledger(trigger)[0].RelatedID != manual.ID || trigger.OverlapSkips != 1 || trigger.Started != 0 {
			r.t.Errorf("the skip does not name run %d, or the counts are off: %+v", manual.ID, trigger)
		}
	})
}

func TestTwoRulesAtOneInstantStartTwoRuns(t *testing.T) {
	for _, policy := range []string{"skip", "wait", "queue", "replace"} {
		t.Run(policy, func(t *testing.T) {
			eachRig(t, nine, func(r *rig) {
				r.runsTake(time.Minute)
				r.publish(`rules: [{kind: days, time: "09:00"}, {kind: days, time: "09:00"}], overlap: ` + policy)
				r.runFor(time.Hour)
				r.expectStarts(hms, "09:00:00", "09:00:00")
			})
		})
	}
}

func TestJitterDelaysTheStartButNotThePlannedTime(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish("rules: [{kind: hours}], jitter: 10m, grace: 1s")
		r.runFor(10 * time.Hour)
		delays := map[time.Duration]bool{}
		for _, e := range r.effects {
			delay := e.at.Time().Sub(e.ScheduledAt)
			if delays[delay] = true; e.ScheduledAt.Minute() != 0 || delay < 0 || delay >= 10*time.Minute {
				r.t.Errorf("%v began %v later", e.ScheduledAt, delay)
			}
		}
		if len(delays) != 10 {
			r.t.Errorf("%d different delays in 10 runs", len(delays))
		}
	})
}

func TestMaxRunsCountsOnlyScheduledRunsThatStarted(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(minutely + ", max_runs: 2, grace: 5s")
		r.runNow()
		r.runFor(time.Minute)
		r.down(time.Minute)
		r.runFor(time.Hour)
		r.expect(hm, "09:00 succeeded", "09:01 missed", "09:02 succeeded")
		if next := r.triggers()[0].NextAt; next != 0 {
			r.t.Errorf("still plans %v", next.Time())
		}
	})
}

func TestMeasureStartedRestartsThePeriodAfterDowntime(t *testing.T) {
	eachRig(t, "2027-03-01T09:00:00Z", func(r *rig) {
		r.publish("rules: [{kind: interval, period: 1h, measure: started}], missed: latest")
		r.runFor(90 * time.Minute)
		r.down(4 * time.Hour)
		r.runFor(2 * time.Hour)
		r.expect(hm, "10:00 succeeded", "11:00 succeeded catch_up", "15:30 succeeded", "16:30 succeeded")
	})
}

func TestARunReceivesThePrecedingTimeAndTheLastSuccess(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(minutely + ", grace: 5s")
		r.runFor(time.Minute)
		r.down(2 * time.Minute)
		r.runFor(time.Minute)
		want := runner.Fire{Trigger: "t", Source: "schedule", ScheduledAt: at("2027-03-01T09:03:00Z").Time(),
			Previous: at("2027-03-01T09:02:00Z").Time(), LastSuccess: at("2027-03-01T09:00:00Z").Time()}
		if first, got := r.effects[0].Fire, r.effects[1].Fire; got != want || !first.LastSuccess.IsZero() {
			r.t.Errorf("got %+v, then %+v", first, got)
		}
	})
}

func TestDaysOffShareARow(t *testing.T) {
	eachRig(t, "2027-03-05T08:00:00Z", func(r *rig) {
		r.publish(`rules: [{kind: days, time: "09:00"}], non_business_day: skip, skip_dates: [2027-03-09]`)
		r.runFor(5 * 24 * time.Hour)
		r.expect("Mon", "Fri succeeded", "Sat-Sun holiday x2", "Mon succeeded", "Tue skipped_date")
	})
}

func TestAYearAwayOnAOneSecondRuleIsOneRow(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish("rules: [{kind: seconds}], grace: 1s")
		r.down(365 * 24 * time.Hour)
		r.work()
		r.expect("2006 "+hms, "2027 08:59:31-2028 08:59:29 missed x many", "2028 08:59:30 succeeded")
	})
}

func TestUnderAllowWhatQueuedBehindACatchUpDoesNotStarve(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(90 * time.Second)
		r.publish(minutely + ", missed: all, overlap: allow")
		r.down(5 * time.Minute)
		r.runFor(15 * time.Minute)
		if len(r.effects) != 20 {
			r.t.Errorf("%d of 20 times have begun", len(r.effects))
		}
	})
}

func TestUncountedTimesKeepTheirOwnReason(t *testing.T) {
	eachRig(t, "2027-03-06T00:00:00Z", func(r *rig) {
		r.publish("rules: [{kind: seconds}], non_business_day: skip, grace: 1s, overlap: allow")
		r.down(5 * 24 * time.Hour)
		r.work()
		r.expect("Mon", "Sat-Sun holiday x many", "Mon-Wed missed x many", "Wed succeeded", "Thu succeeded")
	})
}
