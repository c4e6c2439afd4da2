package upkeep

import (
	"context"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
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
	began   ledger.Millis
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
	keep := keepOf(holding.Document)
	if keep > 0 {
		expiry.Successes = s.began.Add(-keep)
		expiry.Rest = expiry.Successes
	}
	if holding.Oldest == 0 || holding.Oldest >= expiry.Successes {
		return nil
	}
	r := s.store.Read(ctx)
	latest := latestRows{reader: r, flow: holding, oldest: map[int64]store.RunPosition{}}
	keepsLatest := keep == 0 && holding.DeletedAt == 0
	var after store.RunPosition
	for {
		rows, err := r.ExpiredRuns(expiry, after, batch)
		if err != nil {
			return err
		}
		for _, row := range rows {
			after = row.Position()
			if keepsLatest {
				kept, err := latest.include(row)
				if err != nil {
					return err
				}
				if kept {
					continue
				}
			}
			if err := s.expire(ctx, row); err != nil {
				return err
			}
		}
		if len(rows) < batch {
			return nil
		}
	}
}

func (s *sweeper) expire(ctx context.Context, row *store.Run) error {
	s.expired = append(s.expired, row.ID)
	if len(s.expired) < batch {
		return nil
	}
	return s.flush(ctx)
}

// latestRows is the rows of one flow that are kept whatever their age, so that a flow that runs seldom has a history.
type latestRows struct {
	reader *store.Reader
	flow   *store.Holding
	// oldest is where they begin, by trigger.
	oldest map[int64]store.RunPosition
}

func (l latestRows) include(row *store.Run) (bool, error) {
	if row.Version == 0 {
		return false, nil
	}
	oldest, known := l.oldest[row.TriggerID]
	if !known && l.flow.Rows > store.KeptRows {
		var err error
		if oldest, err = l.reader.OldestKept(l.flow.FlowID, row.TriggerID); err != nil {
			return false, err
		}
		l.oldest[row.TriggerID] = oldest
	}
	return row.Position().Compare(oldest) >= 0, nil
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
