package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/internal/runner"
	"belfry/internal/step"
	"belfry/internal/store"
)

const (
	// longestSleep is short because timers stop while a machine is suspended, and notifications can be lost.
	longestSleep = 500 * time.Millisecond
	// contendedSleep is the delay when due work is locked by another server.
	contendedSleep = 10 * time.Millisecond
	// workTimeout gives up on a connection that has gone silent.
	workTimeout = 30 * time.Second
	// cleanUpShare gives steps that clean up the last third of the grace to do so.
	cleanUpShare = 3
)

// loopState belongs to the goroutine that turns the loop, or to the intake while that has borrowed it.
type loopState struct {
	// mu is held for a turn, and for a loan.
	mu sync.Mutex
	// sound says that the last turn left nothing to mend, and that more will follow.
	sound bool
	// latest is the last reading of the clock, or 0 before the first turn.
	latest ledger.Millis
	// doubt says that a transaction failed, and may have been committed all the same.
	doubt       bool
	nextRecover ledger.Millis
	lines       lineState
	// untidy says that servers which are gone may have left bundles and marks that nothing needs.
	untidy bool
	// hungry says that the pool wanted more as the turn began. Holds and other due work then each get a batch,
	// so that a lone trigger does not wait for the end of a burst.
	hungry bool
	// awaitsPings says that some monitor has an open job, and vouched is what the server last stored of its listening.
	awaitsPings bool
	vouched     ping.Span
}

func (e *Engine) keepTurning(ctx context.Context) {
	defer e.setTurning(false)
	defer close(e.stopping)
	defer e.endLoans()
	var delay time.Duration
	for {
		// A turn is never cut short by a stop, which would leave its commit in doubt.
		turnCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), workTimeout)
		next, err := e.turn(turnCtx)
		cancel()
		e.report(firing, err)
		e.setTurning(true)
		if err == nil {
			delay = 0
			began := time.Now()
			sleep(ctx, min(next.Time().Sub(e.store.Now()), longestSleep), e.woken)
			e.noteSleep(began)
		} else {
			delay = backoff(delay)
			sleep(ctx, delay, nil)
		}
		if ctx.Err() != nil {
			return
		}
	}
}

// turn does one batch of each kind of work that is due, and returns when there is next any.
func (e *Engine) turn(ctx context.Context) (next ledger.Millis, err error) {
	e.loop.mu.Lock()
	defer e.loop.mu.Unlock()
	defer func() {
		e.loop.sound = err == nil && !e.config.PagesOnly
		if err != nil {
			e.loop.doubt = true
		}
		if errors.Is(err, store.ErrLeaseLost) {
			e.lease.markLost()
		}
	}()
	if !e.lease.valid() {
		if err := e.join(ctx); err != nil {
			return ledger.Forever, err
		}
	}
	if e.config.PagesOnly {
		e.vouch(ctx)
		return ledger.Forever, nil
	}
	if err := e.mend(ctx); err != nil {
		return ledger.Forever, err
	}
	e.loop.hungry = e.pool.wantsMore()
	next = ledger.Forever
	for _, phase := range []func(context.Context) (ledger.Millis, error){e.releaseNextHold, e.startDue, e.writeNextHold} {
		again, err := phase(ctx)
		if err != nil {
			return 0, err
		}
		next = min(next, again)
	}
	e.vouch(ctx)
	return next, nil
}

// startDue fires the triggers and picks up the runs whose time has come, and returns when there is next any.
func (e *Engine) startDue(ctx context.Context) (ledger.Millis, error) {
	now := e.now()
	reader := e.store.Read(ctx)
	work, err := reader.NextWork(e.lease.id(), now)
	e.loop.awaitsPings = work.Deadline > 0
	if err == nil && work.Cancels {
		err = e.deliverCancels(reader)
	}
	if err != nil || !e.loop.hungry {
		return ledger.Forever, err
	}
	next, err := e.workOffBacklogs(ctx, work.Backlogs)
	if err != nil {
		return 0, err
	}
	again, err := doIfDue(work.Trigger, now, func() (int, error) { return e.fire(ctx, work.Trigger) })
	if err != nil {
		return 0, err
	}
	next = min(next, again)
	again, err = doIfDue(work.Deadline, now, func() (int, error) { return e.closeOverdueJobs(ctx) })
	if err != nil {
		return 0, err
	}
	next = min(next, again)
	again, err = e.followUp(ctx, work, now)
	if err != nil {
		return 0, err
	}
	next = min(next, again)
	again, err = e.workOffQueues(ctx, work, now)
	if err != nil {
		return 0, err
	}
	next = min(next, again)
	e.ahead.otherWorkAt = next
	return next, nil
}

// doIfDue does a batch of work if its time, which is 0 for never, has come. It returns when to look at that work again.
func doIfDue(at, now ledger.Millis, batch func() (handled int, err error)) (ledger.Millis, error) {
	if at == 0 {
		return ledger.Forever, nil
	}
	if at > now {
		return at, nil
	}
	handled, err := batch()
	if handled == 0 {
		return now.Add(contendedSleep), err
	}
	return now, err
}

func (e *Engine) deliverCancels(reader *store.Reader) error {
	runs, err := reader.Cancellations(e.lease.id())
	for _, run := range runs {
		e.active.cancel(run.ID, errors.New(run.Cancel))
	}
	return err
}

// drain stops cleanly: steps in flight finish and their results are stored. What outlasts the grace
// is cut off, and ends as it would after a crash.
func (e *Engine) drain(ctx context.Context) {
	notice := step.Notice{Cause: runner.ErrShutdown, Deadline: time.Now().Add(e.config.StopGrace)}
	cleanUp := e.config.StopGrace / cleanUpShare
	if e.awaitIdle(ctx, e.config.StopGrace-cleanUp) {
		return
	}
	e.giveNotice(notice)
	if e.awaitIdle(ctx, cleanUp) {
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
