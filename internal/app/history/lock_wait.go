package history

import (
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A lockWait is why a run in a lock's line cannot start. It is read afresh, as holders come and go.
type lockWait struct {
	name   string
	holder int64
}

// lockWaits finds, by ID, those of the runs that are behind a holder of their lock.
func lockWaits(r *store.Reader, runs []*store.Run, now ledger.Millis) (map[int64]lockWait, error) {
	var inLine []*store.Run
	var names []string
	for _, run := range runs {
		name, isLine := store.ParseLockLine(run.Queue)
		if isLine && run.WakeAt > 0 && run.WakeAt <= now {
			inLine = append(inLine, run)
			names = append(names, name)
		}
	}
	holders, err := r.LockHolders(names)
	waits := map[int64]lockWait{}
	for i, run := range inLine {
		ahead := holders[names[i]]
		// Short of being full, a lock holds up a run with a lower limit. The engine has then said so.
		isHeldUp := ahead.Full() || len(ahead) > 0 && run.QueuedAt > 0
		if isHeldUp && ahead[0].RunID != run.ID {
			waits[run.ID] = lockWait{name: names[i], holder: ahead[0].RunID}
		}
	}
	return waits, err
}

func (r Row) behind(wait lockWait) Row {
	if wait.holder != 0 {
		r.Queued = true
		r.QueuedFor = "the lock " + wait.name
		r.QueuedBehind = wait.holder
	}
	return r
}

// addLockWait says whom the run is behind, and how many come first.
func (run *Run) addLockWait(r *store.Reader, row *store.Run, now ledger.Millis) error {
	waits, err := lockWaits(r, []*store.Run{row}, now)
	if err != nil || len(waits) == 0 {
		return err
	}
	run.Row = run.behind(waits[row.ID])
	run.AheadInLine, err = r.CountAheadInLine(row, now)
	return err
}
