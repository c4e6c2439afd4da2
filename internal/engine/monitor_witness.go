package engine

import (
	"context"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/internal/store"
)

const (
	// A server that takes pings stores that it does every vouchEvery, and is believed for vouchLasts more by one that takes none.
	vouchEvery = 2 * time.Second
	vouchLasts = leaseTerm / 2
	// habitRuns is how many of a flow's latest rows show when its job usually reports.
	habitRuns = 30
)

// listeningSince is the instant from which this server has missed no ping, with why it may have before then.
// Instants after now were read from a wrong clock.
func (e *Engine) listeningSince(now ledger.Millis) (since ledger.Millis, why string) {
	note := func(instant ledger.Millis, reason string) {
		if since < instant && instant <= now {
			since = instant
			why = reason
		}
	}
	note(e.upSince, notRunning)
	note(e.lastStall(), noDatabase)
	note(ledger.Millis(e.deafAt.Load()), notWorking)
	return since, why
}

// vouch tells this server's successors and the other replicas that it is listening, while some monitor may be waiting.
func (e *Engine) vouch(ctx context.Context) {
	now := e.now()
	since, _ := e.listeningSince(now)
	last := e.loop.vouched
	needed := e.config.Role != store.WorkerRole && (e.loop.awaitsPings || e.config.PagesOnly)
	if !needed || since == 0 || now.Sub(last.Until).Abs() < vouchEvery {
		return
	}
	e.loop.vouched = ping.Span{From: since, Until: now}
	err := e.store.Write(store.Unsynced(ctx), func(tx *store.Tx) error {
		if since != last.From {
			if err := tx.DropOldListenings(now); err != nil {
				return err
			}
		}
		return tx.ListenedUntil(since, now)
	})
	if err != nil {
		// Without the record, a silent job is only excused more readily.
		e.log.Debug("could not record that this server takes pings", "error", err)
	}
}

// A testimony says whether Belfry would have heard a job's ping.
type testimony struct {
	// excuse is why the ping may have been lost, or "".
	excuse string
	// away is how long nobody listened, if that is no excuse.
	away time.Duration
}

// A witness gives testimonies within one change. It reads what servers have vouched for only if it must.
type witness struct {
	change *Change
	// listened reaches back to readFrom, which is 0 until it has been read.
	listened []ping.Span
	readFrom ledger.Millis
}

// testify is for a job whose deadline has come.
func (w *witness) testify(t *store.Trigger, job *ping.Job) (testimony, error) {
	c := w.change
	wait := ping.Span{From: job.Since, Until: job.Deadline}
	since, why := c.engine.listeningSince(c.now)
	switch {
	case since <= wait.Until && c.now.Sub(wait.Until) > judgedWithin:
		return testimony{excuse: notWorking}, nil
	case c.engine.config.Role == store.WorkerRole:
		why = "no server that takes pings was running"
	case since < wait.From:
		return testimony{}, nil
	}
	if err := w.readBackTo(wait.From, since); err != nil {
		return testimony{}, err
	}
	gaps := ping.GapsIn(wait, w.listened)
	if len(gaps) == 0 {
		return testimony{}, nil
	}
	habit, err := c.habitOf(t, job)
	if gaps.Excuse(wait, habit) {
		return testimony{excuse: why}, err
	}
	return testimony{away: gaps.Length()}, err
}

// readBackTo is given the instant since which this server has listened.
func (w *witness) readBackTo(instant, since ledger.Millis) error {
	if w.readFrom != 0 && w.readFrom <= instant {
		return nil
	}
	c := w.change
	rows, err := c.tx.ListeningsSince(instant.Add(-vouchLasts))
	isWorker := c.engine.config.Role == store.WorkerRole
	w.readFrom = instant
	w.listened = nil
	for _, row := range rows {
		span := ping.Span{From: row.FromAt, Until: row.UntilAt}
		if isWorker && c.now.Sub(span.Until) <= vouchLasts {
			span.Until = c.now
		}
		w.listened = append(w.listened, span)
	}
	if !isWorker {
		w.listened = append(w.listened, ping.Span{From: since, Until: c.now})
	}
	return err
}

// habitOf lists how long a monitor's latest successes kept it waiting: from their starts for a job that has started, or else from their times.
func (c *Change) habitOf(t *store.Trigger, job *ping.Job) ([]time.Duration, error) {
	runs, err := c.tx.RecentRuns([]int64{t.FlowID}, c.now, habitRuns)
	var habit []time.Duration
	for _, run := range runs {
		switch {
		case run.TriggerName != t.Name || run.Source != ledger.Monitor || run.Status != ledger.Succeeded || run.OffSchedule():
		case job.State == ping.Unheard:
			habit = append(habit, run.FinishedAt.Sub(run.PlannedAt))
		case !run.OnlyEndKnown():
			habit = append(habit, run.FinishedAt.Sub(run.StartedAt))
		}
	}
	return habit, err
}
