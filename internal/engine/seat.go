package engine

import (
	"context"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
)

// A seat is what one execution uses of the server.
type seat struct {
	flow  int64
	state seatState
	// using is the queue whose room it is using, or "".
	using     string
	queuedFor string
	suspect   bool
	// room is closed when a run that is rejoining has room. It is nil for any other.
	room chan struct{}
}

type seatState uint8

const (
	// vacant is the seat of a run that has not started here, or has returned.
	vacant seatState = iota
	working
	// waiting uses no room, and queued is waiting that has lasted long enough to be stored.
	waiting
	queued
)

// leave passes a run's room on to the first that is rejoining.
func (a *activeRuns) leave(x *execution, state seatState, limit int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.setState(&x.seat, state)
	x.seat.stopRejoining()
	for len(a.rejoining) > 0 && a.countRunning() < limit {
		first := &a.rejoining[0].seat
		a.rejoining[0] = nil
		a.rejoining = a.rejoining[1:]
		if first.room != nil {
			a.setState(first, working)
			first.stopRejoining()
		}
	}
}

func (s *seat) stopRejoining() {
	if s.room != nil {
		close(s.room)
		s.room = nil
	}
}

// rejoin is runner.Seat's Rejoin.
func (a *activeRuns) rejoin(x *execution, limit int) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.countRunning() < limit {
		a.setState(&x.seat, working)
		return nil
	}
	x.seat.room = make(chan struct{})
	a.rejoining = append(a.rejoining, x)
	return x.seat.room
}

func (a *activeRuns) noteWait(x *execution, what string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	x.seat.queuedFor = what
}

func (a *activeRuns) showQueued(x *execution, what string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if x.seat.state != working {
		x.seat.queuedFor = what
		a.setState(&x.seat, queued)
	}
}

// Yield implements runner.Seat.
func (x *execution) Yield(what string, unbegun bool) {
	e := x.engine
	e.active.noteWait(x, what)
	e.active.leave(x, waiting, e.config.Capacity)
	e.committer.mu.Lock()
	x.unbegun = unbegun && x.fresh
	e.committer.mu.Unlock()
	e.wakeIfCrowded()
}

// ShowQueued implements runner.Seat.
func (x *execution) ShowQueued(what string, since time.Time) {
	x.engine.active.showQueued(x, what)
	c := x.engine.committer
	c.mu.Lock()
	defer c.mu.Unlock()
	x.run.Status = ledger.Queued
	x.run.QueuedFor = what
	x.run.QueuedAt = ledger.At(since)
	if x.unbegun {
		x.run.StartedAt = 0
	}
	c.enqueue(x, false)
}

// Rejoin implements runner.Seat.
func (x *execution) Rejoin() <-chan struct{} {
	e := x.engine
	if x.heldByPause() {
		x.cancel(runner.ErrShutdown) // which puts it down
	}
	defer e.wakeIfCrowded()
	return e.active.rejoin(x, e.config.Capacity)
}

// heldByPause reports whether the run has yet to start, and was paused or frozen while it showed as queued.
func (x *execution) heldByPause() bool {
	e := x.engine
	e.committer.mu.Lock()
	run := x.run
	unstarted := x.unbegun && x.run.Status == ledger.Queued
	e.committer.mu.Unlock()
	if !unstarted {
		return false
	}
	ctx, cancel := context.WithTimeout(x.ctx, time.Second)
	defer cancel()
	// A database that fails will stop the run by itself.
	held, _ := e.store.Read(ctx).HeldByPause([]int64{run.ID}, e.now())
	frozen, _ := e.store.Read(ctx).FrozenRuns([]*store.Run{&run}, e.now())
	return held[run.ID] || len(frozen) > 0
}

// Resume implements runner.Seat.
func (x *execution) Resume() {
	now := x.engine.now()
	c := x.engine.committer
	c.mu.Lock()
	defer c.mu.Unlock()
	if x.unbegun {
		x.run.StartedAt = now
	}
	if x.unbegun || x.run.Status == ledger.Queued {
		c.enqueue(x, false)
	}
	x.unbegun = false
	x.run.Status = ledger.Running
	x.run.QueuedAt = 0
}
