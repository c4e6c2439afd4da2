package engine

import (
	"fmt"
	"slices"

	"belfry/internal/store"
)

// unsaved is what a Change has decided and not yet written.
type unsaved struct {
	rows     []*newRow
	replaced []*store.Run
	// replacedUnlessBegun is those of decisions that have sparesBegun.
	replacedUnlessBegun []*store.Run
	openedLanes         []int64
	updates             []*update
	setAside            []*store.Trigger
}

func (u *unsaved) add(d decision, lane int64) {
	u.rows = append(u.rows, d.rows...)
	if d.sparesBegun {
		u.replacedUnlessBegun = append(u.replacedUnlessBegun, d.replaced...)
	} else {
		u.replaced = append(u.replaced, d.replaced...)
	}
	if d.opensLane {
		u.openedLanes = append(u.openedLanes, lane)
	}
}

// keep accepts an update for the next save. It ignores nil.
func (c *Change) keep(u *update) {
	if u != nil {
		c.unsaved.updates = append(c.unsaved.updates, u)
		c.unsaved.add(u.decision, u.trigger.OwnLane())
	}
}

// save writes all that is unsaved, with a few statements however much there is. It returns the runs that it added.
// No row reaches the ledger in any other way.
func (c *Change) save() ([]*store.Run, error) {
	pending := c.unsaved
	c.unsaved = unsaved{}
	if err := c.numberRows(pending.rows); err != nil {
		return nil, err
	}
	joined, err := c.growStretches(pending.updates)
	if err != nil {
		return nil, err
	}
	if err := c.lineUpNew(pending.rows); err != nil {
		return nil, err
	}
	runs, records, err := c.addRows(pending.rows)
	if err != nil {
		return nil, err
	}
	if err := c.saveTriggers(pending.updates); err != nil {
		return nil, err
	}
	if err := c.noteAwaited(pending.updates, runs); err != nil {
		return nil, err
	}
	if err := c.tx.SetTriggersAside(pending.setAside); err != nil {
		return nil, err
	}
	if err := c.tx.OpenLanes(pending.openedLanes, c.now); err != nil {
		return nil, err
	}
	if len(pending.openedLanes) > 0 {
		c.wakesEngines = true
	}
	records = append(joined, records...)
	if err := c.handOff(records); err != nil {
		return nil, err
	}
	if err := c.observe(records); err != nil {
		return nil, err
	}
	return runs, c.cancelReplaced(pending)
}

func (c *Change) cancelReplaced(pending unsaved) error {
	const reason = "Replaced by a newer run"
	if err := c.cancelByID(store.RunIDs(pending.replaced), reason); err != nil || len(pending.replacedUnlessBegun) == 0 {
		return err
	}
	runs, err := c.tx.LockRuns(store.RunIDs(pending.replacedUnlessBegun))
	if err != nil {
		return err
	}
	return c.cancel(slices.DeleteFunc(runs, (*store.Run).HasBegun), reason)
}

// numberRows gives an ID to each row that has none, and so lets each name the run in its way.
func (c *Change) numberRows(rows []*newRow) error {
	unnumbered := slices.DeleteFunc(slices.Clone(rows), func(row *newRow) bool { return row.ID != 0 })
	ids, err := c.tx.NewRunIDs(len(unnumbered))
	if err != nil {
		return err
	}
	for i, row := range unnumbered {
		row.ID = ids[i]
	}
	for _, row := range rows {
		if row.inWay != nil {
			row.RelatedID = row.inWay.ID
			row.Reason = fmt.Sprintf("Skipped for overlap: run %d was still going", row.inWay.ID)
		}
	}
	return nil
}

// growStretches adds each trigger's first new row to its last stretch where the reason is the same,
// and notes the stretch that the trigger now ends in. It returns the parts that joined.
func (c *Change) growStretches(updates []*update) (joined []*store.Run, err error) {
	stretches, err := c.lockStretches(updates)
	if err != nil {
		return nil, err
	}
	var grown []*store.Run
	for _, u := range updates {
		if len(u.rows) == 0 {
			continue
		}
		first := u.rows[0]
		stretch := stretches[u.trigger.StretchID]
		if stretch != nil && first.continues(stretch) {
			stretch.Join(&first.Run)
			first.ID = stretch.ID
			first.joined = true
			grown = append(grown, stretch)
			joined = append(joined, &first.Run)
		}
		last := u.rows[len(u.rows)-1]
		if !last.Ran() && !last.request.Displaced {
			u.trigger.StretchID = last.ID
			u.trigger.StretchEnd = last.LastPlannedAt
		}
	}
	return joined, c.tx.SaveStretches(grown)
}

// lockStretches returns, by ID, the stretches that the updates may lengthen.
func (c *Change) lockStretches(updates []*update) (map[int64]*store.Run, error) {
	var ids []int64
	for _, u := range updates {
		if u.followsStretch && len(u.rows) > 0 && !u.rows[0].Ran() {
			ids = append(ids, u.trigger.StretchID)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := c.tx.LockRuns(ids)
	stretches := make(map[int64]*store.Run, len(found))
	for _, stretch := range found {
		stretches[stretch.ID] = stretch
	}
	return stretches, err
}

func (r *newRow) continues(stretch *store.Run) bool {
	sameReason := r.Cause == stretch.Cause && r.RelatedID == stretch.RelatedID && !isOtherPause(stretch, r.Reason)
	return sameReason && r.VersionID == stretch.VersionID && !r.request.Displaced && stretch.CanGrow()
}

// addRows stores the rows that joined no stretch. It returns the runs among them, and the records of what did not run.
func (c *Change) addRows(rows []*newRow) (runs, records []*store.Run, err error) {
	toAdd := make([]*store.Run, 0, len(rows))
	for _, row := range rows {
		if !row.joined {
			toAdd = append(toAdd, &row.Run)
		}
	}
	added, err := c.tx.AddRuns(toAdd)
	for _, row := range added {
		if row.Ran() {
			runs = append(runs, row)
		} else {
			records = append(records, row)
		}
		if row.WakeAt > 0 {
			c.wakesEngines = true
		}
	}
	return runs, records, err
}

func (c *Change) saveTriggers(updates []*update) error {
	var advanced, rewritten []*store.Trigger
	for _, u := range updates {
		*u.stored = u.trigger
		c.lanes[u.trigger.OwnLane()] = u.lane
		if u.rewritten {
			rewritten = append(rewritten, u.stored)
		} else {
			advanced = append(advanced, u.stored)
		}
	}
	if err := c.tx.AdvanceTriggers(advanced); err != nil {
		return err
	}
	return c.tx.SaveTriggers(rewritten)
}

// saveAndWake is save for a change that may bring some trigger's time forward.
func (c *Change) saveAndWake() error {
	c.wakesEngines = true
	_, err := c.save()
	return err
}
