package engine

import (
	"errors"
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger/scheduled"
)

func TestPublishingSwapsRulesAtOneInstant(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(minutely)
		r.runTo(at("2027-03-01T09:01:00Z") - 100)
		r.publish(`rules: [{kind: cron, expr: "30 * * * * *"}]`)
		r.runFor(40 * time.Second)
		// This time is due and not yet fired when the rules change again.
		r.clock.Store(int64(at("2027-03-01T09:02:31Z")))
		r.publish(minutely)
		r.runFor(time.Minute)
		r.expect(hms, "09:00:00 succeeded", "09:01:30 succeeded", "09:02:30 succeeded", "09:03:00 succeeded")
		if rows := r.ledger(r.triggers()[0]); rows[2].Version != 2 || rows[3].Version != 3 {
			r.t.Errorf("ran on versions %d and %d", rows[2].Version, rows[3].Version)
		}
	})
}

func TestNowFiresOnceHoweverOftenItIsPublished(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		for _, rules := range []string{"{kind: once, in: 0m}", "{kind: once, in: 0m}", "{kind: days}", "{kind: days}, {kind: once, in: 0m}"} {
			r.publish("rules: [" + rules + "]")
			r.runFor(time.Minute)
		}
		r.expect(hms, "08:59:30 succeeded")
	})
}

func TestAPauseIsOneRowAndNothingIsMadeUp(t *testing.T) {
	for name, pause := range map[string]func(*rig, ledger.Millis){"flow": (*rig).pause, "everything": (*rig).pauseAll} {
		t.Run(name, func(t *testing.T) {
			eachRig(t, nine, func(r *rig) {
				r.publish("rules: [{kind: seconds, every: 20}], missed: all")
				r.runTo(at("2027-03-01T09:00:00Z") - 100)
				pause(r, ledger.Forever)
				r.runFor(5 * time.Minute)
				r.down(5*time.Minute + 10*time.Second)
				r.work()
				pause(r, 0)
				r.runFor(15 * time.Second)
				r.expect(hms, "08:59:40 succeeded", "09:00:00-09:10:00 paused x31", "09:10:20 succeeded")
			})
		})
	}
}

func TestAPauseEndsByItselfAndPublishingDoesNotLiftIt(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.pause(at("2027-03-01T09:02:00Z"))
		r.publish(minutely)
		r.runFor(3 * time.Minute)
		r.expect(hm, "09:00-09:01 paused x2", "09:02 succeeded")
	})
}

func TestAPauseHoldsQueuedRunsButNotManualOnes(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(90 * time.Second)
		r.publish(`rules: [{kind: cron, expr: "0,1 9 * * *"}], overlap: queue`)
		r.runFor(100 * time.Second)
		r.pause(at("2027-03-01T10:00:00Z"))
		r.runFor(10 * time.Minute)
		r.runNow()
		r.runFor(time.Hour)
		r.expectStarts(hms, "09:00:00", "09:11:10", "10:00:00")
	})
}

func TestAnIntervalCountsFromAResumeButNotFromAGlobalOne(t *testing.T) {
	for want, pause := range map[string]func(*rig, ledger.Millis){"10:20": (*rig).pause, "10:00": (*rig).pauseAll} {
		t.Run(want, func(t *testing.T) {
			eachRig(t, "2027-03-01T09:00:00Z", func(r *rig) {
				r.publish("rules: [{kind: interval, period: 1h}]")
				pause(r, ledger.Forever)
				r.runFor(20 * time.Minute)
				pause(r, 0)
				r.runFor(70 * time.Minute)
				r.expectStarts(hm, want)
			})
		})
	}
}

func TestDeletingAFlowCancelsItsRunsAndFiresNoMore(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(time.Hour)
		r.publish(minutely + ", overlap: queue")
		r.runFor(2 * time.Minute)
		r.change("f", (*Change).Remove)
		r.runFor(time.Hour)
		r.expect(hm, "09:00 canceled", "09:01 canceled")
	})
}

func TestEditingACalendarNeverRepeatsAnOccurrence(t *testing.T) {
	const payroll = `rules: [{kind: months, nth: -1, day: business, time: "09:00"}], calendar: office`
	setDaysOff := func(r *rig, dates string) {
		r.change("f", func(c *Change, _ *store.Flow) error {
			return c.EditCalendar("office", func() error {
				return c.tx.SaveCalendar(&store.Calendar{Name: "office", Definition: `{"weekend": ["sat", "sun"], "dates": [` + dates + `]}`})
			})
		})
	}
	t.Run("moved later after it ran", func(t *testing.T) {
		eachRig(t, "2027-05-20T00:00:00Z", func(r *rig) {
			setDaysOff(r, `{"from": "2027-05-31"}`)
			r.publish(payroll)
			r.runTo(at("2027-05-29T00:00:00Z"))
			setDaysOff(r, "")
			r.runTo(at("2027-07-01T00:00:00Z"))
			r.expect("Jan 2", "May 28 succeeded", "Jun 30 succeeded")
		})
	})
	t.Run("moved into the past", func(t *testing.T) {
		eachRig(t, "2027-05-20T00:00:00Z", func(r *rig) {
			setDaysOff(r, "")
			r.publish(payroll)
			r.runTo(at("2027-05-29T00:00:00Z"))
			setDaysOff(r, `{"from": "2027-05-31"}`)
			r.runTo(at("2027-07-01T00:00:00Z"))
			r.expect("Jan 2", "May 28 missed", "Jun 30 succeeded")
		})
	})
}

