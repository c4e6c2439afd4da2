package webhooks

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/addresses"
	"belfry/internal/app/authoring"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger/webhook"
)

// storeEvery is how often refusals are written, however many there are.
const storeEvery = time.Second

// Refusals is a trigger's refused deliveries of one cause. Status and Reason are the last one's.
type Refusals struct {
	Cause  webhook.Cause
	Count  int64
	LastAt ledger.Millis
	Status int
	Reason string
}

// Refusals lists those of the last week for one of a flow's triggers, latest first.
func (s *Service) Refusals(ctx context.Context, who auth.Actor, f authoring.Flow, id string) ([]Refusals, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	// Whoever has just been refused looks here next.
	s.storeRefusals(ctx)
	rows, err := s.store.Read(ctx).WebhookRefusals(f.ID, id, s.Instant())
	return usecase.Views(rows, func(row *store.WebhookRefusal) Refusals {
		return Refusals{Cause: webhook.Cause(row.Cause), Count: row.Count, LastAt: row.LastAt, Status: int(row.Status), Reason: row.Reason}
	}), err
}

// KeepRefusals stores the counts of refusals until its context ends.
func (s *Service) KeepRefusals(ctx context.Context) {
	ticker := time.NewTicker(storeEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		s.storeRefusals(ctx)
	}
}

// storeRefusals drops counts that cannot be written. They only explain, and their senders were told.
func (s *Service) storeRefusals(ctx context.Context) {
	s.refusals.storing.Lock()
	defer s.refusals.storing.Unlock()
	rows := s.refusals.take()
	if len(rows) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	err := s.store.Write(store.Unsynced(ctx), func(tx *store.Tx) error {
		for _, row := range rows {
			if err := tx.AddRefusal(row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		s.log.Warn("could not count refused deliveries", "error", err)
	}
}

// refusalCounts gathers refusals in memory, so that a flood of them costs no more writes than one does.
type refusalCounts struct {
	// storing is held from taking the counts until they are written.
	storing sync.Mutex

	mu     sync.Mutex
	counts map[refusalKey]store.WebhookRefusal
}

type refusalKey struct {
	addresses.Target
	cause webhook.Cause
}

func (c *refusalCounts) add(target addresses.Target, refused webhook.Refusal, now ledger.Millis) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[refusalKey]store.WebhookRefusal{}
	}
	key := refusalKey{target, refused.Cause}
	c.counts[key] = store.WebhookRefusal{
		FlowID: target.FlowID, TriggerName: target.Trigger, Cause: string(refused.Cause),
		Count: c.counts[key].Count + 1, LastAt: now, Status: int64(refused.Status()), Reason: refused.Reason,
	}
}

// take empties the counts. It sorts them, so that replicas which write together cannot wait for each other.
func (c *refusalCounts) take() []store.WebhookRefusal {
	c.mu.Lock()
	defer c.mu.Unlock()
	rows := slices.SortedFunc(maps.Values(c.counts), func(a, b store.WebhookRefusal) int {
		return cmp.Or(cmp.Compare(a.FlowID, b.FlowID), strings.Compare(a.TriggerName, b.TriggerName), strings.Compare(a.Cause, b.Cause))
	})
	c.counts = nil
	return rows
}
