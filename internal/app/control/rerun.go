package control

import (
	"context"
	"errors"
	"fmt"

	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/engine"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger/manual"
)

// Rerun starts a new run with the version and inputs of an earlier one. Given one time that was skipped
// or missed, it runs that after all, on the live version; a row of several is for Backfill.
// If the row's time has had no success, the new run stands in for it.
func (s *Service) Rerun(ctx context.Context, who auth.Actor, id int64) (history.Run, error) {
	return s.changeRun(ctx, who, id, "repeated run", func(c *usecase.Change, owner *store.Flow, row *store.Run) (*store.Run, error) {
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
		dropped, err := c.Dropped(row.ID)
		if err != nil {
			return nil, err
		}
		if dropped.Input {
			return nil, refusal.New(refusal.ErrConflict, "Run %d cannot be rerun. %s", id, dropped.Words())
		}
		version, err := versionForRerun(&c.Reader, who, owner, row)
		if err != nil {
			return nil, err
		}
		if err := c.LoadInputs(row); err != nil {
			return nil, err
		}
		inputs, err := inputsForRerun(row, version)
		if err != nil {
			return nil, err
		}
		start := manual.Start{Version: version, Trigger: row.TriggerName, Repeats: row, Inputs: inputs, Actor: who.Name}
		if row.Unmet() && fate.MadeGood == 0 {
			if start.StandsFor, err = unmetOriginal(&c.Reader, row); err != nil {
				return nil, err
			}
		}
		return s.startByHand(ctx, who, c, start)
	})
}

// inputsForRerun returns the row's own inputs. On another version, it keeps those that are still declared, if they still fit.
func inputsForRerun(row *store.Run, version *store.Version) (string, error) {
	if row.Inputs == "" || row.VersionID == version.ID {
		return row.Inputs, nil
	}
	now, err := authoring.DecodeVersion(version)
	if err != nil {
		return "", err
	}
	values, err := flow.DecodeInputs(row.Inputs)
	if err != nil {
		return "", fmt.Errorf("reading the inputs of run %d: %w", row.ID, err)
	}
	inputs, problems := now.Flow.Inputs.Check(now.Flow.Inputs.Declared(values), now.Flow.InputsOf(row.TriggerName))
	if problems != nil {
		return "", refusal.New(refusal.ErrConflict, "Its inputs do not fit the live version (%s). Run the flow with new ones.", problems[0])
	}
	return inputs, nil
}

// unmetOriginal returns the row that a new run for an unmet row's time stands in for: the first one for that time
// or, once that has expired, this one.
func unmetOriginal(r *store.Reader, row *store.Run) (int64, error) {
	_, err := r.Run(row.Original(), ledger.Forever)
	if errors.Is(err, store.ErrNotFound) {
		return row.ID, nil
	}
	return row.Original(), err
}

func versionForRerun(r *store.Reader, who auth.Actor, owner *store.Flow, row *store.Run) (*store.Version, error) {
	if row.Ran() || row.Version == 0 {
		return versionToRepeat(r, who, owner, row)
	}
	live, err := authoring.LiveVersion(r, owner)
	if err != nil {
		return nil, err
	}
	if _, err := authoring.ChooseTrigger(live.Flow, row.TriggerName); err != nil {
		return nil, refusal.New(refusal.ErrConflict, "A time runs after all on the live version, which no longer has the trigger %q.", row.TriggerName)
	}
	return live.Row, nil
}

func refuseSecondRun(fate store.Fate) error {
	if fate.UnderWay > 0 {
		return refusal.New(refusal.ErrConflict, "Run %d is already under way for this time.", fate.UnderWayID)
	}
	return refusal.New(refusal.ErrConflict, "This time was made good by run %d. To repeat it all the same, rerun that run.", fate.RunID)
}

// ResumeRun has a failed, canceled or interrupted run go on from the step that stopped, unless another run has taken over its time.
func (s *Service) ResumeRun(ctx context.Context, who auth.Actor, id int64) (history.Run, error) {
	return s.changeRun(ctx, who, id, "resumed run", func(c *usecase.Change, owner *store.Flow, row *store.Run) (*store.Run, error) {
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
		if err != nil {
			return nil, err
		}
		if err := c.Engine.PassFreeze(run, overrides(ctx, who)); err != nil {
			return nil, ifFrozen(err, who)
		}
		dropped, err := c.ReopenDetails(id)
		if err == nil && dropped.At != 0 {
			return nil, refusal.New(refusal.ErrConflict, "Run %d cannot be resumed. %s", id, dropped.Words())
		}
		return run, err
	})
}

// versionToRepeat returns the version of a row of the ledger, if who may run it again.
// It goes by the version's document: a row's own flag for commands only picks its queue, and not every row has it.
func versionToRepeat(r *store.Reader, who auth.Actor, owner *store.Flow, row *store.Run) (*store.Version, error) {
	stored, err := r.Version(row.VersionID)
	if err != nil {
		return nil, fmt.Errorf("reading the version of run %d: %w", row.ID, err)
	}
	version, err := authoring.DecodeVersion(stored)
	if err != nil {
		return nil, refusal.New(refusal.ErrConflict, "The version of run %d cannot be read, so it cannot run again.", row.ID)
	}
	return stored, authoring.RightsIn(r, who).Repeat(authoring.HeadOf(owner, 0), stored.ID, version.Flow)
}
