package control

import (
	"context"
	"errors"
	"fmt"

	"belfry/internal/app/access"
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

// startByHand queues one run of a locked flow.
func (s *Service) startByHand(ctx context.Context, who auth.Actor, c *usecase.Change, start manual.Start) (*store.Run, error) {
	batch, err := start.Batch(s.past(&c.Reader, c.Now()))
	if err != nil {
		return nil, err
	}
	batch.ByHand.Override = overrides(ctx, who)
	receipts, err := c.Engine.Submit(batch)
	if err != nil {
		return nil, ifFrozen(err, who)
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
	if err := access.Authorize(who, access.OperateFlow, access.Any); err != nil {
		return history.Run{}, err
	}
	_, owner, err := s.history.FindRun(s.store.Read(ctx), who, id)
	if err != nil {
		return history.Run{}, err
	}
	if owner.DeletedAt != 0 {
		return history.Run{}, refusal.New(refusal.ErrConflict, "The flow of run %d has been deleted.", id)
	}
	var result *store.Run
	err = s.flows.ChangeFlow(ctx, who, access.OperateFlow, owner.Slug, func(c *usecase.Change, locked *store.Flow) error {
		row, err := c.Run(id, c.Now())
		if err != nil {
			return refusal.IfMissing(err, "run %d", id)
		}
		// A draft's run is an editor's own business.
		if row.Version == 0 {
			if err := access.Authorize(who, access.RunOtherVersion, access.Any); err != nil {
				return err
			}
		}
		if err := checkRunsHere(row); err != nil {
			return err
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
