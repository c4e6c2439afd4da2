package history

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A BackfillProgress says how far a backfill has come.
type BackfillProgress struct {
	// First is its earliest run, whose ID is the backfill's, and Last its latest planned time.
	First       Row
	Last        ledger.Millis
	Counts      map[ledger.Status]int64
	Total, Done int64
}

// BackfillProgress returns the progress of one of a flow's backfills.
func (s *Service) BackfillProgress(ctx context.Context, who auth.Actor, f authoring.Flow, id int64) (*BackfillProgress, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	first, err := r.Run(id, s.Instant())
	if err == nil && (first.FlowID != f.ID || first.Source != ledger.Backfill || first.RelatedID != id) {
		err = refusal.ErrNotFound
	}
	if err != nil {
		return nil, refusal.IfMissing(err, "backfill %d of this flow", id)
	}
	groups, err := r.BackfillProgress(first)
	progress := &BackfillProgress{First: rowOf(first, store.Fate{}), Counts: map[ledger.Status]int64{}}
	for _, group := range groups {
		progress.Counts[group.Status] = group.Count
		progress.Last = max(progress.Last, group.LastPlannedAt)
		progress.Total += group.Count
		if !group.Status.Unfinished() {
			progress.Done += group.Count
		}
	}
	return progress, err
}

// BackfillsUnderWay returns the IDs of a flow's backfills that have not ended.
func (s *Service) BackfillsUnderWay(ctx context.Context, who auth.Actor, f authoring.Flow) ([]int64, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	var triggers []*store.Trigger
	for _, trigger := range f.Triggers {
		triggers = append(triggers, &store.Trigger{ID: trigger.ID})
	}
	return s.store.Read(ctx).BackfillsUnderWay(triggers)
}