func TestBackfillRunsTheGapsInOrderBesideLiveRuns(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(minutely + ", grace: 5s")
		r.runFor(time.Minute)
		r.down(3 * time.Minute)
		r.work()
		r.runsTake(20 * time.Second)
		for _, want := range []int{3, 0} {
			r.change("f", func(c *Change, row *store.Flow) error {
				gaps, err := r.past(c).Gaps(row.ID, "t", at("2027-03-01T09:00:00Z"), ledger.Forever)
				if err != nil || len(gaps[scheduled.Unmet]) != want {
					r.t.Fatalf("%d gaps, want %d: %v", len(gaps[scheduled.Unmet]), want, err)
				}
				_, err = c.Submit(scheduled.Backfill(row.ID, "t", gaps[scheduled.Unmet], "", "admin"))
				return err
			})
		}
		r.runFor(80 * time.Second)
		r.expectStarts(hms, "09:00:00", "09:03:30", "09:03:50", "09:04:00", "09:04:10")
		if last := r.effects[4]; last.Source != "backfill" || last.ScheduledAt.Format(hm) != "09:03" {
			r.t.Errorf("the last was %+v", last.Fire)
		}
	})
}

func TestAnUnreadableRowStopsOnlyItsOwnTrigger(t *testing.T) {
	for name, damage := range map[string]func(*store.Trigger){
		"state":   func(t *store.Trigger) { t.States = "{" },
		"version": func(t *store.Trigger) { t.VersionID = 999 },
	} {
		t.Run(name, func(t *testing.T) {
			eachRig(t, nine, func(r *rig) {
				r.publish(minutely)
				r.publishAs("other", minutely)
				broken := r.triggers()[0]
				damage(broken)
				r.must(r.store.WriteAsEngine(r.t.Context(), func(tx *store.EngineTx) error { return tx.SaveTriggers([]*store.Trigger{broken}) }))
				r.runFor(2 * time.Minute)
				if len(r.effects) != 2 || r.triggers()[0].Fault == "" {
					r.t.Fatalf("%d runs, and the fault is %q", len(r.effects), r.triggers()[0].Fault)
				}
				r.publish(minutely)
				r.runFor(time.Minute)
				r.expect(hm, "09:00 missed x many", "09:02 succeeded")
			})
		})
	}
}

func TestNewZoneDataRecomputesStoredTimes(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(`rules: [{kind: days, time: "10:00"}]`)
		stale := r.triggers()[0]
		stale.WakeAt, stale.NextAt = stale.WakeAt.Add(time.Hour), stale.NextAt.Add(time.Hour)
		r.change("f", func(c *Change, _ *store.Flow) error {
			return errors.Join(c.tx.SaveTriggers([]*store.Trigger{stale}), c.tx.SetSetting("zone_data", "2025a"))
		})
		r.down(time.Second)
		r.runFor(3 * time.Hour)
		r.expectStarts(hm, "10:00")
	})
}

func TestBackfillOffersWhatTheLedgerPlanned(t *testing.T) {
	for trigger, want := range map[string]int{
		"rules: [{kind: interval, period: 1h}]":                   3,
		"rules: [{kind: interval, period: 1h, measure: started}]": 3,
		"rules: [{kind: hours}]":                                  3,
		"rules: [{kind: minutes}], max_runs: 2":                   0,
	} {
		t.Run(trigger, func(t *testing.T) {
			eachRig(t, "2027-03-01T09:00:00Z", func(r *rig) {
				r.publish(trigger)
				r.runFor(90 * time.Minute)
				r.pause(at("2027-03-01T13:30:00Z"))
				r.runFor(5 * time.Hour)
				r.change("f", func(c *Change, row *store.Flow) error {
					gaps, err := r.past(c).Gaps(row.ID, "t", at("2027-03-01T09:00:01Z"), ledger.Forever)
					if len(gaps[scheduled.Unmet]) != want {
						r.t.Errorf("%d gaps, want %d", len(gaps[scheduled.Unmet]), want)
					}
					return err
				})
			})
		})
	}
}

func TestATrialLeavesNothingBehind(t *testing.T) {
	eachRig(t, "2027-03-01T09:00:00Z", func(r *rig) {
		const trigger = "rules: [{kind: interval, period: 10m}], overlap: queue"
		document, err := flow.Parse([]byte("triggers: [{id: t, " + trigger + "}]\nsteps: [{id: s, set: {a: b}}]"))
		r.must(err)
		startTrial := func() {
			r.change("f", func(c *Change, row *store.Flow) error {
				snapshot := &store.Version{FlowID: row.ID, Document: string(document.JSON())}
				row.TrialUntil = ledger.Forever
				return errors.Join(c.tx.AddVersion(snapshot), c.SetTrial(row, snapshot))
			})
		}
		r.runsTake(25 * time.Minute)
		startTrial()
		r.runFor(33 * time.Minute)
		r.change("f", (*Change).EndTrial)
		r.publish(trigger)
		r.runFor(5 * time.Minute)
		startTrial()
		r.runFor(6 * time.Minute)
		r.expect(hm, "09:10 succeeded trial", "09:20 canceled trial", "09:30 canceled trial", "09:43 running trial")
	})
}
