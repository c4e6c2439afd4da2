package upkeep

import (
	"context"

	"belfry/internal/store"
)

// RollUp rolls up all waiting outcomes now, giving way to nothing.
func RollUp(ctx context.Context, s *store.Store) error { return rollUp(ctx, &pacer{store: s}) }

// Sweep deletes all that is past keeping now, giving way to nothing.
func Sweep(ctx context.Context, s *store.Store) error { return sweep(ctx, &pacer{store: s}) }
