package engine

import (
	"context"
	"fmt"
	"slices"

	"belfry/internal/calendar"
	"belfry/internal/store"
)

// A Change is the only way to alter schedules and runs. It lasts for one transaction,
// and each of its exported methods leaves the database whole.
type Change struct {
	tx     *store.EngineTx
	engine *Engine
	now    store.Millis
	// caching is set for the loop alone: a person's change may read a version that it then rolls back.
	caching   bool
	pauses    []store.Pause
	versions  map[int64]*version
	calendars func(string) (*calendar.Calendar, bool)
	// lanes holds the unfinished runs of the locked triggers.
	lanes   map[int64][]*store.Run
	outage  outage
	overdue []Overdue
	// stirred says that some engine has something new to do.
	stirred bool
	unsaved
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

// work is Change for the engine's own writes, which need its lease.
func (e *Engine) work(ctx context.Context, change func(*Change) error) error {
	owner := e.lease.id.Load()
	return e.transact(ctx, func(tx *store.EngineTx) error { return tx.CheckLease(owner) }, func(c *Change) error {
		c.caching = true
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
		if err := change(c); err != nil || !c.stirred {
			return err
		}
		return tx.Announce()
	})
	if err == nil && c.stirred {
		e.wake()
	}
	return err
}

// Now is the instant at which the change takes effect.
func (c *Change) Now() store.Millis { return c.now }

// take readies freshly locked triggers for settling: what was written ahead for them is taken back.
func (c *Change) take(triggers []*store.Trigger, err error) ([]*store.Trigger, error) {
	if err == nil {
		err = c.tx.TakeBack(triggers)
	}
	if err == nil {
		err = c.load(triggers)
	}
	// The locks may have taken a while, and others may have fired meanwhile.
	c.now = c.engine.now()
	return triggers, err
}

// load reads, for all the triggers at once, what deciding about them needs.
func (c *Change) load(triggers []*store.Trigger) (err error) {
	c.lanes = make(map[int64][]*store.Run)
	if len(triggers) == 0 {
		return c.loadPauses()
	}
	var lanes, uncompiled []int64
	for _, t := range triggers {
		lanes = append(lanes, t.ID)
		if p, ok := c.engine.catalog.plans.Peek(t.ID); ok && p.version.id == t.VersionID {
			c.versions[t.VersionID] = p.version
		} else if t.VersionID != 0 {
			uncompiled = append(uncompiled, t.VersionID)
		}
	}
	unfinished, err := c.tx.Unfinished(lanes)
	if err != nil {
		return err
	}
	for _, run := range unfinished {
		// A run whose result is only waiting for the group commit is in nobody's way.
		ended := c.engine.active.ended(run.ID)
		if ended == nil {
			c.lanes[run.Lane] = append(c.lanes[run.Lane], run)
		} else if movesLastSuccess(ended) {
			t := triggers[slices.Index(lanes, run.Lane)]
			t.LastSuccessAt = max(t.LastSuccessAt, ended.PlannedAt)
		}
	}
	if err := c.loadVersions(uncompiled); err != nil {
		return err
	}
	return each(c.loadOutage, c.loadPauses)
}

func (c *Change) loadPauses() (err error) {
	c.pauses, err = c.tx.GlobalPauses()
	return err
}

func (c *Change) loadVersions(ids []int64) error {
	var missing []int64
	for _, id := range ids {
		if c.versions[id] != nil {
			continue
		}
		v, cached := c.engine.catalog.versions.Get(id)
		if !cached {
			v, missing = unreadableVersion(id, store.ErrNotFound), append(missing, id)
		}
		c.versions[id] = v
	}
	if len(missing) == 0 {
		return nil
	}
	rows, err := c.tx.VersionsByID(missing)
	if err != nil {
		return fmt.Errorf("reading versions: %w", err)
	}
	for _, row := range rows {
		v := readVersion(row)
		c.versions[row.ID] = v
		if c.caching && v.err == nil {
			c.engine.catalog.versions.Add(row.ID, v)
		}
	}
	return nil
}

func movesLastSuccess(run *store.Run) bool {
	return run.Status == store.Succeeded && run.Slot > 0
}
