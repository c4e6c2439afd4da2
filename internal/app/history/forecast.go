package history

import (
	"cmp"
	"iter"
	"slices"

	"belfry/internal/app/authoring"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger/webhook"
)

// An outlook works out the part of a grid that lies after now.
type outlook struct {
	grid   ledger.Grid
	now    ledger.Millis
	env    schedule.Env
	pauses []ledger.Pause
	// freezes is those of all flows.
	freezes ledger.Freezes
}

func (s *Service) lookAhead(r *store.Reader, grid ledger.Grid, now ledger.Millis) (outlook, error) {
	pauses, err := r.GlobalPauses()
	pauses = slices.DeleteFunc(pauses, func(p ledger.Pause) bool { return p.Until <= now })
	if err != nil {
		return outlook{}, err
	}
	freezes, err := r.Freezes(now)
	return outlook{grid, now, schedule.Env{Now: now.Time(), Calendar: s.engine.Calendars(r)}, pauses, freezes}, err
}

// envOf is what the triggers of a live version are compiled in.
func (o outlook) envOf(live flow.Document) schedule.Env {
	env := o.env
	env.Freezes = o.freezes.For(live.Tags)
	return env
}

// A livePlan is the plan of a published trigger, as far as the grid and max_runs reach.
type livePlan struct {
	*schedule.Plan
	written schedule.Trigger
	flowID  int64
	pauses  []ledger.Pause
	last    ledger.Millis
}

// plan is false for a trigger that fires nothing: removed, on trial or set aside. Only a schedule has one.
func (o outlook) plan(t *store.Trigger, live flow.Document) (livePlan, bool) {
	p, fires := o.compile(t, live)
	if fires {
		p.last = ledger.At(p.AllowedUntil(p.last.Time()))
	}
	return p, fires
}

// compile is plan for a caller that sees to max_runs itself.
func (o outlook) compile(t *store.Trigger, live flow.Document) (livePlan, bool) {
	i := slices.IndexFunc(live.Triggers, func(written flow.Trigger) bool { return written.ID == t.Name })
	if i < 0 || t.VersionID == 0 || t.Trial || t.Fault != "" {
		return livePlan{}, false
	}
	plan, _ := schedule.Compile(live.Triggers[i].Schedule, authoring.WithState(o.envOf(live), t))
	if plan == nil {
		return livePlan{}, false
	}
	return livePlan{plan, live.Triggers[i].Schedule, t.FlowID, o.pausesOf(t), o.grid.To - 1}, true
}

// pausesOf lists a trigger's own pause, its flow's, and those of everything.
func (o outlook) pausesOf(t *store.Trigger) []ledger.Pause {
	return append([]ledger.Pause{t.Pause, t.FlowPause()}, o.pauses...)
}

func (p livePlan) pausedAt(at ledger.Millis) bool { return pausedAt(p.pauses, at) }

func pausedAt(pauses []ledger.Pause, at ledger.Millis) bool {
	return slices.ContainsFunc(pauses, func(pause ledger.Pause) bool { return pause.Covers(at) })
}

// stopKind is the kind of mark for a time that is frozen or paused, or "".
func stopKind(freezes ledger.Freezes, pauses []ledger.Pause, at ledger.Millis) string {
	if _, frozen := freezes.At(at); frozen {
		return MarkFrozen
	}
	if pausedAt(pauses, at) {
		return MarkPaused
	}
	return ""
}

// runs yields a plan's runs in the grid, but of each bar only the first few.
func (o outlook) runs(p livePlan, perBar int) iter.Seq[ledger.Millis] {
	return func(yield func(ledger.Millis) bool) {
		for after, more := max(o.now, o.grid.From-1), true; more; {
			more = false
			taken := 0
			for t := range p.RunsBetween(after.Time(), p.last.Time()) {
				at := ledger.At(t.At)
				if !yield(at) {
					return
				}
				if at > after {
					after = o.grid.BarEnd(at) - 1
					taken = 0
				}
				taken++
				if taken == perBar {
					more = true
					break
				}
			}
		}
	}
}

func (o outlook) marks(p livePlan) []Mark {
	var marks []Mark
	// Frozen times get marks of their own.
	freezes := p.Freezes()
	p.Plan = p.Thawed()
	edges := freezes.Edges()
	for _, pause := range p.pauses {
		edges = append(edges, pause.At, pause.Until)
	}
	for first := range o.runs(p, 1) {
		for from, end := first, min(o.grid.BarEnd(first), p.last+1); from < end; {
			to := min(end, nextEdge(edges, from))
			runs := p.CountRuns((from - 1).Time(), (to - 1).Time())
			mark := Mark{First: ledger.At(runs.First), Last: ledger.At(runs.Last), Count: runs.Count}
			mark.Kind = cmp.Or(stopKind(freezes, p.pauses, from), MarkPlanned)
			if mark.Count > 0 {
				marks = append(marks, mark)
			}
			from = to
		}
	}
	return marks
}

// nextEdge is the first of some instants that follows another.
func nextEdge(edges []ledger.Millis, after ledger.Millis) ledger.Millis {
	next := ledger.Forever
	for _, edge := range edges {
		if edge > after {
			next = min(next, edge)
		}
	}
	return next
}

// freezesOfDeliveries returns the freezes in the grid during which a flow's deliveries would queue.
func (o outlook) freezesOfDeliveries(f ListedFlow) ledger.Freezes {
	if f.State == authoring.StateDraft || !webhook.In(f.Document) {
		return nil
	}
	return slices.DeleteFunc(o.freezes.For(f.Document.Tags), func(freeze ledger.Freeze) bool {
		return freeze.Until <= o.grid.From || freeze.From >= o.grid.To
	})
}
