package engine

import (
	"cmp"
	"context"
	"maps"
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
	if e.active.size() == 0 {
		e.marker.Load().clear()
	}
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
		if e.loop.untidy {
			if err := e.tidy(ctx); err != nil {
				return err
			}
			e.loop.untidy = false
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
	left := leftovers{}
	for others := 0; ; others = batchSize {
		reader := e.store.Read(ctx)
		// Orphans are read first: the holds of their servers are then sure to be among those voided.
		orphans, err := reader.Orphans(e.lease.id(), batchSize)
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
		e.loop.untidy = true
		found := len(orphans)
		orphans, err = asManyAsFit(reader, orphans)
		if err != nil {
			return err
		}
		if err := left.read(reader, e.config.MarksDir, orphans); err != nil {
			return err
		}
		err = e.underLease(ctx, func(c *Change) error {
			if err := c.voidHolds(holds); err != nil {
				return err
			}
			return c.recoverRuns(orphans, left, others+found-len(orphans))
		})
		if err != nil || len(orphans) == found && found < batchSize {
			return err
		}
	}
}

// recoverRuns asks the runner what becomes of each run, without letting any step begin:
// it ends as interrupted, or waits to be picked up. So no leftover is ever in a trigger's way.
// others is above 0 if there are more orphans than these.
func (c *Change) recoverRuns(orphans []*store.Run, left leftovers, others int) error {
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
	var records []*store.StepRecord
	var inFlight []*execution
	for i, x := range executions {
		untouched := left[x.run.Owner].marked[x.run.ID].untouched()
		wasQueued := x.run.QueuedAt > 0
		if err := x.loadLargeRecords(&c.tx.Reader); err != nil {
			return err
		}
		changed := x.recover(left[x.run.Owner], c.now)
		x.detached = slices.ContainsFunc(x.records, func(record runner.Record) bool { return record.Detached() })
		onlyWatching := wasQueued || x.detached
		x.records = nil
		x.run.Input = ""
		switch {
		case untouched:
		case onlyWatching && !x.progressed:
			excuse(&x.run)
		default:
			inFlight = append(inFlight, x)
		}
		runs[i] = &x.run
		for _, record := range changed {
			records = append(records, encodeRecord(x.run.ID, record))
		}
	}
	countCrash(inFlight, others, c.now)
	return c.storeProgress(runs, records)
}

// recover brings a run to where its server left it, and returns the records that differ from its rows.
func (x *execution) recover(left leftover, now ledger.Millis) notebook {
	run := &x.run
	changed := notebook{}
	x.overlay(left.bundled[run.ID], changed)
	marked := left.marked[run.ID]
	certain := marked != nil && marked.claimed && marked.recordsAtClaim <= len(x.records)
	if !certain {
		x.entry = runner.Recovered
		x.fault = cmp.Or(x.fault, left.damage)
	} else if len(marked.records) > 0 {
		x.overlay(marked, changed)
		x.entry = runner.Orderly
	}
	stopped := make(chan struct{})
	close(stopped)
	job := x.job(stopped)
	job.AfterCrash = true
	if certain {
		job.Unbegun = marked.unbegun()
	}

	noted := notebook{}
	result := x.walk(job, noted)
	maps.Copy(changed, noted)
	x.progressed = len(noted) > 0
	began, ended := spanOf(x.records, noted)
	run.StartedAt = cmp.Or(run.StartedAt, began)
	x.unbegun = certain && began == 0 && result.Status == runner.Waiting
	x.conclude(result, now)
	x.cancel(nil)
	switch {
	case run.Finished() && len(noted) == 0 && ended > 0:
		run.FinishedAt = ended // it had ended by itself
	case !run.Finished() && !certain:
		run.Status = ledger.Waiting
	}
	return changed
}

// spanOf returns when a run's first attempt began and its last ended, or 0. It goes by the records as recovery has left them.
func spanOf(records []runner.Record, noted notebook) (began, ended ledger.Millis) {
	for _, record := range records {
		if later, found := noted[record.Seq]; found {
			record = later
		}
		yetToBegin := record.Status == runner.Waiting && record.WakeAt.IsZero()
		if began == 0 && !yetToBegin {
			began = ledger.At(record.StartedAt)
		}
		if !record.FinishedAt.IsZero() {
			ended = max(ended, ledger.At(record.FinishedAt))
		}
	}
	return began, ended
}

// A notebook is the journal of a run in which no step can begin.
type notebook map[int]runner.Record

func (n notebook) Note(record runner.Record) { n[record.Seq] = record }

func (notebook) Sync(context.Context) error { return nil }
