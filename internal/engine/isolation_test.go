package engine

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"belfry/internal/flow"
	commandstep "belfry/internal/step/command"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// Each test here is a way in which one flow, row or server could hold up the others.

func TestNoTextInAReasonCanFailABatch(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.change("f", func(c *Change, _ *store.Flow) error {
			return c.tx.SaveCalendar(&store.Calendar{Name: "odd", Definition: `{"dates": [{"from": "2027-03-01", "name": "a\u0000b"}]}`})
		})
		r.publish(minutely + ", calendar: odd, non_business_day: skip")
		r.publishAs("other", minutely)
		r.runFor(time.Minute)
		r.expect(hm, "09:00 holiday")
		r.expectStarts(hm, "09:00")
	})
}

// On PostgreSQL a transaction that thinks for 5 s is cut off, so a search for each time would never get through.
func TestJitterDoesNotSearchAfreshForEachTime(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(`rules: [{kind: seconds}, {kind: days, time: "03:00"}], window: {from: "08:00", to: "18:00"}, jitter: 1s`)
		r.down(9*time.Hour + 5*time.Minute)
		r.work()
		r.expect(hms, "08:59:31-17:59:59 missed x32429")
	})
}

type observerFunc func([]*store.Run) error

func (f observerFunc) Observe(_ *store.Tx, rows []*store.Run) error { return f(rows) }

func TestAnObserversDamagedRowConcernsOnlyItsOwnRun(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		for i := range 5 {
			r.publishAs(fmt.Sprint("f", i), minutely)
		}
		observed := 0
		r.engine.config.Observers = []Observer{observerFunc(func(rows []*store.Run) error {
			if slices.ContainsFunc(rows, func(row *store.Run) bool { return row.FlowID == r.flows[0] }) {
				return store.ErrDamaged
			}
			observed += len(rows)
			return nil
		})}
		r.runFor(time.Minute)
		if r.expect(hm, "09:00 succeeded"); observed != 4 {
			r.t.Errorf("%d of the other 4 runs were observed", observed)
		}
	})
}

func TestRunsInASlowRequestTakeNoRoomFromCommands(t *testing.T) {
	r := newRig(t, store.Options{URL: storetest.PostgresURL(t)}, at(nine))
	r.engine.config.QueueSizes = map[string]func() int{"commands": func() int { return 2 }}
	r.laterSteps = []flow.Step{{ID: "load", Spec: &commandstep.Command{Run: "true"}}}
	r.runsTake(time.Hour)
	for i := range 5 {
		r.publishAs(fmt.Sprint("f", i), minutely)
	}
	r.runFor(time.Minute)
	r.expectStarts(hms, slices.Repeat([]string{"09:00:00"}, 5)...)
}

func TestRunsLeftInTheDatabaseNameWhatTheirFlowWaitsFor(t *testing.T) {
	r := newRig(t, store.Options{Dir: t.TempDir()}, at(nine))
	const lacked = "a connection to shop"
	for id := range int64(mostWaiting) {
		x := r.engine.newExecution(&store.Run{ID: -id, FlowID: 1}, &version{})
		r.engine.active.add([]*execution{x})
		x.Yield(lacked, true)
	}
	room := r.engine.room()
	if lack := room.use(&store.Run{FlowID: 1}); lack != lacked {
		t.Errorf("the next run is queued for %q", lack)
	}
	r.engine.active = newActiveRuns()
}

func TestAFloodLeavesTheCommonQueueABatchAtATimeHoweverLittleRoomThereIs(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: allow", func(r *rig) {
		r.engine.config.Capacity = 2
		r.runsTake(time.Hour)
		r.ring(100)
		for range 2 {
			_, err := r.engine.pickUp(r.t.Context(), "")
			r.must(err)
		}
		inTheWay, err := r.store.Read(r.t.Context()).HasReadyRuns(r.now(), "")
		if err != nil || inTheWay {
			r.t.Errorf("its runs still stand before those of other flows (%v)", err)
		}
	})
}

func TestAStoppingReplicaLeavesTheComingBurstToOthers(t *testing.T) {
	r := newRig(t, store.Options{URL: storetest.PostgresURL(t)}, at(nine))
	r.publish(minutely + ", grace: 1s")
	r.runTo(at("2027-03-01T09:00:00Z") - 100)
	r.engine.handBackHolds(t.Context())
	r.engine = r.newEngine()
	r.runFor(time.Second)
	r.expectStarts(hms, "09:00:00")
}

func TestAnAbandonedRunIsNotTakenForOneThatNeverBegan(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(time.Hour)
		r.publish(`rules: [{kind: days, time: "09:00"}]`)
		r.runFor(time.Minute)
		r.engine.lease.markLost()
		r.crash()
		if err := r.engine.reconcile(r.t.Context()); !errors.Is(err, store.ErrLeaseLost) {
			r.t.Errorf("reconciling gave %v", err)
		}
		r.down(time.Second)
		r.work()
		r.expect(hm, "09:00 interrupted")
	})
}
