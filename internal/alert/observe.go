package alert

import (
	"fmt"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// Observe implements engine.Observer. A batch of successes in untroubled flows costs one query.
func (s *Service) Observe(tx *store.Tx, ended []*store.Run) error {
	var troubled []int64
	others := make([]int64, 0, len(ended))
	for _, run := range ended {
		switch {
		case run.Version == 0:
		case run.Status == ledger.Succeeded && !run.StateRefused:
			others = append(others, run.FlowID)
		case run.Status != ledger.Skipped || run.Cause == ledger.CauseOverlap:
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
		if err := b.findOtherInputs(&tx.Reader, ended); err != nil {
			return err
		}
		for _, run := range ended {
			if f := b.flows[run.FlowID]; f != nil && run.Version != 0 {
				b.observe(f, run)
			}
		}
		return b.endRemoved(&tx.Reader, ended)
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
// hide, or keep ending, the trouble of another; no_success and state_not_kept are about the whole flow.
func (b *book) observe(f *subject, run *store.Run) {
	switch run.Status {
	case ledger.Succeeded:
		b.succeed(f, run)
		b.observeState(f, run)
	case ledger.Failed, ledger.Missed, ledger.Interrupted:
		b.count(f, string(run.Status), run.TriggerName, run)
		b.count(f, flow.WhenNoSuccess, "", run)
	case ledger.Skipped:
		if run.Cause == ledger.CauseOverlap {
			b.count(f, flow.WhenSkipped, run.TriggerName, run)
			b.count(f, flow.WhenNoSuccess, "", run)
		}
	default:
		b.count(f, flow.WhenNoSuccess, "", run)
	}
	misses := f.find(flow.WhenMissed, run.TriggerName)
	if (run.Source == ledger.Scheduled || run.Source == ledger.Monitor) && slices.Contains(failures, string(run.Status)) && answers(run, misses) {
		// The trigger fires again, and its trouble goes on as this failure.
		b.close(f, run.ID, misses)
	}
	if skips := f.find(flow.WhenSkipped, run.TriggerName); skips != nil && run.Ran() {
		b.endSkips(f, skips, run)
	}
}

// succeed ends the setbacks that a success answers and, if it speaks for the present, the flow's time without one.
func (b *book) succeed(f *subject, run *store.Run) {
	var ended []*store.Incident
	for _, kind := range setbacks {
		// A catch-up follows the misses at once, and makes none of them good.
		if kind == flow.WhenMissed && run.Source == ledger.CatchUp {
			continue
		}
		if incident := f.find(kind, run.TriggerName); answers(run, incident) && b.didTheWork(run, incident) {
			ended = append(ended, incident)
		}
	}
	b.close(f, run.ID, ended...)

	silence := f.find(flow.WhenNoSuccess, "")
	duringSilence := f.watch.QuietFor > 0 && timeOf(run) >= f.watch.QuietSince
	present := !looksBack(run) || len(ended) > 0 || duringSilence || answers(run, silence)
	if !present || f.remaining(run.TriggerName, failures) != nil {
		return
	}
	b.close(f, run.ID, silence)
	if f.watch.QuietFor > 0 {
		f.watch.QuietSince = b.now
		b.quietFrom = append(b.quietFrom, f.ID)
	}
}

// observeState tells of a success whose values were refused, as the next run will not know of its work.
// Whoever starts or resumes a run for an earlier time expects that.
func (b *book) observeState(f *subject, run *store.Run) {
	switch {
	case looksBack(run):
	case !run.StateRefused:
		b.close(f, run.ID, f.find(flow.WhenStateLost, ""))
	case run.ResumedBy == "":
		b.count(f, flow.WhenStateLost, "", run)
	}
}

// endSkips notes the end of the run in the way, which ends the row of skips.
// The trouble is over only when a run gets in nobody's way.
func (b *book) endSkips(f *subject, skips *store.Incident, run *store.Run) {
	if run.Source == ledger.Backfill {
		return
	}
	inNobodysWay := skips.Count == 0 && !looksBack(run) && run.Status != ledger.Canceled
	if inNobodysWay || skips.Told == "" {
		b.close(f, run.ID, skips)
	}
	skips.Count = 0
	skips.DueAt = 0
}

func (b *book) count(f *subject, kind, trigger string, run *store.Run) {
	if !f.watches(kind) && !slices.Contains(setbacks, kind) {
		return
	}
	incident := f.open(kind, trigger, b.now)
	if kind == flow.WhenNoSuccess && f.watch.QuietFor > 0 && incident.Told == "" {
		incident.Since = f.watch.QuietSince
	}
	// A try by hand that fails too must not keep the planned time, once made good, from ending the trouble.
	if incident.Count == 0 || !isRunNow(run) {
		incident.Latest = max(incident.Latest, timeOf(run))
	}
	// A job that overran its grace and then reported a failure has failed once.
	if run.Source != ledger.Monitor || incident.RunID != run.ID {
		incident.Count += max(run.Count, 1)
	}
	incident.OfTrigger = incident.OfTrigger || !run.ByHand()
	incident.RunID = run.ID
	incident.Reason = store.Text(run.Reason)
	b.raise(f, incident)
}
