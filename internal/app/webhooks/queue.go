package webhooks

import (
	"context"
	"errors"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/store"
)

// Queued counts the runs of one of a flow's triggers that have yet to start, as the limit of its queue does.
func (s *Service) Queued(ctx context.Context, who auth.Actor, f authoring.Flow, id string) (int, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return 0, err
	}
	r := s.store.Read(ctx)
	t, err := r.Trigger(f.ID, id)
	if errors.Is(err, store.ErrNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return r.CountQueued(t.OwnLane())
}
