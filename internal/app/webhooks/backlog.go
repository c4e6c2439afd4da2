package webhooks

import (
	"sync"
	"time"

	"belfry/internal/format"
	"belfry/internal/store"
	"belfry/internal/trigger/webhook"
	"belfry/internal/upkeep"
)

const (
	// mostQueued leaves room for any burst that a quick flow works off in a minute or so.
	mostQueued = 100_000
	mostHeld   = 1 << 30
	// A backlog is measured again when deliveries have added one part in remeasureShare of a limit.
	remeasureShare = 20
	// While it is full, it is measured once in remeasureAfter.
	remeasureAfter = time.Second
)

// backlogLimit is what one trigger's unfinished runs may come to. The storage budget cannot drop anything of those.
func backlogLimit(usage upkeep.Usage) store.LaneLoad {
	limit := store.LaneLoad{Queued: mostQueued, Bytes: mostHeld}
	if usage.DiskSize > 0 {
		limit.Bytes = min(mostHeld, max(usage.Room/2, webhook.MaxBody))
	}
	return limit
}

// A backlog follows what one trigger's unfinished runs come to, without counting them for each delivery.
type backlog struct {
	mu sync.Mutex
	// added is what this server has let in since it measured.
	measured, added store.LaneLoad
	measuredAt      time.Time
}

// admit counts a delivery of so many bytes, or returns a webhook.Refusal.
func (b *backlog) admit(bytes int, limit store.LaneLoad, now time.Time, measure func() (store.LaneLoad, error)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.needsMeasuring(limit, now) {
		measured, err := measure()
		if err != nil {
			return err
		}
		b.measured = measured
		b.added = store.LaneLoad{}
		b.measuredAt = now
	}
	if err := b.refusal(limit); err != nil {
		return err
	}
	b.added.Queued++
	b.added.Bytes += int64(bytes)
	return nil
}

func (b *backlog) needsMeasuring(limit store.LaneLoad, now time.Time) bool {
	grown := b.added.Queued >= limit.Queued/remeasureShare || b.added.Bytes >= limit.Bytes/remeasureShare
	return b.measuredAt.IsZero() || grown || b.refusal(limit) != nil && now.Sub(b.measuredAt).Abs() >= remeasureAfter
}

func (b *backlog) refusal(limit store.LaneLoad) error {
	if b.measured.Queued+b.added.Queued >= limit.Queued {
		return queueIsFull(int(limit.Queued))
	}
	if b.measured.Bytes+b.added.Bytes >= limit.Bytes {
		return webhook.Refuse(webhook.QueueFull, "The deliveries whose runs have yet to end take %s, which is the limit. Send it again later.", format.Bytes(limit.Bytes))
	}
	return nil
}

func queueIsFull(limit int) error {
	return webhook.Refuse(webhook.QueueFull, "%s deliveries are queued, which is the limit. Send it again later.", format.Count(limit))
}

type backlogKey struct {
	flowID  int64
	trigger string
	trial   bool
}

func (s *Service) backlogOf(to destination) *backlog {
	key := backlogKey{flowID: to.FlowID, trigger: to.Trigger, trial: to.trial}
	if known, found := s.backlogs.Get(key); found {
		return known
	}
	fresh := new(backlog)
	if known, found, _ := s.backlogs.PeekOrAdd(key, fresh); found {
		return known
	}
	return fresh
}
