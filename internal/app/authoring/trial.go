package authoring

import (
	"context"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// TrialIdle is how long a trial goes on firing without a save or a manual run.
const TrialIdle = 15 * time.Minute

// SetTrial switches on or off the firing of a flow's draft. Only a draft without errors fires.
func (s *Service) SetTrial(ctx context.Context, who auth.Actor, slug string, on bool) error {
	return s.ChangeFlow(ctx, who, access.EditFlow, slug, func(c *usecase.Change, row *store.Flow) error {
		if !on {
			if err := s.Audit(c.Tx, who, "stopped trial", slug, ""); err != nil {
				return err
			}
			return endTrial(c, row)
		}
		draft, err := s.runnableDraft(c, who, row)
		if err != nil {
			return err
		}
		if err := s.Audit(c.Tx, who, "started trial", slug, ""); err != nil {
			return err
		}
		// Starting a trial vouches for the draft, which waking one does not.
		if _, err := snapshot(c, who, row, draft); err != nil {
			return err
		}
		row.TrialUntil = c.Now()
		return s.WakeTrial(c, who, row, draft)
	})
}

// runnableDraft returns the draft if it has no errors and who may set it going.
func (s *Service) runnableDraft(c *usecase.Change, who auth.Actor, row *store.Flow) (flow.Document, error) {
	return s.checkedDraft(c, who, row, flow.Validate)
}

// checkedDraft is runnableDraft for any check. To run a draft is to make it act, so it takes the same right as to publish it.
func (s *Service) checkedDraft(c *usecase.Change, who auth.Actor, row *store.Flow, check func(flow.Document, flow.Env) problem.List) (flow.Document, error) {
	if err := s.MayChange(&c.Reader, who, row); err != nil {
		return flow.Document{}, err
	}
	draft, err := DraftOf(&c.Reader, row)
	if err != nil {
		return flow.Document{}, err
	}
	return draft, check(draft, s.flowEnv(&c.Reader)).Err()
}

// WakeTrial has a trial that is switched on fire this draft for another TrialIdle.
func (s *Service) WakeTrial(c *usecase.Change, who auth.Actor, row *store.Flow, draft flow.Document) error {
	if row.TrialUntil == 0 {
		return nil
	}
	row.TrialUntil = c.Now().Add(TrialIdle)
	if len(flow.Validate(draft, s.flowEnv(&c.Reader))) > 0 {
		return c.Engine.SetTrial(row, nil)
	}
	// An admin who wakes a trial may never have seen what someone else saved.
	if row.SavedBy != who.Name {
		who.Role = who.Role.AtMost(auth.Editor)
	}
	version, err := snapshot(c, who, row, draft)
	if err != nil {
		return err
	}
	return c.Engine.SetTrial(row, version)
}

func endTrial(c *usecase.Change, row *store.Flow) error {
	if row.TrialUntil == 0 {
		return nil
	}
	row.TrialUntil = 0
	return c.Engine.EndTrial(row)
}

// VersionToRun returns a locked flow's live version, or a snapshot of its draft if who may run that.
func (s *Service) VersionToRun(c *usecase.Change, who auth.Actor, row *store.Flow, draft bool) (StoredVersion, error) {
	if !draft {
		return LiveVersion(&c.Reader, row)
	}
	// Steps can be tried while a rule is still half typed.
	document, err := s.checkedDraft(c, who, row, flow.ValidateSteps)
	if err != nil {
		return StoredVersion{}, err
	}
	version, err := snapshot(c, who, row, document)
	if err != nil {
		return StoredVersion{}, err
	}
	return StoredVersion{Row: version, Flow: document}, nil
}
