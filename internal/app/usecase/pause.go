package usecase

import (
	"context"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// InForce returns the pause, or the zero Pause if it has ended.
func InForce(pause ledger.Pause, now ledger.Millis) ledger.Pause {
	if pause.InForce(now) {
		return pause
	}
	return ledger.Pause{}
}

// GlobalPause returns the pause of everything that is in force, or the zero Pause.
func (b Base) GlobalPause(ctx context.Context) (ledger.Pause, error) {
	return GlobalPauseIn(b.store.Read(ctx), b.Instant())
}

// GlobalPauseIn is GlobalPause within a transaction.
func GlobalPauseIn(r *store.Reader, now ledger.Millis) (ledger.Pause, error) {
	pauses, err := r.GlobalPauses()
	if err != nil || len(pauses) == 0 {
		return ledger.Pause{}, err
	}
	return InForce(pauses[len(pauses)-1], now), nil
}
