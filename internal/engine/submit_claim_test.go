package engine

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

func TestASubmittedRunIsClaimedAsItIsStoredOnlyOnSQLite(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: allow", func(r *rig) {
		r.work()
		r.ring(2)
		if r.store.Shared() {
			r.expectRows("queued queued")
		} else {
			r.expectRows("running running")
		}
		r.runFor(time.Minute)
		r.expectRows("succeeded succeeded")
	})
}

func TestWhatKeepsASubmittedRunForTheLoop(t *testing.T) {
	large := trigger.Request{Input: strconv.Quote(strings.Repeat("x", capacity.SmallData))}
	for name, c := range map[string]struct {
		before func(*rig)
		want   string
	}{
		"a pause":                 {func(r *rig) { r.pauseAll(ledger.Forever) }, "paused"},
		"a server that is ending": {func(r *rig) { r.engine.endLoans() }, "queued"},
		"an earlier run":          {func(r *rig) { r.submit(r.rings(large)) }, "queued queued"},
	} {
		t.Run(name, func(t *testing.T) {
			eachDoorbell(t, "doorbell: {}, overlap: allow", func(r *rig) {
				r.work()
				c.before(r)
				r.ring(1)
				r.expectRows(c.want)
			})
		})
	}
}

func TestARunThatWasClaimedByACommitInDoubtRunsOnce(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: allow", func(r *rig) {
		r.work()
		batch := r.rings(trigger.Request{Key: "a"})
		r.write = func(ctx context.Context, change func(*store.EngineTx) error) error {
			return errors.Join(r.store.WriteAsEngine(ctx, change), errInjected)
		}
		if _, err := r.engine.Submit(t.Context(), batch); !errors.Is(err, errInjected) {
			r.t.Fatalf("submitting gave %v", err)
		}
		r.write = r.store.WriteAsEngine
		r.submit(batch)
		r.runFor(time.Minute)
		r.expectRows("succeeded")
		if len(r.effects) != 1 {
			r.t.Errorf("it ran %d times", len(r.effects))
		}
	})
}

func TestASubmittedRunKnowsOfASuccessThatIsNotStoredYet(t *testing.T) {
	for _, overlap := range []string{"queue", "skip"} {
		t.Run(overlap, func(t *testing.T) {
			eachDoorbell(t, "doorbell: {}, overlap: "+overlap, func(r *rig) {
				r.work()
				first := r.ring(1)[0].Row
				r.work()
				r.clock.Add(time.Minute.Milliseconds())
				r.quiet()
				if got := r.ring(1)[0].Row.LastSuccessAt; got != first.PlannedAt {
					r.t.Errorf("its last success is %v, want %v", got, first.PlannedAt)
				}
			})
		})
	}
}
