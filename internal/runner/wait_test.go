package runner

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/expression"
	"belfry/internal/step"
)

// A waiter is a step that waits a minute for its turn, and then works for a time.
type waiter struct {
	step.Plain
	begun bool
	works time.Duration
}

func (w waiter) Prepare(*expression.Scope, *step.Call) (step.Attempt, error) { return w, nil }

func (w waiter) Do(ctx context.Context, _ *step.Call) step.Result {
	if w.begun {
		capacity.Begun(ctx)
	}
	turn := make(chan struct{})
	defer time.AfterFunc(time.Minute, func() { close(turn) }).Stop()
	if err := capacity.Wait(ctx, "a turn", turn); err != nil {
		return step.Result{Err: err}
	}
	select {
	case <-time.After(w.works):
		return step.Result{}
	case <-ctx.Done():
		return step.Result{Err: ctx.Err()}
	}
}

// A witness is a Journal and a Seat that lists what it is told.
type witness struct {
	mu     sync.Mutex
	events []string
	last   Record
}

func (w *witness) saw(event string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = append(w.events, event)
}

func (w *witness) Note(record Record)           { w.last = record; w.saw(string(record.Status)) }
func (w *witness) Sync(context.Context) error   { w.saw("sync"); return nil }
func (w *witness) Yield(_ string, unbegun bool) { w.saw(fmt.Sprint("yield:", unbegun)) }
func (w *witness) ShowQueued(string, time.Time) { w.saw("queued") }
func (w *witness) Rejoin() <-chan struct{}      { return nil }
func (w *witness) Resume()                      { w.saw("resume") }

func TestAWaitUsesNoTimeoutAndOnlyAnUnbegunOneGivesWayToAStop(t *testing.T) {
	for name, c := range map[string]struct {
		waiter
		stop    bool
		events  string
		started time.Duration
	}{
		"in time":         {waiter{works: 9 * time.Second}, false, "running yield:true waiting queued resume running sync succeeded", time.Minute},
		"too slow":        {waiter{works: 11 * time.Second}, false, "running yield:true waiting queued resume running sync failed", time.Minute},
		"stopped":         {waiter{}, true, "running yield:true waiting queued", 0},
		"stopped, midway": {waiter{begun: true}, true, "running yield:false running queued resume succeeded", 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				program := &Program{first: []string{"a"}, steps: []compiledStep{{id: "a", action: c.waiter, timeout: 10 * time.Second, attempts: 1}}}
				stop := make(chan struct{})
				if c.stop {
					time.AfterFunc(time.Second, func() { close(stop) })
				}
				w := &witness{}
				began := time.Now()
				New(Config{}).Run(t.Context(), program, Job{Stop: stop, Seat: w}, w)
				if events := strings.Join(w.events, " "); events != c.events || w.last.StartedAt.Sub(began) != c.started {
					t.Errorf("it went %q, and started after %v", events, w.last.StartedAt.Sub(began))
				}
			})
		})
	}
}
