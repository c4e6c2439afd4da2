package engine

import (
	"context"
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
)

const (
	recoverEvery = time.Second
	// unattendedAfter is how long a silent server's holds are left to it. Taking them back is always safe.
	unattendedAfter = 2500 * time.Millisecond
)

// mend puts right what a crash, a failed commit or a clock step left, before anything is decided.
func (e *Engine) mend(ctx context.Context) error {
	now := e.now()
	steppedBack := now < e.loop.latest.Add(-clockSlack)
	if e.loop.doubt || steppedBack {
		if err := e.reconcile(ctx); err != nil {
			return err
		}
	}
	if now >= e.loop.nextRecover || steppedBack {
		if err := e.recoverOrphans(ctx); err != nil {
			return err
		}
		e.loop.nextRecover = ledger.Forever
		if e.store.Shared() {
			e.loop.nextRecover = now.Add(recoverEvery)
		}
	}
	if steppedBack || e.loop.latest == 0 {
		if err := e.rewind(ctx); err != nil {
			return err
		}
		e.loop.latest = now
	}
	e.loop.latest = max(e.loop.latest, now)
	return nil
}

// reconcile hands back whatever the database says is this server's but it has not started.
func (e *Engine) reconcile(ctx context.Context) error {
	e.ahead.forget()
	owner := e.lease.id()
	err := e.underLease(ctx, func(c *Change) error {
		if err := c.voidHoldsOf(owner); err != nil {
			return err
		}
		owned, err := c.tx.RunsOwnedBy(owner)
		if err != nil {
			return err
		}
		owned = slices.DeleteFunc(owned, func(run *store.Run) bool { return e.active.has(run.ID) })
		if e.lease.wasLost(owner) {
			return store.ErrLeaseLost // the runs that are not in hand may have been abandoned midway
		}
		runs, err := c.lockWithTriggers(owned)
		if err != nil {
			return err
		}
		runs = slices.DeleteFunc(runs, func(run *store.Run) bool { return run.Owner != owner })
		for _, run := range runs {
			run.Status = ledger.Waiting
			run.Owner = 0
			run.WakeAt = c.now
			if run.StartedAt == 0 {
				run.Status = ledger.Queued
			}
		}
		return c.storeProgress(runs, nil)
	})
	e.loop.doubt = err != nil
	return err
}

func (c *Change) lockWithTriggers(runs []*store.Run) ([]*store.Run, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	if err := c.tx.LockTriggersUnread(triggerIDs(runs)); err != nil {
		return nil, err
	}
	return c.tx.LockRuns(store.RunIDs(runs))
}

// recoverOrphans deals with all that servers which are gone left behind.
func (e *Engine) recoverOrphans(ctx context.Context) error {
	for {
		reader := e.store.Read(ctx)
		// Orphans are read first: the holds of their servers are then sure to be among those voided.
		orphans, err := reader.Orphans(batchSize)
		if err != nil {
			return err
		}
		var silentSince ledger.Millis
		if e.store.Shared() {
			silentSince = e.now().Add(-unattendedAfter)
		}
		holds, err := reader.UnattendedHolds(silentSince)
		if err != nil || len(holds)+len(orphans) == 0 {
			return err
		}
		err = e.underLease(ctx, func(c *Change) error {
			if err := c.voidHolds(holds); err != nil {
				return err
			}
			return c.recoverRuns(orphans)
		})
		if err != nil || len(orphans) < batchSize {
			return err
		}
	}
}

// recoverRuns asks the runner what becomes of each run, without letting any step begin:
// it ends as interrupted, or waits to be picked up. So no leftover is ever in a trigger's way.
func (c *Change) recoverRuns(orphans []*store.Run) error {
	owners := make(map[int64]int64, len(orphans))
	for _, run := range orphans {
		owners[run.ID] = run.Owner
	}
	runs, err := c.lockWithTriggers(orphans)
	if err != nil {
		return err
	}
	// Another server may have got there first.
	runs = slices.DeleteFunc(runs, func(run *store.Run) bool { return run.Owner != owners[run.ID] })
	executions, err := c.loadExecutions(runs)
	if err != nil {
		return err
	}
	stopped := make(chan struct{})
	close(stopped)
	var records []*store.StepRecord
	for i, x := range executions {
		x.entry = runner.Recovered
		noted := notebook{}
		result := x.walk(x.job(stopped), noted)
		x.conclude(result, c.now)
		x.cancel(nil)
		if !x.run.Finished() {
			x.run.Status = ledger.Waiting
		}
		runs[i] = &x.run
		for _, record := range noted {
			records = append(records, encodeRecord(x.run.ID, record))
		}
	}
	return c.storeProgress(runs, records)
}

// A notebook is the journal of a run in which no step can begin.
type notebook map[int]runner.Record

func (n notebook) Note(record runner.Record) { n[record.Seq] = record }

func (notebook) Sync(context.Context) error { return nil }
