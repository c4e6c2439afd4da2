package control

import (
	"context"
	"strings"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// A PauseRequest is an optional note and an optional end.
type PauseRequest struct {
	Note  string
	Until time.Time
}

func (s *Service) pauseOf(who auth.Actor, request PauseRequest) (ledger.Pause, error) {
	note, err := authoring.CleanNote(request.Note)
	pause := ledger.Pause{Until: ledger.Forever, Note: note, By: who.Name}
	if !request.Until.IsZero() {
		if !request.Until.After(s.Now()) {
			return pause, problem.New("until", "The end of a pause must be in the future.")
		}
		pause.Until = min(ledger.At(request.Until), ledger.Forever)
	}
	return pause, err
}

// CheckPause returns what is wrong with a request, before it is applied to many flows.
func (s *Service) CheckPause(request PauseRequest) error {
	_, err := s.pauseOf(auth.Actor{}, request)
	return err
}

// Pause pauses one live trigger of a flow or, where trigger is "", the whole flow with its trial.
// Its planned times are recorded as skipped, and its queued runs are held.
func (s *Service) Pause(ctx context.Context, who auth.Actor, slug, trigger string, request PauseRequest) error {
	pause, err := s.pauseOf(who, request)
	if err != nil {
		return err
	}
	return s.setPause(ctx, who, slug, trigger, pause, "paused")
}

// Resume ends what Pause began. It makes up none of the times that were passed over.
func (s *Service) Resume(ctx context.Context, who auth.Actor, slug, trigger string) error {
	return s.setPause(ctx, who, slug, trigger, ledger.Pause{}, "resumed")
}

// ResumeWithTriggers ends a flow's own pause and those of its live triggers, and reports whether there was any.
func (s *Service) ResumeWithTriggers(ctx context.Context, who auth.Actor, slug string) (resumed bool, err error) {
	err = s.flows.ChangeFlow(ctx, who, access.Pause, slug, func(c *usecase.Change, row *store.Flow) error {
		triggers, err := c.Triggers(row.ID)
		if err != nil {
			return err
		}
		var paused []string
		if row.Pause.InForce(c.Now()) {
			paused = append(paused, "")
		}
		for _, t := range triggers {
			if t.VersionID != 0 && t.Pause.InForce(c.Now()) {
				paused = append(paused, t.Name)
			}
		}
		resumed = len(paused) > 0
		for _, trigger := range paused {
			if err := s.applyPause(c, who, row, trigger, ledger.Pause{}, "resumed"); err != nil {
				return err
			}
		}
		return nil
	})
	return resumed, err
}

func (s *Service) setPause(ctx context.Context, who auth.Actor, slug, trigger string, pause ledger.Pause, verb string) error {
	return s.flows.ChangeFlow(store.WithReserve(ctx), who, access.Pause, slug, func(c *usecase.Change, row *store.Flow) error {
		return s.applyPause(c, who, row, trigger, pause, verb)
	})
}

func (s *Service) applyPause(c *usecase.Change, who auth.Actor, row *store.Flow, trigger string, pause ledger.Pause, verb string) error {
	if trigger == "" {
		if err := c.Engine.PauseFlow(row, pause); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, verb+" flow", row.Slug, pause.Note)
	}
	if err := c.Engine.PauseTrigger(row, trigger, pause); err != nil {
		return unknownTrigger(err, trigger)
	}
	return s.Audit(c.Tx, who, verb+" trigger", row.Slug, strings.TrimSpace(trigger+" "+pause.Note))
}

// PauseAll pauses every flow.
func (s *Service) PauseAll(ctx context.Context, who auth.Actor, request PauseRequest) error {
	pause, err := s.pauseOf(who, request)
	if err != nil {
		return err
	}
	return s.setGlobalPause(ctx, who, pause, "paused everything")
}

// ResumeAll ends what PauseAll began. Flows and triggers with a pause of their own stay paused.
func (s *Service) ResumeAll(ctx context.Context, who auth.Actor) error {
	return s.setGlobalPause(ctx, who, ledger.Pause{}, "resumed everything")
}

func (s *Service) setGlobalPause(ctx context.Context, who auth.Actor, pause ledger.Pause, action string) error {
	if err := access.Authorize(who, access.PauseAll, access.Any); err != nil {
		return err
	}
	return usecase.TransactAll(store.WithReserve(ctx), s.engine, func(c *usecase.Change) error {
		if err := c.Engine.PauseEverything(pause); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, action, "", pause.Note)
	})
}
