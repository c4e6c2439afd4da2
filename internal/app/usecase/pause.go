package usecase

import (
	"context"

	"belfry/internal/store"
)

func InForce(pause store.Pause, now store.Millis) store.Pause {
	if pause.InForce(now) {
		return pause
	}
	return store.Pause{}
}

// GlobalPause returns the pause of everything that is in force, or the zero Pause.
func (b Base) GlobalPause(ctx context.Context) (store.Pause, error) {
	pauses, err := b.store.Read(ctx).GlobalPauses()
	if err != nil || len(pauses) == 0 {
		return store.Pause{}, err
	}
	return InForce(pauses[len(pauses)-1], b.Instant()), nil
}
