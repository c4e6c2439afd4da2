package alert

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// pauseStep is how closely a paused flow's no_success alerts follow the end of its pause.
const pauseStep = time.Minute

// sweep raises what the passing of time has made due. It writes only if something has.
func (s *Service) sweep(ctx context.Context) error {
	r := s.store.Read(ctx)
	now := s.now()
	defaults, err := LoadDefaults(r)
	if err != nil {
		return err
	}
	defaultRules := rulesOf(defaults.Alerts, "")
	due, err := r.FlowsDueForAlerts(now, now.Add(-pauseStep), shortest(defaultRules, flow.WhenRunningOver), shortest(defaultRules, flow.WhenQueuedOver))
	if err != nil || len(due) == 0 {
		return err
	}
	trial, err := openBook(r, due, now)
	if err == nil {
		err = trial.sweep(r)
	}
	if err != nil || !trial.unsaved() {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		return s.amend(tx, due, func(b *book) error { return b.sweep(&tx.Reader) })
	})
}

func (b *book) sweep(r *store.Reader) error {
	pauses, pausesErr := r.GlobalPauses()
	started, startedErr := r.StartedRuns()
	triggers, triggersErr := b.quietTriggers(r)
	queued, queuedErr := r.LongestQueued(slices.Collect(maps.Keys(b.flows)), b.now)
	frozen, frozenErr := r.FrozenFlows(slices.Collect(maps.Keys(b.flows)), b.now)
	if err := errors.Join(frozenErr, pausesErr, startedErr, triggersErr, queuedErr); err != nil {
		return fmt.Errorf("reading runs for alerts: %w", err)
	}
	allPaused := slices.ContainsFunc(pauses, func(p ledger.Pause) bool { return p.InForce(b.now) })
	oldest := map[int64]*store.Run{}
	for _, run := range slices.Backward(started) {
		oldest[run.FlowID] = run
	}
	for _, f := range b.flows {
		b.checkQuiet(f, allPaused || frozen[f.ID].Covers(b.now) || f.Pause.InForce(b.now) || b.silencedByPauses(f, triggers[f.ID]))
		b.checkRunning(f, oldest[f.ID])
		if frozen[f.ID].Covers(b.now) {
			delete(queued, f.ID) // it would not start if it had what it lacks
		}
		b.checkQueued(f, queued[f.ID])
		for _, incident := range f.incidents {
			if incident.DueAt > 0 && incident.DueAt <= b.now {
				b.raise(f, incident)
			}
		}
	}
	return nil
}

// quietTriggers returns the live triggers of the flows that have a time limit for a success, by flow.
func (b *book) quietTriggers(r *store.Reader) (map[int64][]*store.Trigger, error) {
	var flowIDs []int64
	for id, f := range b.flows {
		if f.watch.QuietFor > 0 {
			flowIDs = append(flowIDs, id)
		}
	}
	if len(flowIDs) == 0 {
		return nil, nil
	}
	triggers, err := r.Triggers(flowIDs...)
	byFlow := map[int64][]*store.Trigger{}
	for _, t := range triggers {
		if t.VersionID != 0 && !t.Trial {
			byFlow[t.FlowID] = append(byFlow[t.FlowID], t)
		}
	}
	return byFlow, err
}

// silencedByPauses reports whether a trigger is paused, and none of the others could bring a success in time.
func (b *book) silencedByPauses(f *subject, triggers []*store.Trigger) bool {
	deadline := f.watch.QuietSince + ledger.Millis(f.watch.QuietFor)
	somePaused := false
	for _, t := range triggers {
		switch {
		case t.Pause.InForce(b.now):
			somePaused = true
		case t.Fault != "", t.LastFireAt > f.watch.QuietSince, t.NextAt > 0 && t.NextAt < deadline:
			return false
		}
	}
	return somePaused
}

// checkQuiet does not count time spent paused or frozen, when nobody expects a success.
func (b *book) checkQuiet(f *subject, paused bool) {
	incident := f.find(flow.WhenNoSuccess, "")
	switch {
	case f.watch.QuietFor == 0 || incident != nil && incident.Told != "":
	case paused:
		b.close(f, 0, incident)
		b.quietFrom = append(b.quietFrom, f.ID)
	case f.watch.QuietSince+ledger.Millis(f.watch.QuietFor) <= b.now:
		incident = f.open(flow.WhenNoSuccess, "", 0)
		incident.Since = f.watch.QuietSince
		b.raise(f, incident)
	}
}

func (b *book) checkRunning(f *subject, oldest *store.Run) {
	if oldest == nil {
		b.endOverlong(f, flow.WhenRunningOver)
		return
	}
	b.checkOverlong(f, flow.WhenRunningOver, oldest.ID, oldest.StartedAt, "")
}

func (b *book) checkQueued(f *subject, longest *store.Run) {
	if longest == nil {
		b.endOverlong(f, flow.WhenQueuedOver)
		return
	}
	b.checkOverlong(f, flow.WhenQueuedOver, longest.ID, longest.QueuedAt, "It is waiting for "+longest.QueuedFor+".")
}

// checkOverlong keeps one incident open for as long as any run of the flow is over the limit of that kind.
func (b *book) checkOverlong(f *subject, kind string, runID int64, since ledger.Millis, reason string) {
	limit := shortest(f.rules, kind)
	if limit == 0 || since+ledger.Millis(limit) > b.now {
		b.endOverlong(f, kind)
		return
	}
	incident := f.open(kind, "", 0)
	incident.Since = since
	incident.RunID = runID
	incident.Reason = reason
	b.raise(f, incident)
}

func (b *book) endOverlong(f *subject, kind string) {
	if incident := f.find(kind, ""); incident != nil {
		b.close(f, incident.RunID, incident)
	}
}
