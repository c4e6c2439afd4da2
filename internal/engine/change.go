package engine

import (
	"context"
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// A Change is the only way to alter schedules and runs. It lasts for one transaction,
// and each of its exported methods leaves the database whole.
type Change struct {
	tx     *store.EngineTx
	engine *Engine
	now    ledger.Millis
	// fillsCatalog is not set for a person's change, which may read a version that it then rolls back.
	fillsCatalog bool

	// What has been read. lanes holds unfinished runs, by LaneID.
	globalPauses pauses
	freezes      ledger.Freezes
	versions     map[int64]*version
	calendars    trigger.Calendars
	lanes        map[int64][]*store.Run
	outage       outage
	// live is from liveVersions, and unfollowed has flows that are known to have no follower.
	live       map[int64]int64
	unfollowed map[int64]bool

	unsaved unsaved
	overdue []Overdue
	// wakesEngines says that some engine has something new to do.
	wakesEngines bool
}

// Change runs change in a transaction, and then wakes the engines that it concerns.
// The Tx is that same transaction, for all that is not the engine's. Like store.Write, it may run change more than once.
func (e *Engine) Change(ctx context.Context, change func(*store.Tx, *Change) error) error {
	return e.transact(ctx, (*store.EngineTx).ShareSchedules, func(c *Change) error { return change(c.tx.Tx, c) })
}

// ChangeAll is Change for something that concerns every trigger: nothing fires or is published meanwhile.
func (e *Engine) ChangeAll(ctx context.Context, change func(*store.Tx, *Change) error) error {
	return e.transact(ctx, (*store.EngineTx).LockSchedules, func(c *Change) error { return change(c.tx.Tx, c) })
}

// underLease is Change for the engine's own writes, which only a server that has its lease may make.
func (e *Engine) underLease(ctx context.Context, change func(*Change) error) error {
	return e.underLeaseOf(ctx, e.lease.id(), change)
}

func (e *Engine) underLeaseOf(ctx context.Context, owner int64, change func(*Change) error) error {
	checkLease := func(tx *store.EngineTx) error { return tx.CheckLease(owner) }
	return e.transact(ctx, checkLease, func(c *Change) error {
		c.fillsCatalog = true
		return change(c)
	})
}

func (e *Engine) transact(ctx context.Context, begin func(*store.EngineTx) error, change func(*Change) error) error {
	var c *Change
	err := e.write(ctx, func(tx *store.EngineTx) error {
		if err := begin(tx); err != nil {
			return err
		}
		c = &Change{tx: tx, engine: e, now: e.now(), versions: map[int64]*version{}, calendars: e.Calendars(&tx.Reader)}
		if err := change(c); err != nil {
			return err
		}
		if !c.wakesEngines {
			return nil
		}
		return tx.Announce()
	})
	if err == nil && c.wakesEngines {
		e.wake()
	}
	return err
}

// Now is the instant at which the change takes effect.
func (c *Change) Now() ledger.Millis { return c.now }

// open readies triggers that have just been locked for being changed: what was written ahead for them is taken back.
func (c *Change) open(triggers []*store.Trigger, lockErr error) ([]*store.Trigger, error) {
	if lockErr != nil {
		return nil, lockErr
	}
	return c.openWith(triggers, c.load)
}

func (c *Change) openWith(triggers []*store.Trigger, load func([]*store.Trigger) error) ([]*store.Trigger, error) {
	if err := c.tx.TakeBack(triggers); err != nil {
		return nil, err
	}
	if err := load(triggers); err != nil {
		return nil, err
	}
	// The locks may have taken a while, and others may have fired meanwhile.
	c.now = c.engine.now()
	return triggers, nil
}

// load reads, for all the triggers at once, what deciding about them needs.
func (c *Change) load(triggers []*store.Trigger) error {
	if err := c.loadWithoutLanes(triggers); err != nil || len(triggers) == 0 {
		return err
	}
	lanes := make([]int64, len(triggers))
	for i, t := range triggers {
		lanes[i] = t.OwnLane()
	}
	ended, err := c.loadLanes(lanes)
	for _, run := range ended {
		if movesLastSuccess(run) {
			t := triggers[slices.Index(lanes, run.LaneID)]
			t.LastSuccessAt = max(t.LastSuccessAt, run.PlannedAt)
		}
	}
	return err
}

func (c *Change) loadWithoutLanes(triggers []*store.Trigger) (err error) {
	c.lanes = make(map[int64][]*store.Run, len(triggers))
	if err := c.loadFreezes(triggers); err != nil {
		return err
	}
	c.globalPauses, err = c.tx.GlobalPauses()
	if err != nil {
		return err
	}
	return c.loadVersionsOf(triggers)
}

// loadLanes leaves out, and returns, the runs whose results are only waiting for the committer. They are in nobody's way.
func (c *Change) loadLanes(lanes []int64) (ended []*store.Run, err error) {
	unfinished, err := c.tx.RunsInLanes(lanes)
	if err != nil {
		return nil, err
	}
	for _, lane := range lanes {
		c.lanes[lane] = nil
	}
	for _, run := range unfinished {
		if result := c.engine.unstoredResult(run.ID); result != nil {
			ended = append(ended, result)
		} else {
			c.lanes[run.LaneID] = append(c.lanes[run.LaneID], run)
		}
	}
	return ended, c.loadOutage()
}

func movesLastSuccess(run *store.Run) bool {
	return run.Status == ledger.Succeeded && !run.ByHand()
}
