package alert

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// A world is a database with flows and the channels ops and dev, two replicas' services, and a clock.
type world struct {
	testing.TB
	store    *store.Store
	replicas [2]*Service
	lastRun  int64

	mu   sync.Mutex
	now  time.Time
	down error
	sent []notify.Message
	// answer, if set, takes the channels' place.
	answer func(notify.Message) error
}

func eachWorld(t *testing.T, test func(*world)) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) { test(newWorld(t, options)) })
}

func newWorld(t testing.TB, options store.Options) *world {
	w := &world{TB: t, now: time.Date(2026, 3, 10, 9, 0, 0, 0, time.UTC)}
	options.Now = func() time.Time {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.now
	}
	w.store = storetest.Open(t, options)
	for i := range w.replicas {
		w.replicas[i] = New(Config{Store: w.store, Notify: w.receive, BaseURL: "http://belfry.example"})
	}
	w.write(func(tx *store.EngineTx) error {
		defaults, _ := LoadDefaults(&tx.Reader)
		defaults.Channel = "ops"
		w.must(tx.SaveChannel("ops", []byte{0}, false))
		w.must(tx.SaveChannel("dev", []byte{0}, false))
		return defaults.Save(tx.Tx)
	})
	return w
}

func (w *world) receive(_ context.Context, channel string, message notify.Message) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.answer != nil {
		return w.answer(message)
	}
	if w.down == nil {
		message.Subject = channel + ": " + message.Subject
		w.sent = append(w.sent, message)
	}
	return w.down
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(change func(*store.EngineTx) error) {
	w.Helper()
	w.must(w.store.WriteAsEngine(w.Context(), change))
}

// flows adds flows that share a name and alerts; none stands for the defaults.
func (w *world) flows(n int, alerts ...flow.Alert) (ids []int64) {
	w.write(func(tx *store.EngineTx) error {
		for range n {
			w.lastRun++
			slug := fmt.Sprint("f", w.lastRun)
			w.must(tx.CreateFlow(slug))
			row, err := tx.LockFlow(slug)
			w.must(err)
			row.Name, ids = "Sync", append(ids, row.ID)
			w.must(tx.SaveFlow(row))
			w.must(Watch(tx.Tx, row.ID, flow.Document{Alerts: alerts}, ledger.At(w.now)))
		}
		return nil
	})
	return ids
}

func (w *world) run(flowID int64, status ledger.Status) *store.Run {
	w.lastRun++
	run := &store.Run{ID: w.lastRun, RuleHash: w.lastRun, FlowID: flowID, Version: 1, TriggerName: "t", Source: ledger.Scheduled, Status: status, Count: 1, Reason: "why"}
	run.PlannedAt = ledger.At(w.now)
	run.LastPlannedAt = run.PlannedAt
	run.ScheduledAt = run.PlannedAt
	if status == ledger.Skipped {
		run.Cause = ledger.CauseOverlap
	}
	return run
}

func (w *world) observe(runs ...*store.Run) {
	w.write(func(tx *store.EngineTx) error { return w.replicas[w.lastRun%2].Observe(tx.Tx, runs) })
}

// end has a flow's runs end one after the other.
func (w *world) end(flowID int64, statuses ...ledger.Status) {
	for _, status := range statuses {
		w.observe(w.run(flowID, status))
	}
}

// pass moves the clock, and has both replicas take a turn at once.
func (w *world) pass(d time.Duration) {
	w.now = w.now.Add(d)
	var turning sync.WaitGroup
	for _, s := range w.replicas {
		turning.Go(func() {
			if err := s.turn(w.Context()); err != nil {
				w.Error(err)
			}
			s.sending.Wait()
		})
	}
	turning.Wait()
}

// expect lets what is stored go out, and checks the subjects sent since it was last called.
func (w *world) expect(subjects ...string) []notify.Message {
	w.Helper()
	w.pass(0)
	w.pass(quiet)
	sent := w.sent
	var got []string
	for _, message := range sent {
		got = append(got, message.Subject)
	}
	if w.sent = nil; strings.Join(got, "|") != strings.Join(subjects, "|") {
		w.Fatalf("sent %q, want %q", got, subjects)
	}
	return sent
}
