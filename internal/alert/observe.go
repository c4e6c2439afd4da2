package alert

import (
	"fmt"

	"belfry/internal/flow"
	"belfry/internal/store"
)

// Observe implements engine.Observer. A batch of successes in untroubled flows costs one query.
func (s *Service) Observe(tx *store.Tx, ended []*store.Run) error {
	var troubled []int64
	others := make([]int64, 0, len(ended))
	for _, run := range ended {
		switch {
		case run.Version == 0:
		case run.Status == store.Succeeded:
			others = append(others, run.FlowID)
		case run.Status != store.Skipped || run.Cause == store.CauseOverlap:
			troubled = append(troubled, run.FlowID)
		}
	}
	if len(others) > 0 {
		awaiting, err := tx.AwaitingSuccess(others)
		if err != nil {
			return fmt.Errorf("checking alerts: %w", err)
		}
		troubled = append(troubled, awaiting...)
	}
	if len(troubled) == 0 {
		return nil
	}
	return s.amend(tx, troubled, func(b *book) error {
		for _, run := range ended {
			if f := b.flows[run.FlowID]; f != nil && run.Version != 0 {
				b.observe(f, run)
			}
		}
		return nil
	})
}

// amend changes the flows' incidents, one server at a time.
func (s *Service) amend(tx *store.Tx, flowIDs []int64, change func(*book) error) error {
	if err := tx.LockAlerts(); err != nil {
		return fmt.Errorf("locking alerts: %w", err)
	}
	b, err := openBook(&tx.Reader, flowIDs, s.now())
	if err != nil {
		return fmt.Errorf("reading incidents: %w", err)
	}
	if err := change(b); err != nil {
		return err
	}
	return b.save(tx)
}

// observe takes in one outcome. Incidents belong to a trigger, so that one which works does not
// hide, or keep ending, the trouble of another; only no_success is about the whole flow.
func (b *book) observe(f *subject, run *store.Run) {
	trigger := run.TriggerName
	if run.Ran() && run.Source == store.Scheduled {
		b.close(f, f.find(flow.WhenMissed, trigger), run.ID)
	}
	if skips := f.find(flow.WhenSkipped, trigger); skips != nil && run.Ran() && run.Source != store.Backfill {
		// The end of the run in the way ends the row of skips. The trouble is over only when a run gets in nobody's way.
		if skips.Count == 0 || skips.Told == "" {
			b.close(f, skips, run.ID)
		}
		skips.Count, skips.DueAt = 0, 0
	}
	switch run.Status {
	case store.Succeeded:
		b.close(f, f.find(flow.WhenFailed, trigger), run.ID)
		b.close(f, f.find(flow.WhenInterrupted, trigger), run.ID)
		b.close(f, f.find(flow.WhenNoSuccess, ""), run.ID)
		if f.watch.QuietFor > 0 {
			f.watch.QuietSince, b.quietFrom = b.now, append(b.quietFrom, f.ID)
		}
		return
	case store.Failed, store.Missed, store.Interrupted:
		b.count(f, string(run.Status), trigger, run)
	case store.Skipped:
		if run.Cause != store.CauseOverlap {
			return
		}
		b.count(f, flow.WhenSkipped, trigger, run)
	}
	b.count(f, flow.WhenNoSuccess, "", run)
}

func (b *book) count(f *subject, kind, trigger string, run *store.Run) {
	if !f.watches(kind) {
		return
	}
	incident := f.open(kind, trigger, b.now)
	if kind == flow.WhenNoSuccess && f.watch.QuietFor > 0 && incident.Told == "" {
		incident.Since = f.watch.QuietSince
	}
	incident.Count, incident.RunID, incident.Reason = incident.Count+max(run.Count, 1), run.ID, store.Text(run.Reason)
	b.raise(f, incident)
}
