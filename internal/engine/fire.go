package engine

import (
	"context"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	batchSize = 500
	// backlogAge separates triggers that are only just due from a backlog, which must not delay them.
	backlogAge = 5 * time.Second
	// examineBudget ends a batch early once it has gone through this many planned times.
	examineBudget = 20_000
)

// fire advances a batch of triggers that are just due, then one from the backlog, and counts them.
func (e *Engine) fire(ctx context.Context, earliest ledger.Millis) (int, error) {
	now := e.now()
	recent := now.Add(-backlogAge)
	handled, err := e.fireBatch(ctx, recent, now)
	if err != nil || earliest > recent {
		return handled, err
	}
	old, err := e.fireBatch(ctx, 0, recent)
	return handled + old, err
}

func (e *Engine) fireBatch(ctx context.Context, after, until ledger.Millis) (handled int, err error) {
	var claimed []*execution
	err = e.underLease(ctx, func(c *Change) error {
		triggers, err := c.open(c.tx.LockDueTriggers(after, until, batchSize))
		if err != nil {
			return err
		}
		handled = c.advanceDue(triggers)
		added, err := c.save()
		claimed = c.executionsOf(added)
		return err
	})
	if err == nil {
		e.start(claimed)
	}
	return handled, err
}

// advanceDue goes through triggers until the budget is spent, and counts them. It claims the runs that
// can start at once, which saves them a commit. The rest stay queued for any server.
func (c *Change) advanceDue(triggers []*store.Trigger) int {
	room := c.engine.room()
	examined := 0
	for i, t := range triggers {
		if examined >= examineBudget {
			return i
		}
		u := c.update(t, func(u *update) error { return u.advance(c.now) })
		if u == nil {
			continue
		}
		c.keep(u)
		examined += u.examined
		_, paused := c.pausesOf(&u.trigger).at(c.now)
		_, frozen := u.freezes().At(c.now)
		if paused || frozen || t.Trial { // only saving tells which lock a trial needs
			continue
		}
		for _, row := range u.rows {
			if row.WakeAt > 0 && row.WakeAt <= c.now && room.use(&row.Run) == "" {
				c.engine.claim(&row.Run)
			}
		}
	}
	return len(triggers)
}

// claim makes a run this server's, once it is saved so.
func (e *Engine) claim(run *store.Run) {
	run.Status = ledger.Running
	run.Owner = e.lease.id()
	run.RanOn = e.config.Name
	run.WakeAt = 0
	run.QueuedAt = 0
}

// executionsOf readies those of some new runs that are claimed.
func (c *Change) executionsOf(runs []*store.Run) []*execution {
	executions := make([]*execution, 0, len(runs))
	for _, run := range runs {
		if run.Owner != 0 {
			executions = append(executions, c.engine.newExecution(run, c.versions[run.VersionID]))
		}
	}
	markClaimed(executions)
	return executions
}

// start is for executions whose claim is on disk.
func (e *Engine) start(executions []*execution) {
	e.active.add(executions)
	e.pool.add(executions)
}
