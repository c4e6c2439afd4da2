package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
	"belfry/internal/trigger/kinds"
	"belfry/internal/trigger/manual"
	"belfry/internal/trigger/triggertest"
)

// doorbell is the toy kind with more of a policy. All else that these tests see of it comes from the engine.
var doorbell = trigger.Register(trigger.Kind{
	TriggerKind: triggertest.Kind.TriggerKind,
	Compile: func(definition trigger.Definition, _ trigger.Env) (trigger.Plan, error) {
		return trigger.Policy{
			Overlap:           definition.OverlapPolicy(),
			MaxRuns:           definition.MaxRuns,
			QueuesWhilePaused: definition.Name == "patient",
		}, nil
	},
})[0]

func eachDoorbell(t *testing.T, fields string, test func(*rig)) {
	t.Helper()
	eachRig(t, nine, func(r *rig) {
		r.kinds = append(trigger.Kinds{doorbell}, kinds.All...)
		r.down(0)
		r.runsTake(10 * time.Second)
		r.publish(fields)
		test(r)
	})
}

func (r *rig) rings(requests ...trigger.Request) trigger.Batch {
	return triggertest.Ring(r.flows[0], "t", requests...)
}

func (r *rig) submit(batch trigger.Batch) []trigger.Receipt {
	r.t.Helper()
	receipts, err := r.engine.Submit(r.t.Context(), batch)
	r.must(err)
	return receipts
}

// ring submits that many plain requests in one batch.
func (r *rig) ring(times int) []trigger.Receipt {
	r.t.Helper()
	return r.submit(r.rings(make([]trigger.Request, times)...))
}

// expectRows compares the status, or else the cause, of all the first flow's rows, in the order that they were added.
func (r *rig) expectRows(want string) []*store.Run {
	r.t.Helper()
	rows, err := r.store.Read(r.t.Context()).Runs(store.RunFilter{FlowIDs: r.flows[:1]}, store.RunPosition{}, r.now(), 1000)
	r.must(err)
	slices.SortFunc(rows, func(a, b *store.Run) int { return int(a.ID - b.ID) })
	var got []string
	for _, row := range rows {
		if row.Ran() {
			got = append(got, string(row.Status))
		} else {
			got = append(got, string(row.Cause))
		}
	}
	if strings.Join(got, " ") != want {
		r.t.Fatalf("the ledger has %v, want %s", got, want)
	}
	return rows
}

func TestANewKindGetsEachOverlapPolicy(t *testing.T) {
	for overlap, want := range map[string]struct{ rows, starts string }{
		"skip":    {"succeeded overlap overlap", "30"},
		"allow":   {"succeeded succeeded succeeded", "30 30 30"},
		"wait":    {"succeeded succeeded overlap", "30 40"},
		"queue":   {"succeeded succeeded succeeded", "30 40 50"},
		"replace": {"canceled canceled succeeded", "30"},
	} {
		for name, batches := range map[string][]int{"together": {3}, "apart": {1, 1, 1}} {
			t.Run(overlap+" "+name, func(t *testing.T) {
				eachDoorbell(t, "doorbell: {}, overlap: "+overlap, func(r *rig) {
					for _, size := range batches {
						r.ring(size)
					}
					r.runFor(time.Minute)
					r.expectRows(want.rows)
					r.expectStarts("05", strings.Fields(want.starts)...)
				})
			})
		}
	}
}

func TestANewKindsRowsAreCountedAndObservedAndNameWhatWasInTheWay(t *testing.T) {
	eachDoorbell(t, "doorbell: {}", func(r *rig) {
		observed := 0
		r.engine.config.Observers = []Observer{observerFunc(func(rows []*store.Run) error {
			observed += len(rows)
			return nil
		})}
		rung := r.now()
		r.ring(2)
		r.runFor(time.Minute)
		rows := r.expectRows("succeeded overlap")
		if rows[1].RelatedID != rows[0].ID || rows[0].Source != doorbell.Source() || observed != 2 {
			r.t.Errorf("%d were observed of %+v and %+v", observed, rows[0], rows[1])
		}
		if t := r.triggers()[0]; t.Started != 1 || t.OverlapSkips != 1 || t.LastFireAt != rung || t.LastSuccessAt != rung {
			r.t.Errorf("the trigger is %+v", t)
		}
	})
}

