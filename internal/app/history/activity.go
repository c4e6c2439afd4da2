package history

import (
	"cmp"
	"context"
	"errors"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// An Activity is the figures behind a chart. It counts every status, and Status is the one that was asked for.
type Activity struct {
	// From and To are the range that is counted. The grid's first and last bars may reach past it.
	From, To ledger.Millis
	Grid     ledger.Grid
	Bars     []ledger.Tally
	Total    ledger.Tally
	Status   ledger.Status
	// ByRun says that the filters pick out runs, so one that stands in for a planned time counts by itself.
	ByRun bool
}

// Span returns the part of the range that a bar counts.
func (a *Activity) Span(bar int) (from, to ledger.Millis) {
	start := a.Grid.From + ledger.Millis(bar)*a.Grid.Width
	return max(start, a.From), min(start+a.Grid.Width, a.To)
}

// Planned counts each planned time once, however often it was tried, and the other runs that people started.
func (a *Activity) Planned(t *ledger.Tally) int64 {
	if a.ByRun {
		return t.Count(ledger.Statuses...)
	}
	return t.Count(ledger.Statuses...) - t.StandIns(ledger.Statuses...)
}

// Activity sums up the rows that a query matches: for a range with no start, those of its last 30 days.
// It returns nil for a range of many years, or one with too many runs that are not rolled up.
func (s *Service) Activity(ctx context.Context, who auth.Actor, query RunQuery) (*Activity, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	now := s.Instant()
	selection, err := query.check(r, who.Reach, now)
	if err != nil {
		return nil, err
	}
	filter := untilNow(selection.filter, now)
	filter.From = cmp.Or(filter.From, filter.To.Add(-30*24*time.Hour))
	grid, ok := filter.Grid(now)
	if !ok {
		return nil, nil
	}
	if selection.filter.From == 0 {
		filter.From = grid.From
	}
	activity := &Activity{
		From: filter.From, To: cmp.Or(selection.filter.To, grid.To), Grid: grid, Status: filter.Status,
		ByRun: filter.Source == ledger.Manual || filter.Source == ledger.Backfill,
	}
	filter.To = activity.To
	err = s.store.Snapshot(ctx, func(r *store.Reader) (err error) {
		activity.Bars, err = r.Activity(filter, grid, now)
		return err
	})
	if errors.Is(err, store.ErrTooManyRows) {
		return nil, nil
	}
	for i := range activity.Bars {
		activity.Total.Add(&activity.Bars[i])
	}
	return activity, err
}
