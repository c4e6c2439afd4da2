package engine

import (
	"context"
	"errors"
	"time"

	"belfry/internal/runner"
	"belfry/internal/store"
)

const (
	// longestSleep is short because timers stop while a machine is suspended, and notifications can be lost.
	longestSleep = 500 * time.Millisecond
	// contendedSleep is the pause when due work is locked by another server.
	contendedSleep = 10 * time.Millisecond
	// workTimeout gives up on a connection that has gone silent.
	workTimeout = 30 * time.Second
)

// loopState belongs to the goroutine that turns the loop.
type loopState struct {
	// latest is the last reading of the clock, or 0 before the first turn.
	latest store.Millis
	// doubt says that a transaction failed, and may have been committed all the same.
	doubt       bool
	nextRecover store.Millis
	ahead       aheadState
}

func (e *Engine) keepTurning(ctx context.Context) {
	defer e.setTurning(false)
	defer close(e.stopping)
	var pause time.Duration
	for {
		// A turn is never cut short by a stop, which would leave its commit in doubt.
		turnCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), workTimeout)
		next, err := e.turn(turnCtx)
		cancel()
		e.report(firing, err)
		e.setTurning(true)
		wait, early := min(next.Time().Sub(e.store.Now()), longestSleep), e.woken
		if err == nil {
			pause = 0
		} else {
			pause = backoff(pause)
			wait, early = pause, nil
		}
		if !sleep(ctx, wait, early) {
			return
		}
	}
}

// turn does one batch of each kind of work that is due, and returns when there is next any.
func (e *Engine) turn(ctx context.Context) (next store.Millis, err error) {
	defer func() {
		if err != nil {
			e.loop.doubt = true
		}
		if errors.Is(err, store.ErrLeaseLost) {
			e.lease.lost.Store(e.lease.id.Load())
		}
	}()
	if err := e.mend(ctx); err != nil || e.config.PagesOnly {
		return store.Forever, err
	}
	next = store.Forever
	for _, phase := range []func(context.Context) (store.Millis, error){e.release, e.startDue, e.prepare} {
		again, err := phase(ctx)
		if err != nil {
			return 0, err
		}
		next = min(next, again)
	}
	return next, nil
}

// startDue fires the triggers and picks up the runs whose time has come.
func (e *Engine) startDue(ctx context.Context) (store.Millis, error) {
	now, reader := e.now(), e.store.Read(ctx)
	outlook, err := reader.Outlook(e.lease.id.Load(), now)
	if err == nil && outlook.Cancels {
		err = e.deliverCancels(reader)
	}
	if err != nil || !e.pool.wantsMore() {
		return store.Forever, err
	}
	next := store.Forever
	for _, work := range []struct {
		at    store.Millis
		able  bool
		start func() (int, error)
	}{
		{outlook.Trigger, true, func() (int, error) { return e.fire(ctx, outlook.Trigger) }},
		{outlook.Run, e.room(false) > 0, func() (int, error) { return e.pickUp(ctx, false) }},
		{outlook.CommandRun, e.room(true) > 0, func() (int, error) { return e.pickUp(ctx, true) }},
	} {
		switch {
		case work.at == 0 || !work.able:
		case work.at > now:
			next = min(next, work.at)
		default:
			handled, err := work.start()
			if err != nil {
				return 0, err
			}
			if next = min(next, now.Add(contendedSleep)); handled > 0 {
				next = now
			}
		}
	}
	e.loop.ahead.quietUntil = next
	return next, nil
}

func (e *Engine) deliverCancels(reader *store.Reader) error {
	runs, err := reader.Cancellations(e.lease.id.Load())
	for _, run := range runs {
		e.active.cancel(run.ID, errors.New(run.Cancel))
	}
	return err
}

// room is how many more runs of a kind this server takes.
func (e *Engine) room(commands bool) int {
	room := e.config.Capacity - int(e.active.running.Load())
	if commands && e.store.Shared() && e.config.CommandSlots != nil {
		room = min(room, e.config.CommandSlots()-int(e.active.inCommand.Load()))
	}
	return room
}

// drain stops cleanly: steps in flight finish and their results are stored. What outlasts the grace
// is cut off, and ends as it would after a crash.
func (e *Engine) drain(ctx context.Context) {
	if e.awaitIdle(ctx, e.config.StopGrace) {
		return
	}
	e.log.Warn("stopping runs that are still going", "runs", e.active.size())
	e.active.cancelAll(runner.ErrShutdown)
	const lastResults = 5 * time.Second
	e.awaitIdle(ctx, lastResults)
}

func (e *Engine) awaitIdle(ctx context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for e.active.size() > 0 || !e.pool.idle() {
		if !sleep(ctx, 2*time.Millisecond, nil) {
			return false
		}
	}
	return true
}
