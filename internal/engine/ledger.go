package engine

import (
	"errors"
	"fmt"
	"slices"

	"belfry/internal/store"
)

// unsaved is what a Change has decided and not yet written.
type unsaved struct {
	settlements []*settlement
	setAside    []*store.Trigger
}

// keep accepts a settlement for the next save. It ignores nil.
func (c *Change) keep(s *settlement) {
	if s != nil {
		c.settlements = append(c.settlements, s)
	}
}

// save writes the kept settlements, with a few statements however many there are.
// It returns the runs that it added.
func (c *Change) save() ([]*store.Run, error) {
	settlements, setAside := c.settlements, c.setAside
	c.unsaved = unsaved{}
	rows, err := c.numberRows(settlements)
	if err != nil {
		return nil, err
	}
	rows, ended, err := c.joinOpenRows(settlements, rows)
	if err != nil {
		return nil, err
	}
	if rows, err = c.tx.AddRuns(rows); err != nil {
		return nil, err
	}
	var runs, replaced []*store.Run
	for _, row := range rows {
		if row.Ran() {
			runs = append(runs, row)
			c.stirred = c.stirred || row.WakeAt > 0
		} else {
			ended = append(ended, row)
		}
	}
	var advanced, rewritten []*store.Trigger
	var freed []int64
	for _, s := range settlements {
		if s.freesLane {
			freed, c.stirred = append(freed, s.row.ID), true
		}
		*s.row, c.lanes[s.row.ID], replaced = s.trigger, s.lane, append(replaced, s.replaced...)
		if s.rewritten {
			rewritten = append(rewritten, s.row)
		} else {
			advanced = append(advanced, s.row)
		}
	}
	err = each(
		func() error { return c.tx.AdvanceTriggers(advanced) },
		func() error { return c.tx.SaveTriggers(rewritten) },
		func() error { return c.tx.SetTriggersAside(setAside) },
		func() error { return c.tx.UnblockAll(freed, c.now) },
		func() error { return c.observe(ended) },
		func() error { return c.cancelByID(store.RunIDs(replaced), "Replaced by a newer run") },
	)
	return runs, err
}

// numberRows gives the entries their IDs, and so lets each name the run in its way.
func (c *Change) numberRows(settlements []*settlement) ([]*store.Run, error) {
	var rows []*store.Run
	for _, s := range settlements {
		for _, e := range s.entries {
			rows = append(rows, &e.Run)
		}
	}
	ids, err := c.tx.NewRunIDs(len(rows))
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		row.ID = ids[i]
	}
	for _, s := range settlements {
		for _, e := range s.entries {
			if e.inWay != nil {
				e.RelatedID, e.Reason = e.inWay.ID, fmt.Sprintf("Skipped for overlap: run %d was still going", e.inWay.ID)
			}
		}
	}
	return rows, nil
}

// joinOpenRows adds each trigger's first entry to its open row where the reason is the same, and
// leaves the last entry open in turn. It returns the rows still to add, and the parts that joined.
func (c *Change) joinOpenRows(settlements []*settlement, rows []*store.Run) (rest, joined []*store.Run, err error) {
	var ids []int64
	for _, s := range settlements {
		if s.joinsOpen && len(s.entries) > 0 && !s.entries[0].Ran() {
			ids = append(ids, s.trigger.OpenID)
		}
	}
	open := map[int64]*store.Run{}
	if len(ids) > 0 {
		found, err := c.tx.LockRuns(ids)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range found {
			open[row.ID] = row
		}
	}
	var grown []*store.Run
	for _, s := range settlements {
		if len(s.entries) == 0 {
			continue
		}
		first, last := s.entries[0], s.entries[len(s.entries)-1]
		if row := open[s.trigger.OpenID]; row != nil && continues(row, first) {
			row.Join(&first.Run)
			first.ID = row.ID
			grown, joined = append(grown, row), append(joined, &first.Run)
		}
		if !last.Ran() && !last.displaced {
			s.trigger.OpenID, s.trigger.OpenThrough = last.ID, last.LastPlannedAt
		}
	}
	rest = slices.DeleteFunc(rows, func(row *store.Run) bool { return open[row.ID] != nil })
	return rest, joined, c.tx.SaveSpans(grown)
}

func continues(row *store.Run, e *entry) bool {
	return row.Cause == e.Cause && row.RelatedID == e.RelatedID && row.VersionID == e.VersionID &&
		!e.displaced && !isOtherPause(row, e.Reason) && row.CanGrow()
}

// ended does what follows from runs reaching their outcome, once they are saved so.
// Their triggers must be locked.
func (c *Change) ended(runs []*store.Run) error {
	if len(runs) == 0 {
		return nil
	}
	var lanes []int64
	var successes []*store.Run
	for _, run := range runs {
		lanes = append(lanes, run.Lane)
		if movesLastSuccess(run) {
			successes = append(successes, run)
		}
	}
	if err := c.tx.NoteSuccesses(successes); err != nil {
		return err
	}
	if err := c.makeGood(runs); err != nil {
		return err
	}
	released, err := c.tx.Unblock(lanes, c.now)
	if err != nil {
		return err
	}
	c.stirred = c.stirred || released
	return c.observe(runs)
}

func (c *Change) observe(rows []*store.Run) error {
	if len(rows) == 0 {
		return nil
	}
	for _, observer := range c.engine.config.Observers {
		if err := c.show(observer, rows); err != nil {
			return err
		}
	}
	return nil
}

// show narrows a damaged row of the observer's own down to the runs that it concerns, which go unobserved.
func (c *Change) show(observer Observer, rows []*store.Run) error {
	err := observer.Observe(c.tx.Tx, rows)
	if !errors.Is(err, store.ErrDamaged) {
		return err
	}
	if len(rows) == 1 {
		c.engine.log.Error("a run was stored without its alerts or figures", "run", rows[0].ID, "error", err)
		return nil
	}
	half := len(rows) / 2
	return each(func() error { return c.show(observer, rows[:half]) }, func() error { return c.show(observer, rows[half:]) })
}

// each runs steps until one fails.
func each(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func triggerIDs(runs []*store.Run) []int64 {
	ids := make([]int64, len(runs))
	for i, run := range runs {
		ids[i] = run.TriggerID
	}
	return ids
}
