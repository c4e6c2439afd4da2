package engine

import (
	"context"
	"time"

	"belfry/internal/store"
)

const (
	commitSize = 1000
	// linger lets a quick run's start and end share one commit.
	linger = 10 * time.Millisecond
	// longestDeferral is how long results give way to a burst that is still starting. If the server dies
	// meanwhile, those runs count as interrupted although they ended.
	longestDeferral = 3 * time.Second
)

// keepCommitting is the group commit: everything that runs have done reaches the database through it.
func (e *Engine) keepCommitting(ctx context.Context) {
	for {
		urgent, waited := e.journal.backlog()
		starting := e.releasing.Load() || e.pool.backedUp()
		ripe := waited >= linger && (!starting || waited >= longestDeferral)
		wait := linger
		switch {
		case urgent || ripe:
			e.commitUntilStored(ctx, e.journal.take(commitSize, ripe || !starting))
			wait = 0
		case waited < 0:
			wait = time.Hour
		}
		if !sleep(ctx, wait, e.journal.kicked) {
			return
		}
	}
}

// commitUntilStored keeps results in memory for as long as the database refuses them.
func (e *Engine) commitUntilStored(ctx context.Context, updates []*update) {
	for pause := backoff(0); ; pause = backoff(pause) {
		err := e.commit(ctx, &updates)
		e.report(committing, err)
		if err == nil || !sleep(ctx, pause, nil) {
			return
		}
	}
}

// commit is safe to repeat after an error that hid a success: a run that was stored as ended is no longer owned.
func (e *Engine) commit(ctx context.Context, pending *[]*update) error {
	updates := e.journal.withoutAbandoned(*pending)
	if *pending = updates; len(updates) == 0 {
		return nil
	}
	records := make([][]*store.StepRecord, len(updates))
	for i, u := range updates {
		for _, record := range u.records {
			records[i] = append(records[i], encodeRecord(u.run.ID, record))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	if err := e.work(ctx, func(c *Change) error { return c.storeUpdates(updates, records) }); err != nil {
		return err
	}
	freed := false
	for _, u := range updates {
		var err error
		if u.lost {
			err = errAbandoned
			e.journal.abandon(u.of)
		}
		for _, stored := range u.syncs {
			stored <- err
		}
		if u.done || u.lost {
			freed = true
			u.of.cancel(nil)
			e.active.remove(u.of)
		}
	}
	if freed {
		e.wake() // there may be room now, or a run to pick up later
	}
	return nil
}

func (c *Change) storeUpdates(updates []*update, records [][]*store.StepRecord) error {
	runs := make([]*store.Run, len(updates))
	for i, u := range updates {
		run := u.run
		runs[i] = &run
	}
	if err := c.tx.ExcludeDeciding(triggerIDs(runs)); err != nil {
		return err
	}
	owned, err := c.tx.LockOwnedRuns(c.engine.lease.id.Load(), store.RunIDs(runs))
	if err != nil {
		return err
	}
	cancels := make(map[int64]string, len(owned))
	for _, run := range owned {
		cancels[run.ID] = run.Cancel
	}
	var kept []*store.Run
	var keptRecords []*store.StepRecord
	for i, run := range runs {
		reason, own := cancels[run.ID]
		if updates[i].lost = !own; own {
			if !run.Finished() {
				run.Cancel = reason
			}
			kept, keptRecords = append(kept, run), append(keptRecords, records[i]...)
		}
	}
	return c.storeProgress(kept, keptRecords)
}

// storeProgress saves locked runs with their new records. One that is put down with a cancellation pending ends here.
func (c *Change) storeProgress(runs []*store.Run, records []*store.StepRecord) error {
	var canceled, ended []*store.Run
	for _, run := range runs {
		switch {
		case run.Finished():
			ended = append(ended, run)
		case run.Owner == 0 && run.Cancel != "":
			canceled, ended = append(canceled, run), append(ended, run)
		case run.Owner == 0:
			c.stirred = true
		}
	}
	return each(
		func() error { return c.tx.SaveStepRecords(records) },
		func() error { return c.closeCanceled(canceled) },
		func() error { return c.tx.SaveRuns(runs) },
		func() error { return c.ended(ended) },
	)
}