func TestALongQueueIsCanceledInBatchesFromItsEnd(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: queue", func(r *rig) {
		r.ring(batchSize + 2)
		for _, want := range []bool{true, false} {
			r.change("f", func(c *Change, row *store.Flow) error {
				shortened, err := c.ShortenQueues(row)
				if shortened != want {
					r.t.Errorf("shortened is %t", shortened)
				}
				return err
			})
			r.expectRows("queued queued" + strings.Repeat(" canceled", batchSize))
		}
	})
}

func TestANewKindStopsAtMaxRuns(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: allow, max_runs: 2", func(r *rig) {
		r.ring(1)
		if receipts := r.ring(2); receipts[0].Row == nil || receipts[1].Row != nil {
			r.t.Errorf("the receipts are %+v", receipts)
		}
		r.expectRows("queued queued")
	})
}

func TestANewKindObeysEachPause(t *testing.T) {
	pauseTrigger := func(r *rig, until ledger.Millis) {
		r.change("f", func(c *Change, row *store.Flow) error { return c.PauseTrigger(row, "t", ledger.Pause{Until: until}) })
	}
	for name, pause := range map[string]func(*rig, ledger.Millis){"flow": (*rig).pause, "trigger": pauseTrigger, "everything": (*rig).pauseAll} {
		t.Run(name+" skips", func(t *testing.T) {
			eachDoorbell(t, "doorbell: {}", func(r *rig) {
				pause(r, r.now().Add(time.Minute))
				r.ring(1)
				r.runFor(2 * time.Minute)
				r.ring(1)
				r.work()
				r.expectRows("paused running")
			})
		})
		t.Run(name+" queues", func(t *testing.T) {
			eachDoorbell(t, "name: patient, doorbell: {}", func(r *rig) {
				pause(r, ledger.Forever)
				r.ring(1)
				r.runFor(time.Minute)
				r.expectRows("queued")
				pause(r, 0)
				r.work()
				r.expectRows("running")
			})
		})
	}
}

func TestRunsOverlapOnlyWithinALaneAndEndWithTheirFlow(t *testing.T) {
	eachDoorbell(t, "doorbell: {}", func(r *rig) {
		for _, door := range []string{"front", "back", "front"} {
			batch := r.rings(trigger.Request{})
			batch.Lane = store.NamedLane(door)
			r.submit(batch)
		}
		r.expectRows("queued queued overlap")
		r.change("f", (*Change).Remove)
		r.expectRows("canceled canceled overlap")
	})
}

func TestARepeatedKeyAddsNothing(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: allow", func(r *rig) {
		odd := trigger.Request{Key: strings.Repeat("\x00\xff", 5000)}
		first := r.submit(r.rings(odd, trigger.Request{Key: "b"}, odd))
		r.runFor(time.Minute)
		r.down(time.Second)
		r.publish("doorbell: {}, overlap: queue")
		again := r.submit(r.rings(odd, trigger.Request{Key: "c"}))
		for _, repeat := range []trigger.Receipt{first[2], again[0]} {
			if !repeat.Duplicate || repeat.Row.ID != first[0].Row.ID {
				r.t.Errorf("a repeat got %+v", repeat)
			}
		}
		rows := r.expectRows("succeeded succeeded queued")
		if again[1].Duplicate || again[1].Row.ID != rows[2].ID {
			r.t.Errorf("a new key got %+v", again[1])
		}

		r.publishAs("other", "doorbell: {}")
		elsewhere := r.rings(odd)
		elsewhere.FlowID = r.flows[1]
		if r.submit(elsewhere)[0].Duplicate {
			r.t.Error("another flow's key counted")
		}

		r.must(r.store.Write(r.t.Context(), func(tx *store.Tx) error { return tx.ForgetRuns([]int64{rows[0].ID}, ledger.Forever) }))
		if r.submit(r.rings(odd))[0].Duplicate {
			r.t.Error("a key outlived its run")
		}
	})
}

func TestAKeyMakesItSafeToTryAgainAfterALostAnswer(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: allow", func(r *rig) {
		batch := r.rings(trigger.Request{Key: "a"})
		r.write = func(ctx context.Context, change func(*store.EngineTx) error) error {
			return errors.Join(r.store.WriteAsEngine(ctx, change), errInjected)
		}
		if _, err := r.engine.Submit(r.t.Context(), batch); !errors.Is(err, errInjected) {
			r.t.Fatalf("submitting gave %v", err)
		}
		r.write = r.store.WriteAsEngine
		r.submit(batch)
		r.expectRows("queued")
	})
}

