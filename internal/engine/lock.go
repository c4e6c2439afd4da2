package engine

import (
	"cmp"
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A run that needs a lock waits in that lock's line, which is a queue like any other. It becomes a holder in the
// transaction that claims it (lock_line.go), and is one until it ends. This file keeps each run in the right line.

// A lock is one that a version names. The zero value is none.
type lock struct {
	name string
	most int64
}

// firstQueue is where a new run of the version waits.
func (v *version) firstQueue() string {
	if v.lock.name != "" {
		return store.LockLine(v.lock.name)
	}
	return v.queue
}

// lockOf prefers the live version's lock, so that a rerun of an older version cannot get round it.
// Only a draft puts its own first.
func lockOf(v *version, live store.FlowLock) lock {
	if live.Name == "" || v.number == 0 && v.lock.name != "" {
		return v.lock
	}
	return lock{name: live.Name, most: live.Most}
}

func (l lock) heldBy(run *store.Run) *store.LockHolder {
	return &store.LockHolder{RunID: run.ID, FlowID: run.FlowID, Name: l.name, Most: l.most}
}

// locksOf returns the lock that each of some stored runs needs, in the same order. It loads their versions.
func (c *Change) locksOf(runs []*store.Run) ([]lock, error) {
	flowIDs := make([]int64, len(runs))
	versionIDs := make([]int64, len(runs))
	for i, run := range runs {
		flowIDs[i] = run.FlowID
		versionIDs[i] = run.VersionID
	}
	if err := c.loadVersions(versionIDs); err != nil {
		return nil, err
	}
	live, err := c.tx.FlowLocks(flowIDs...)
	locks := make([]lock, len(runs))
	for i, run := range runs {
		locks[i] = lockOf(c.versions[run.VersionID], live[run.FlowID])
	}
	return locks, err
}

// lineUpNew is lockOf for new rows. Only those that may not be of the live version need a look at the database.
func (c *Change) lineUpNew(rows []*newRow) error {
	var unsure []*newRow
	var flowIDs []int64
	for _, row := range rows {
		mayBeOlder := row.Version > 0 && row.Source == ledger.Manual && row.VersionID != c.live[row.FlowID]
		if mayBeOlder || row.Version == 0 && !row.NeedsLock() {
			unsure = append(unsure, row)
			flowIDs = append(flowIDs, row.FlowID)
		}
	}
	if len(unsure) == 0 {
		return nil
	}
	live, err := c.tx.FlowLocks(slices.Compact(flowIDs)...)
	for _, row := range unsure {
		if lock, named := live[row.FlowID]; named {
			row.Queue = store.LockLine(lock.Name)
		}
	}
	return err
}

// lineUp moves locked runs that hold no lock to the queue in which they belong now.
func (c *Change) lineUp(runs []*store.Run) error {
	if len(runs) == 0 {
		return nil
	}
	locks, err := c.locksOf(runs)
	if err != nil {
		return err
	}
	var moved []*store.Run
	for i, run := range runs {
		queue := run.Queue
		if locks[i].name != "" {
			queue = store.LockLine(locks[i].name)
		} else if run.NeedsLock() {
			queue = c.queueAfterLine(run)
		}
		if queue == run.Queue {
			continue
		}
		run.Queue = queue
		if run.QueuedAt > 0 {
			run.QueuedFor = ""
			run.QueuedAt = 0
		}
		moved = append(moved, run)
		c.wakesEngines = true
	}
	return c.tx.SaveQueues(moved)
}

// lineUpAgain is for a run that is resumed, and so must wait for its lock like a new one.
func (c *Change) lineUpAgain(run *store.Run) error {
	if _, err := c.tx.RemoveLockHolders([]int64{run.ID}); err != nil {
		return err
	}
	wasSuspect := isSuspect(run)
	err := c.lineUp([]*store.Run{run})
	if wasSuspect && run.NeedsLock() {
		run.Crashes = suspectAfter
	}
	return err
}

// giveLocksBack is for runs whose progress is being saved. One that is put down before it began may be kept back
// by a pause, so it returns to its line, at the place that it had.
func (c *Change) giveLocksBack(runs []*store.Run) error {
	var unbegun []int64
	for _, run := range runs {
		if run.Owner == 0 && run.Status == ledger.Queued {
			unbegun = append(unbegun, run.ID)
		}
	}
	if len(unbegun) == 0 {
		return nil
	}
	held, err := c.tx.RemoveLockHolders(unbegun)
	if err != nil {
		return err
	}
	returning := store.Keep(runs, held)
	for _, run := range returning {
		run.WakeAt = min(run.WakeAt, cmp.Or(run.DueAt, run.WakeAt))
	}
	return c.lineUp(returning)
}

// publishLock makes a lock the flow's. It applies at once: runs that have yet to begin wait for it,
// and those that have begun hold it, beside any that they held.
func (c *Change) publishLock(flowID int64, published lock) error {
	stored, err := c.tx.FlowLocks(flowID)
	if err != nil || published == (lock{name: stored[flowID].Name, most: stored[flowID].Most}) {
		return err
	}
	if err := c.tx.SetFlowLock(store.FlowLock{FlowID: flowID, Name: published.name, Most: published.most}); err != nil {
		return err
	}
	runs, err := c.tx.LockUnfinishedRuns(flowID)
	if err != nil || len(runs) == 0 {
		return err
	}
	locks, err := c.locksOf(runs)
	if err != nil {
		return err
	}
	var waiting []*store.Run
	var holders []*store.LockHolder
	for i, run := range runs {
		switch {
		case run.Source == ledger.Monitor: // its job runs elsewhere
		case run.NeedsLock() || run.Owner == 0 && run.Status == ledger.Queued:
			waiting = append(waiting, run)
		case locks[i].name != "":
			holders = append(holders, locks[i].heldBy(run))
		}
	}
	if err := c.tx.AddLockHolders(holders); err != nil {
		return err
	}
	return c.lineUp(waiting)
}
