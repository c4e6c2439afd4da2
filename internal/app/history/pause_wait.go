package history

import (
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// pauseWaits finds, by ID, those of the runs that a pause keeps from starting. The engine never looks at them, so not all their rows say it.
func pauseWaits(r *store.Reader, runs []*store.Run, now ledger.Millis) (map[int64]bool, error) {
	var queued []int64
	for _, run := range runs {
		if run.Status == ledger.Queued && run.DueAt <= now {
			queued = append(queued, run.ID)
		}
	}
	return r.HeldByPause(queued, now)
}

// pausedIf takes the place of any other cause, since the run would not start if that went.
func (r Row) pausedIf(held bool) Row {
	if held {
		r.Queued = true
		r.QueuedFor = ledger.ForResume
		r.QueuedBehind = 0
	}
	return r
}
