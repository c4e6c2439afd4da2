package upkeep

import (
	"context"
	"time"

	"belfry/internal/flow"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

const (
	keepSuccesses = 30 * 24 * time.Hour
	keepRest      = 90 * 24 * time.Hour
	// batch is how many rows one transaction deletes.
	batch = 200
)

// A sweeper gathers expired runs across flows, so that a transaction is seldom nearly empty.
type sweeper struct {
	*pacer
	began   store.Millis
	expired []int64
}

func sweep(ctx context.Context, p *pacer) error {
	s := &sweeper{pacer: p, began: p.now()}
	for after := int64(0); ; {
		holdings, err := p.store.Read(ctx).Holdings(after, batch)
		if err != nil {
			return err
		}
		if len(holdings) == 0 {
			break
		}
		for _, holding := range holdings {
			if err := s.sweepFlow(ctx, holding); err != nil {
				return err
			}
			after = holding.FlowID
		}
	}
	if err := s.flush(ctx); err != nil {
		return err
	}
	return s.dropOldRollups(ctx)
}

func (s *sweeper) sweepFlow(ctx context.Context, holding *store.Holding) error {
	if holding.DeletedAt != 0 && holding.Oldest == 0 {
		return s.write(ctx, func(tx *store.Tx) error { return tx.ForgetFlow(holding.FlowID) })
	}
	if err := s.expireRuns(ctx, holding); err != nil || holding.Snapshots < 2 {
		return err
	}
	unused, err := s.store.Read(ctx).UnusedSnapshots(holding.FlowID)
	if err != nil || len(unused) == 0 {
		return err
	}
	return s.write(ctx, func(tx *store.Tx) error { return tx.ForgetSnapshots(unused) })
}

func (s *sweeper) expireRuns(ctx context.Context, holding *store.Holding) error {
	expiry := store.Expiry{FlowID: holding.FlowID, Successes: s.began.Add(-keepSuccesses), Rest: s.began.Add(-keepRest)}
	if keep := keepOf(holding.Document); keep > 0 {
		expiry.Successes, expiry.Rest = s.began.Add(-keep), s.began.Add(-keep)
	}
	for from := holding.Oldest; from != 0 && from < expiry.Successes; {
		runs, err := s.store.Read(ctx).ExpiredRuns(expiry, from, batch-len(s.expired))
		if err != nil {
			return err
		}
		if s.expired = append(s.expired, store.RunIDs(runs)...); len(s.expired) < batch {
			break
		}
		if err := s.flush(ctx); err != nil {
			return err
		}
		from = runs[len(runs)-1].PlannedAt
	}
	return nil
}

// keepOf returns 0 where the defaults apply, as they do to a draft whose keep is not valid.
func keepOf(document string) time.Duration {
	if document == "" {
		return 0
	}
	doc, err := flow.Decode([]byte(document))
	if err != nil {
		return 0
	}
	keep, _ := schedule.ParseDuration(doc.Keep)
	return keep
}

func (s *sweeper) flush(ctx context.Context) error {
	if len(s.expired) == 0 {
		return nil
	}
	err := s.write(ctx, func(tx *store.Tx) error { return tx.ForgetRuns(s.expired, s.began) })
	s.expired = s.expired[:0]
	return err
}

func (s *sweeper) dropOldRollups(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = s.write(ctx, func(tx *store.Tx) (err error) {
			more, err = tx.DropOldRollups(s.began, batch)
			return err
		})
	}
	return err
}
