package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/schedule"
	httpstep "belfry/internal/step/http"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/internal/trigger"
	"belfry/internal/trigger/kinds"
	"belfry/internal/trigger/manual"
	"belfry/internal/trigger/scheduled"
)

// A rig drives a real engine and store by hand, on a clock that moves only when told.
// Each run is one side effect that lasts as long as duration says.
type rig struct {
	t      *testing.T
	store  *store.Store
	engine *Engine
	clock  atomic.Int64
	flows  []int64
	kinds  trigger.Kinds

	duration func(runner.Fire) time.Duration
	// laterSteps follow the one step of each flow, and are never reached.
	laterSteps []flow.Step
	// tags and lock are those of the flows that are published from now on.
	tags []string
	lock *flow.Lock
	// write stands between the engine and the store.
	write func(context.Context, func(*store.EngineTx) error) error
	// began sees each effect, with those still going.
	began func(*effect, []*effect)
	// counts says which flows' runs add 1 to a count in their state.
	counts func(flowID int64) bool
	// repeatRecovered plants a fault: an effect that may have been in flight is done again.
	repeatRecovered bool

	mu      sync.Mutex
	effects []*effect
	going   []*effect
}

type effect struct {
	runner.Fire
	run      int64
	at, ends ledger.Millis
	ctx      context.Context
	done     chan struct{}
}

func at(text string) ledger.Millis {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return ledger.At(parsed)
}

func eachRig(t *testing.T, start string, test func(*rig)) {
	t.Helper()
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) { test(newRig(t, options, at(start))) })
}

func newRig(t *testing.T, options store.Options, start ledger.Millis) *rig {
	t.Helper()
	r := &rig{t: t, kinds: kinds.All, duration: func(runner.Fire) time.Duration { return 0 }}
	r.clock.Store(int64(start))
	options.Now = func() time.Time { return r.now().Time() }
	r.store = storetest.Open(t, options)
	r.write = r.store.WriteAsEngine
	r.boot()
	t.Cleanup(r.crash)
	return r
}

func (r *rig) now() ledger.Millis { return ledger.Millis(r.clock.Load()) }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) Expect(*runner.Program, string, time.Time) {}

