package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/ledger"
	"belfry/internal/runner"
)

const atNine = `rules: [{kind: days, time: "09:00"}]`

func TestARunThatKeepsCrashingTheServerIsSetAsideAndItsNeighboursAreNot(t *testing.T) {
	for culprit := range 3 {
		t.Run(fmt.Sprint("culprit ", culprit), func(t *testing.T) {
			eachRig(t, nine, func(r *rig) {
				r.repeatRecovered = true
				r.duration = func(runner.Fire) time.Duration { return 10 * time.Minute }
				for i := range 3 {
					r.publishAs(fmt.Sprint("f", i), atNine)
				}
				r.runFor(time.Minute)
				guilty := r.ledger(r.triggers()[culprit])[0].ID
				crashes := 0
				for range 40 {
					r.runFor(time.Minute)
					if r.engine.active.has(guilty) {
						crashes++
						r.down(time.Second)
					}
				}
				for i, trigger := range r.triggers() {
					run := r.ledger(trigger)[0]
					setAside := run.Status == ledger.Interrupted && strings.Contains(run.Reason, "crashed 3 times") && crashes == 3
					if i == culprit && !setAside || i != culprit && run.Status != ledger.Succeeded {
						r.t.Errorf("after %d crashes, run %d is %s: %s", crashes, i, run.Status, run.Reason)
					}
				}
			})
		})
	}
}

func TestARunThatWasOnlyQueuedAtCrashesIsNoSuspect(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.repeatRecovered = true
		r.runsTake(time.Hour)
		r.publish(atNine)
		r.runTo(at("2027-03-01T09:01:00Z"))
		id := r.ledger(r.triggers()[0])[0].ID
		for crashes := range mostCrashes {
			x := r.engine.active.get(id)
			if x == nil || isSuspect(&x.run) {
				r.t.Fatalf("it is held against the run after %d crashes", crashes)
			}
			x.Yield("its turn", true)
			x.ShowQueued(capacity.ForCommandSlot, r.now().Time())
			r.flush()
			r.down(time.Second)
			r.runFor(time.Minute)
		}
		r.runFor(time.Hour)
		if run := r.ledger(r.triggers()[0])[0]; run.Status != ledger.Succeeded {
			r.t.Errorf("it is %s: %s", run.Status, run.Reason)
		}
	})
}

func TestAPauseOfEverythingHoldsRecoveredRuns(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.repeatRecovered = true
		r.runsTake(time.Hour)
		r.publish(atNine)
		r.runTo(at("2027-03-01T09:01:00Z"))
		r.down(time.Minute)
		r.pauseAll(at("2027-03-01T09:30:00Z"))
		r.runFor(10 * time.Minute)
		expectHeld := func(want bool) {
			held, err := r.store.Read(r.t.Context()).HeldAfterCrash(r.ledger(r.triggers()[0])[0].ID, r.now())
			if err != nil || held != want {
				r.t.Errorf("at %s, held is %v (%v)", r.now().Time(), held, err)
			}
		}
		expectHeld(true)
		r.runTo(at("2027-03-01T09:30:00Z"))
		expectHeld(false)
		r.expectStarts(hm, "09:00", "09:30")
	})
}

func TestAFlowPastItsShareOfRoomLeavesSomeAndLosesNoRun(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.engine.config.Capacity = 8
		r.duration = func(fire runner.Fire) time.Duration {
			if fire.Source == string(ledger.Manual) {
				return time.Hour
			}
			return 0
		}
		r.publish(`overlap: allow, rules: [{kind: days, time: "23:00"}]`)
		r.publishAs("bystander", atNine)
		for range 20 {
			r.runNow()
		}
		r.runTo(at("2027-03-01T09:01:00Z"))
		if run := r.ledger(r.triggers()[1])[0]; run.Status != ledger.Succeeded || run.StartedAt != run.DueAt || len(r.effects) != 7+1 {
			r.t.Fatalf("the bystander is %s, and %d runs began", run.Status, len(r.effects))
		}
		r.runFor(4 * time.Hour)
		if len(r.effects) != 20+1 {
			r.t.Errorf("%d runs began in all", len(r.effects))
		}
	})
}
