package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belfry/internal/auth"
	"belfry/internal/engine"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// A BackfillRequest names a live trigger (by default the first) and a range, both ends included.
type BackfillRequest struct {
	Trigger  string
	From, To time.Time
	// DryRun only counts.
	DryRun bool
}

// A BackfillResult is the times that a backfill runs, or would.
type BackfillResult struct {
	// ID is the first run's, which all its runs have as RelatedID. It is 0 if nothing was queued.
	ID      int64
	Trigger string
	Times   []time.Time
}

// Backfill queues, oldest first and one at a time, the past times in a range that have no success.
// They run on the live version, beside its live runs.
func (a *App) Backfill(ctx context.Context, who auth.Actor, slug string, request BackfillRequest) (result BackfillResult, err error) {
	if err := request.check(); err != nil {
		return result, err
	}
	err = a.changeFlow(ctx, who, slug, func(c *engine.Change, row *store.Flow) error {
		live, err := a.versionToRun(c, who, row, false)
		if err != nil {
			return err
		}
		result = BackfillResult{}
		if result.Trigger, err = chooseTrigger(live.Flow, request.Trigger); err != nil {
			return err
		}
		runs, err := c.Gaps(row, result.Trigger, store.At(request.From), store.At(request.To))
		if errors.Is(err, engine.ErrTooManyTimes) {
			return problem.New("to", "This range has more than 10,000 times to run, the limit for one backfill. Choose a shorter one.")
		}
		if err != nil {
			return unknownTrigger(err, result.Trigger)
		}
		for _, run := range runs {
			result.Times = append(result.Times, run.PlannedAt.Time())
		}
		if request.DryRun || len(runs) == 0 {
			return nil
		}
		if err := c.Backfill(runs, who.Name); err != nil {
			return err
		}
		result.ID = runs[0].ID
		return a.audit(c.Tx, who, "backfilled flow", slug, fmt.Sprintf("%d runs of %s", len(runs), result.Trigger))
	})
	return result, err
}

func (r BackfillRequest) check() error {
	var problems problem.List
	if r.From.Unix() <= 0 {
		problems.Add("from", "Give the start of the range, in 1970 or later.")
	}
	if r.To.IsZero() {
		problems.Add("to", "Give the end of the range.")
	} else if r.To.Before(r.From) {
		problems.Add("to", "The end of the range is before its start.")
	}
	return problems.Err()
}

// CancelBackfill cancels the unfinished runs of the backfill with this ID.
func (a *App) CancelBackfill(ctx context.Context, who auth.Actor, id int64) error {
	_, err := a.changeRun(ctx, who, id, "canceled backfill", func(c *engine.Change, _ *store.Flow, first *store.Run) (*store.Run, error) {
		if first.Source != store.Backfill {
			return nil, refuse(ErrNotFound, "There is no backfill %d.", id)
		}
		return first, c.CancelBackfill(first, "Backfill canceled by "+who.Name)
	})
	return err
}