func (r *rig) Run(ctx context.Context, _ *runner.Program, job runner.Job, journal runner.Journal) runner.Result {
	switch {
	case job.Entry == runner.Recovered && !r.repeatRecovered:
		return runner.Result{Status: runner.Interrupted}
	case job.Entry == runner.Recovered && isClosed(job.Stop):
		return runner.Result{Status: runner.Waiting}
	}
	journal.Note(runner.Record{Step: "hit", Status: runner.Running})
	remembered := r.countOneMore(job)
	id, _ := strconv.ParseInt(strings.Split(job.Key, "/")[1], 10, 64)
	e := &effect{Fire: job.Fire, run: id, at: r.now(), ctx: ctx, done: make(chan struct{})}
	e.ends = e.at.Add(r.duration(job.Fire))
	r.mu.Lock()
	if r.began != nil {
		r.began(e, r.going)
	}
	r.effects, r.going = append(r.effects, e), append(r.going, e)
	r.mu.Unlock()
	<-e.done
	if ctx.Err() != nil {
		return runner.Result{Status: runner.Canceled, Reason: context.Cause(ctx).Error()}
	}
	return runner.Result{Status: runner.Succeeded, Remembered: remembered}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (r *rig) newEngine() *Engine {
	return New(Config{Store: r.store, Runner: r, Kinds: r.kinds})
}

// boot starts a new engine, as after a restart. On PostgreSQL the last one's lease has lapsed by then.
func (r *rig) boot() {
	r.engine = r.newEngine()
	r.must(r.store.WriteAsEngine(context.Background(), func(tx *store.EngineTx) error {
		return tx.RevokeLeases(ledger.Forever)
	}))
	r.must(r.engine.join(context.Background()))
	neverStale := time.Now().Add(24 * time.Hour)
	r.engine.lease.renewed.Store(&neverStale)
	r.must(r.store.WriteAsEngine(context.Background(), func(tx *store.EngineTx) error { return tx.RenewLease(r.engine.lease.id(), ledger.Forever-1, 0) }))
	r.engine.write = func(ctx context.Context, change func(*store.EngineTx) error) error { return r.write(ctx, change) }
}

// crash loses all that the engine holds in memory.
func (r *rig) crash() {
	r.engine.abandonRuns()
	r.quiet()
}

// down is a crash, some time away, and a restart.
func (r *rig) down(d time.Duration) {
	r.crash()
	r.clock.Add(d.Milliseconds())
	r.boot()
}

// quiet waits until every run in hand is in its effect, ending the effects that are due to.
// It returns when the next one ends.
func (r *rig) quiet() ledger.Millis {
	for {
		r.mu.Lock()
		next, before := ledger.Forever, len(r.going)
		r.going = slices.DeleteFunc(r.going, func(e *effect) bool {
			if e.ends <= r.now() || e.ctx.Err() != nil {
				close(e.done)
				return true
			}
			next = min(next, e.ends)
			return false
		})
		r.engine.pool.mu.Lock()
		settled := len(r.going) == before && r.engine.pool.workers == before && len(r.engine.pool.line) == 0
		r.engine.pool.mu.Unlock()
		r.mu.Unlock()
		if settled {
			return next
		}
		runtime.Gosched()
	}
}

// flush stores results, trying again as the group commit does, and reports whether there were any.
func (r *rig) flush() bool {
	group, _ := r.engine.committer.nextGroup(time.Now().Add(longestDeferral))
	found := len(group) > 0
	for {
		err := r.engine.committer.commit(r.t.Context(), group)
		if !errors.Is(err, errInjected) {
			r.must(err)
			return found
		}
	}
}

var errInjected = errors.New("injected failure")

// work does all that is due now, and returns when there is next any.
func (r *rig) work() ledger.Millis {
	for range 100_000 {
		r.quiet()
		r.flush()
		next, err := r.engine.turn(r.t.Context())
		if !errors.Is(err, errInjected) {
			r.must(err)
		}
		ends := r.quiet()
		if stored := r.flush(); err == nil && !stored && next > r.now() {
			return min(next, ends)
		}
	}
	r.t.Fatal("the engine spins")
	return 0
}

// runTo lets the engine work until an instant. It looks in just before each event, as the real loop would.
func (r *rig) runTo(end ledger.Millis) {
	for {
		next := r.work()
		if r.now() >= end {
			return
		}
		if justBefore := next - 250; justBefore > r.now() {
			next = justBefore
		}
		r.clock.Store(int64(min(next, end)))
	}
}

func (r *rig) runFor(d time.Duration) { r.runTo(r.now().Add(d)) }

// change makes a person's change to a flow, which no injected failure touches.
func (r *rig) change(slug string, change func(*Change, *store.Flow) error) {
	r.t.Helper()
	defer func(write func(context.Context, func(*store.EngineTx) error) error) { r.write = write }(r.write)
	r.write = r.store.WriteAsEngine
	r.must(r.engine.ChangeAll(r.t.Context(), func(_ *store.Tx, c *Change) error {
		if err := c.tx.CreateFlow(slug); err != nil {
			return err
		}
		row, err := c.tx.LockFlow(slug)
		if err != nil {
			return err
		}
		if !slices.Contains(r.flows, row.ID) {
			r.flows = append(r.flows, row.ID)
		}
		return errors.Join(change(c, row), c.tx.SaveFlow(row))
	}))
}

func (r *rig) publishTriggers(slug string, triggers ...schedule.Trigger) {
	r.t.Helper()
	r.publishOfAnyKind(slug, flow.Schedules(triggers...))
}

func (r *rig) publishOfAnyKind(slug string, triggers []flow.Trigger) {
	r.t.Helper()
	document := flow.Document{Name: slug, Triggers: triggers, Steps: []flow.Step{{ID: "hit", Spec: &httpstep.HTTP{URL: "http://127.0.0.1/"}}}}
	document.Tags = r.tags
	document.Lock = r.lock
	document.Steps = append(document.Steps, r.laterSteps...)
	r.change(slug, func(c *Change, row *store.Flow) error {
		version := &store.Version{FlowID: row.ID, Number: row.LiveNumber + 1, Document: string(document.JSON())}
		if err := c.tx.AddVersion(version); err != nil {
			return err
		}
		row.LiveVersionID, row.LiveNumber = version.ID, version.Number
		return c.Publish(row, version)
	})
}

// publish makes a trigger, given as the inside of a YAML map, the only one of flow "f".
func (r *rig) publish(trigger string) { r.t.Helper(); r.publishAs("f", trigger) }

func (r *rig) publishAs(slug, trigger string) {
	r.t.Helper()
	document, err := flow.Parse([]byte("triggers: [{id: t, " + trigger + "}]"))
	r.must(err)
	r.publishOfAnyKind(slug, document.Triggers)
}

func (r *rig) pause(until ledger.Millis) {
	r.change("f", func(c *Change, row *store.Flow) error { return c.PauseFlow(row, ledger.Pause{Until: until}) })
}

func (r *rig) pauseAll(until ledger.Millis) {
	r.change("f", func(c *Change, _ *store.Flow) error { return c.PauseEverything(ledger.Pause{Until: until}) })
}

func (r *rig) runNow() *store.Run { return r.startByHand(manual.Start{}) }

func (r *rig) startByHand(start manual.Start) (run *store.Run) {
	r.change("f", func(c *Change, row *store.Flow) error {
		version, err := c.tx.Version(row.LiveVersionID)
		r.must(err)
		document, err := flow.Decode([]byte(version.Document))
		r.must(err)
		if start.Repeats != nil {
			r.must(c.tx.LoadInputs(start.Repeats))
		}
		start.Version = version
		start.Document = &document
		start.Trigger = "t"
		batch, err := start.Batch(r.past(c))
		r.must(err)
		receipts, err := c.Submit(batch)
		r.must(err)
		run = receipts[0].Row
		return nil
	})
	return run
}

func (r *rig) past(c *Change) scheduled.Past {
	return scheduled.Past{Reader: &c.tx.Reader, Calendars: c.calendars, Now: c.now}
}

func (r *rig) triggers() []*store.Trigger {
	triggers, err := r.store.Read(r.t.Context()).Triggers(r.flows...)
	r.must(err)
	return triggers
}

// ledger is a trigger's rows for planned times up to now, and any later ones that are not merely written ahead.
func (r *rig) ledger(t *store.Trigger) []*store.Run {
	rows, err := r.store.Read(r.t.Context()).PlannedAfter(t, 1)
	r.must(err)
	return slices.DeleteFunc(rows, func(row *store.Run) bool {
		return row.HoldID != 0 && row.Status == ledger.Queued && row.DueAt > r.now()
	})
}

// expect compares the first trigger's ledger, with times in a layout, to lines such as "09:00 succeeded",
// "09:01-09:05 missed x5" or "09:06 succeeded catch_up".
func (r *rig) expect(layout string, want ...string) {
	r.t.Helper()
	var got []string
	for _, row := range r.ledger(r.triggers()[0]) {
		line := row.PlannedAt.Time().Format(layout)
		if row.Count > 1 {
			line += "-" + row.LastPlannedAt.Time().Format(layout)
		}
		if row.Ran() {
			line += " " + string(row.Status)
		} else {
			line += " " + string(row.Cause)
		}
		switch {
		case row.AtLeast:
			line += " x many"
		case row.Count > 1:
			line += fmt.Sprintf(" x%d", row.Count)
		case row.Source != ledger.Scheduled:
			line += " " + string(row.Source)
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the ledger is\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// expectStarts compares the moments at which effects began.
func (r *rig) expectStarts(layout string, want ...string) {
	r.t.Helper()
	var got []string
	for _, e := range r.effects {
		got = append(got, e.at.Time().Format(layout))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("runs began at %v, want %v", got, want)
	}
}

func (r *rig) runsTake(d time.Duration) { r.duration = func(runner.Fire) time.Duration { return d } }
