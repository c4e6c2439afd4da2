package app

import (
	"context"
	"errors"
	"fmt"

	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/engine"
	"belfry/internal/store"
)

// Rerun starts a new run with the version and inputs of an earlier one. Given one time that was skipped
// or missed, it runs that after all, on the live version; a row of several is for Backfill.
// If the row's time has had no success, the new run stands in for it.
func (a *App) Rerun(ctx context.Context, who auth.Actor, id int64) (Run, error) {
	return a.changeRun(ctx, who, id, "repeated run", func(c *Change, owner *store.Flow, row *store.Run) (*store.Run, error) {
		if row.Count > 1 {
			return nil, refusal.New(refusal.ErrConflict, "This row stands for %d planned times. Backfill their range to run them.", row.Count)
		}
		fate, err := c.Fate(row)
		if err != nil {
			return nil, err
		}
		// Rerun on a run is a deliberate repeat, even of a time that was made good.
		if fate.UnderWay > 0 || fate.MadeGood > 0 && !row.Ran() {
			return nil, refuseSecondRun(fate)
		}
		version, err := versionForRerun(&c.Reader, who, owner, row)
		if err != nil {
			return nil, err
		}
		request := engine.Request{Version: version, Trigger: row.TriggerName, Repeats: row, Actor: who.Name}
		if row.Unmet() && fate.MadeGood == 0 {
			if request.StandsFor, err = unmetOriginal(&c.Reader, row); err != nil {
				return nil, err
			}
		}
		return c.Engine.Start(owner, request)
	})
}

// unmetOriginal returns the row that a new run for an unmet row's time stands in for: the first one for that time
// or, once that has expired, this one.
func unmetOriginal(r *store.Reader, row *store.Run) (int64, error) {
	_, err := r.Run(row.Original(), store.Forever)
	if errors.Is(err, store.ErrNotFound) {
		return row.ID, nil
	}
	return row.Original(), err
}

func versionForRerun(r *store.Reader, who auth.Actor, owner *store.Flow, row *store.Run) (*store.Version, error) {
	if row.Ran() || row.Version == 0 {
		return versionToRepeat(r, who, owner, row)
	}
	live, err := liveVersion(r, owner)
	if err != nil {
		return nil, err
	}
	if _, err := chooseTrigger(live.Flow, row.TriggerName); err != nil {
		return nil, refusal.New(refusal.ErrConflict, "A time runs after all on the live version, which no longer has the trigger %q.", row.TriggerName)
	}
	return &live.Version, nil
}

// withRemovedTriggers finds, by ID, the rows that would run after all on a live version which no longer has their trigger.
func withRemovedTriggers(r *store.Reader, rows []*store.Run, flows map[int64]*store.Flow) (map[int64]bool, error) {
	var older []*store.Run
	var liveIDs []int64
	for _, row := range rows {
		owner := flows[row.FlowID]
		if owner != nil && !row.Ran() && row.Version > 0 && row.VersionID != owner.LiveVersionID {
			older = append(older, row)
			liveIDs = append(liveIDs, owner.LiveVersionID)
		}
	}
	live, err := versionDocuments(r, liveIDs)
	removed := map[int64]bool{}
	for _, row := range older {
		_, absent := chooseTrigger(live[flows[row.FlowID].LiveVersionID], row.TriggerName)
		removed[row.ID] = absent != nil
	}
	return removed, err
}

func refuseSecondRun(fate store.Fate) error {
	if fate.UnderWay > 0 {
		return refusal.New(refusal.ErrConflict, "Run %d is already under way for this time.", fate.UnderWayID)
	}
	return refusal.New(refusal.ErrConflict, "This time was made good by run %d. To repeat it all the same, rerun that run.", fate.RunID)
}

// ResumeRun has a failed, canceled or interrupted run go on from the step that stopped, unless another run has taken over its time.
func (a *App) ResumeRun(ctx context.Context, who auth.Actor, id int64) (Run, error) {
	return a.changeRun(ctx, who, id, "resumed run", func(c *Change, owner *store.Flow, row *store.Run) (*store.Run, error) {
		if _, err := versionToRepeat(&c.Reader, who, owner, row); err != nil {
			return nil, err
		}
		fate, err := c.Fate(row)
		if err != nil {
			return nil, err
		}
		if fate.UnderWay > 0 || fate.MadeGood > 0 {
			return nil, refuseSecondRun(fate)
		}
		run, err := c.Engine.Resume(row, who.Name)
		if errors.Is(err, engine.ErrNotResumable) {
			return nil, refusal.New(refusal.ErrConflict, "Run %d is %s, and %v.", id, row.Status, err)
		}
		return run, err
	})
}

// FateWords says what was done about a row's times afterwards, or is "".
func FateWords(row *store.Run, fate store.Fate) string {
	share := func(n int64) string {
		if n >= row.Count {
			return "All"
		}
		return fmt.Sprintf("%d of %d", n, row.Count)
	}
	switch {
	case fate.UnderWay > 0 && row.Count > 1:
		return share(fate.UnderWay) + " being run after all"
	case fate.UnderWay > 0:
		return fmt.Sprintf("Being run again as #%d", fate.UnderWayID)
	case fate.MadeGood > 0 && row.Count > 1 && fate.RunSource == store.Backfill:
		return fmt.Sprintf("%s made good by a backfill (%s)", share(fate.MadeGood), fate.Actor)
	case fate.MadeGood > 0 && row.Count > 1:
		return fmt.Sprintf("%s made good, most recently by #%d (%s)", share(fate.MadeGood), fate.RunID, fate.Actor)
	case fate.MadeGood > 0 && fate.RunSource == store.Backfill:
		return fmt.Sprintf("Made good by #%d, a backfill (%s)", fate.RunID, fate.Actor)
	case fate.MadeGood > 0:
		return fmt.Sprintf("Made good by #%d (%s)", fate.RunID, fate.Actor)
	case row.ResumedBy != "" && row.Status == store.Succeeded:
		return fmt.Sprintf("Made good by a resume (%s)", row.ResumedBy)
	case row.ResumedBy != "":
		return "Resumed by " + row.ResumedBy
	}
	return ""
}
