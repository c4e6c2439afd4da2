package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/internal/trigger/manual"
	"belfry/internal/trigger/scheduled"
)

// A RunRequest says what to run by hand. Its zero value is the live version's first trigger, now.
type RunRequest struct {
	Trigger string
	Draft   bool
	// At has the run act as if it were planned for that time, which only for a draft may be in the future.
	At time.Time
}

// RunNow starts a run at once, paused or not.
func (s *Service) RunNow(ctx context.Context, who auth.Actor, slug string, request RunRequest) (history.Run, error) {
	var run *store.Run
	err := s.flows.ChangeFlow(ctx, who, access.RunFlow, slug, func(c *usecase.Change, row *store.Flow) error {
		if err := request.checkTime(c.Now().Time()); err != nil {
			return err
		}
		version, err := s.flows.VersionToRun(c, who, row, request.Draft)
		if err != nil {
			return err
		}
		trigger, err := authoring.ChooseTrigger(version.Flow, request.Trigger)
		if err != nil {
			return err
		}
		run, err = s.startByHand(c, manual.Start{Version: version.Row, Trigger: trigger, At: ledger.At(request.At), Actor: who.Name})
		if err != nil {
			return err
		}
		// Waking a trial fires the draft, which takes more right than running what is live.
		if row.TrialUntil != 0 && s.flows.MayChange(&c.Reader, who, row) == nil {
			draft, err := authoring.DraftOf(&c.Reader, row)
			if err != nil {
				return err
			}
			if err := s.flows.WakeTrial(c, who, row, draft); err != nil {
				return err
			}
		}
		return s.Audit(c.Tx, who, "ran flow", slug, fmt.Sprintf("run %d", run.ID))
	})
	if err != nil {
		return history.Run{}, err
	}
	return s.history.Run(ctx, who, run.ID)
}

// startByHand queues one run of a locked flow.
func (s *Service) startByHand(c *usecase.Change, start manual.Start) (*store.Run, error) {
	batch, err := start.Batch(s.past(&c.Reader, c.Now()))
	if err != nil {
		return nil, err
	}
	receipts, err := c.Engine.Submit(batch)
	if err != nil {
		return nil, err
	}
	return receipts[0].Row, nil
}

func (s *Service) past(r *store.Reader, now ledger.Millis) scheduled.Past {
	return scheduled.Past{Reader: r, Calendars: s.engine.Calendars(r), Now: now}
}

func unknownTrigger(err error, id string) error {
	if errors.Is(err, store.ErrNotFound) {
		return problem.New("trigger", "The live version has no trigger %q.", id)
	}
	return err
}

// changeRun runs change on a row of the ledger, with its flow locked, and audits it.
// change returns the run to answer with.
func (s *Service) changeRun(ctx context.Context, who auth.Actor, id int64, action string,
	change func(*usecase.Change, *store.Flow, *store.Run) (*store.Run, error),
) (history.Run, error) {
	if err := access.Authorize(who, access.RunFlow, access.Any); err != nil {
		return history.Run{}, err
	}
	_, owner, err := s.history.FindRun(s.store.Read(ctx), id)
	if err != nil {
		return history.Run{}, err
	}
	if owner.DeletedAt != 0 {
		return history.Run{}, refusal.New(refusal.ErrConflict, "The flow of run %d has been deleted.", id)
	}
	var result *store.Run
	err = s.flows.ChangeFlow(ctx, who, access.RunFlow, owner.Slug, func(c *usecase.Change, locked *store.Flow) error {
		row, err := c.Run(id, c.Now())
		if err != nil {
			return refusal.IfMissing(err, "run %d", id)
		}
		if result, err = change(c, locked, row); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, action, owner.Slug, fmt.Sprintf("run %d", id))
	})
	if err != nil {
		return history.Run{}, err
	}
	return s.history.Run(ctx, who, result.ID)
}

// CancelRun ends an unfinished run. One with a step in flight shows as canceled a moment later.
func (s *Service) CancelRun(ctx context.Context, who auth.Actor, id int64) (history.Run, error) {
	return s.changeRun(store.WithReserve(ctx), who, id, "canceled run", func(c *usecase.Change, _ *store.Flow, row *store.Run) (*store.Run, error) {
		if row.Finished() {
			return nil, refusal.New(refusal.ErrConflict, "Run %d has already ended: it is %s.", id, row.Status)
		}
		return row, c.Engine.Cancel(row, "Canceled by "+who.Name)
	})
}
