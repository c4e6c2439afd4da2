package app

import (
	"context"
	"strings"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// A PauseRequest is an optional note and an optional end.
type PauseRequest struct {
	Note  string
	Until time.Time
}

func (a *App) pauseOf(who auth.Actor, request PauseRequest) (store.Pause, error) {
	note, err := cleanNote(request.Note)
	pause := store.Pause{Until: store.Forever, Note: note, By: who.Name}
	if !request.Until.IsZero() {
		if !request.Until.After(a.Now()) {
			return pause, problem.New("until", "The end of a pause must be in the future.")
		}
		pause.Until = min(store.At(request.Until), store.Forever)
	}
	return pause, err
}

// CheckPause returns what is wrong with a request, before it is applied to many flows.
func (a *App) CheckPause(request PauseRequest) error {
	_, err := a.pauseOf(auth.Actor{}, request)
	return err
}

// Pause pauses one live trigger of a flow or, where trigger is "", the whole flow with its trial.
// Its planned times are recorded as skipped, and its queued runs are held.
func (a *App) Pause(ctx context.Context, who auth.Actor, slug, trigger string, request PauseRequest) error {
	pause, err := a.pauseOf(who, request)
	if err != nil {
		return err
	}
	return a.setPause(ctx, who, slug, trigger, pause, "paused")
}

// Resume ends what Pause began. It makes up none of the times that were passed over.
func (a *App) Resume(ctx context.Context, who auth.Actor, slug, trigger string) error {
	return a.setPause(ctx, who, slug, trigger, store.Pause{}, "resumed")
}

// ResumeWithTriggers ends a flow's own pause and those of its live triggers, and reports whether there was any.
func (a *App) ResumeWithTriggers(ctx context.Context, who auth.Actor, slug string) (resumed bool, err error) {
	err = a.changeFlow(ctx, who, access.Pause, slug, func(c *Change, row *store.Flow) error {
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
			if err := a.applyPause(c, who, row, trigger, store.Pause{}, "resumed"); err != nil {
				return err
			}
		}
		return nil
	})
	return resumed, err
}

func (a *App) setPause(ctx context.Context, who auth.Actor, slug, trigger string, pause store.Pause, verb string) error {
	return a.changeFlow(ctx, who, access.Pause, slug, func(c *Change, row *store.Flow) error {
		return a.applyPause(c, who, row, trigger, pause, verb)
	})
}

func (a *App) applyPause(c *Change, who auth.Actor, row *store.Flow, trigger string, pause store.Pause, verb string) error {
	if trigger == "" {
		if err := c.Engine.PauseFlow(row, pause); err != nil {
			return err
		}
		return a.audit(c.Tx, who, verb+" flow", row.Slug, pause.Note)
	}
	if err := c.Engine.PauseTrigger(row, trigger, pause); err != nil {
		return unknownTrigger(err, trigger)
	}
	return a.audit(c.Tx, who, verb+" trigger", row.Slug, strings.TrimSpace(trigger+" "+pause.Note))
}

// PauseAll pauses every flow.
func (a *App) PauseAll(ctx context.Context, who auth.Actor, request PauseRequest) error {
	pause, err := a.pauseOf(who, request)
	if err != nil {
		return err
	}
	return a.setGlobalPause(ctx, who, pause, "paused everything")
}

// ResumeAll ends what PauseAll began. Flows and triggers with a pause of their own stay paused.
func (a *App) ResumeAll(ctx context.Context, who auth.Actor) error {
	return a.setGlobalPause(ctx, who, store.Pause{}, "resumed everything")
}

func (a *App) setGlobalPause(ctx context.Context, who auth.Actor, pause store.Pause, action string) error {
	if err := access.Authorize(who, access.Pause, access.Any); err != nil {
		return err
	}
	return a.changeAll(ctx, func(c *Change) error {
		if err := c.Engine.PauseEverything(pause); err != nil {
			return err
		}
		return a.audit(c.Tx, who, action, "", pause.Note)
	})
}

func (a *App) startPaused(ctx context.Context) error {
	if pause, err := a.GlobalPause(ctx); err != nil || pause.Until == store.Forever {
		return err
	}
	return a.PauseAll(ctx, access.CommandLine, PauseRequest{Note: "Started with --paused"})
}

// GlobalPause returns the pause of everything that is in force, or the zero Pause.
func (a *App) GlobalPause(ctx context.Context) (store.Pause, error) {
	pauses, err := a.store.Read(ctx).GlobalPauses()
	if err != nil || len(pauses) == 0 {
		return store.Pause{}, err
	}
	return inForce(pauses[len(pauses)-1], a.now()), nil
}