func TestInputOutlastsARestartAndARerunKeepsIt(t *testing.T) {
	const ada = `{"who": "Ada {{ 1 }}", "n": 9007199254740993}`
	const bob = `"Bob"`
	eachDoorbell(t, "doorbell: {}", func(r *rig) {
		r.submit(r.rings(trigger.Request{Input: ada}, trigger.Request{Input: bob}))
		r.down(time.Second)
		r.runFor(time.Minute)
		for _, row := range r.expectRows("succeeded overlap") {
			r.startByHand(manual.Start{Repeats: row})
			r.runFor(time.Minute)
		}
		r.runNow()
		r.work()
		var got []string
		for _, e := range r.effects {
			got = append(got, e.Input)
		}
		if want := []string{ada, ada, bob, ""}; !slices.Equal(got, want) {
			r.t.Errorf("the runs were given %q, want %q", got, want)
		}
	})
}

// submitTogether has batches arrive while the database is busy with an earlier one.
func (r *rig) submitTogether(batches []trigger.Batch) []error {
	busy := make(chan struct{})
	free := make(chan struct{})
	noteBusy := sync.OnceFunc(func() { close(busy) })
	r.write = func(ctx context.Context, change func(*store.EngineTx) error) error {
		noteBusy()
		<-free
		return r.store.WriteAsEngine(ctx, change)
	}
	errs := make([]error, len(batches))
	var callers sync.WaitGroup
	for i, batch := range batches {
		callers.Go(func() { _, errs[i] = r.engine.Submit(r.t.Context(), batch) })
		<-busy
	}
	for r.countWaitingSubmissions() < len(batches)-1 {
		runtime.Gosched()
	}
	close(free)
	callers.Wait()
	return errs
}

func (r *rig) countWaitingSubmissions() (n int) {
	r.engine.intake.mu.Lock()
	defer r.engine.intake.mu.Unlock()
	for _, group := range r.engine.intake.waiting {
		n += len(group.submissions)
	}
	return n
}

func TestSubmissionsShareCommitsAndStillSeeOneAnother(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: wait", func(r *rig) {
		batches := []trigger.Batch{r.rings(trigger.Request{})}
		for i := range 100 {
			batches = append(batches, r.rings(trigger.Request{Key: fmt.Sprint(i % 3)}))
		}
		before := r.store.Commits()
		r.must(errors.Join(r.submitTogether(batches)...))
		if commits := r.store.Commits() - before; commits != 2 {
			r.t.Errorf("%d submissions cost %d commits, want 2", len(batches), commits)
		}
		r.expectRows("queued queued overlap overlap")
	})
}

func TestARefusedBatchConcernsNoOtherInItsCommit(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: allow", func(r *rig) {
		r.publishAs("scheduled", minutely)
		good := r.rings(trigger.Request{})
		unknown := good
		unknown.Trigger = "gone"
		otherKind := good
		otherKind.FlowID = r.flows[1]
		notJSON := r.rings(trigger.Request{}, trigger.Request{Input: "{"})
		errs := r.submitTogether([]trigger.Batch{good, unknown, otherKind, notJSON, good})
		if want := []error{nil, store.ErrNotFound, store.ErrNotFound, ErrInvalidInput, nil}; !slices.Equal(errs, want) {
			r.t.Errorf("the errors are %v, want %v", errs, want)
		}
		r.expectRows("queued queued")
	})
}

func TestARequestThatIsNotDueWaitsWhenItsLaneIsOpened(t *testing.T) {
	eachDoorbell(t, "doorbell: {}, overlap: queue", func(r *rig) {
		r.ring(1)
		r.work()
		r.submit(r.rings(trigger.Request{DueAt: r.now().Add(time.Hour)}))
		r.publish("doorbell: {}, overlap: allow")
		r.ring(1)
		r.runFor(time.Minute)
		r.expectRows("succeeded queued succeeded")
	})
}

func TestARunByHandIsInTheWayOfARequestInTheSameCommit(t *testing.T) {
	eachDoorbell(t, "doorbell: {}", func(r *rig) {
		byHand := r.rings(trigger.Request{})
		byHand.Source = ledger.Manual
		byHand.ByHand = &trigger.ByHand{Policy: trigger.Policy{Overlap: "allow"}}
		r.must(r.engine.storeSubmissions([]*submission{{batch: byHand}, {batch: r.rings(trigger.Request{})}}))
		r.expectRows("queued overlap")
	})
}
