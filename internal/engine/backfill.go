package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"belfry/internal/store"
)

// BackfillLimit is the most runs that one backfill queues.
const BackfillLimit = 10_000

// ErrTooManyTimes is the error of a range with more than BackfillLimit times to run.
var ErrTooManyTimes = fmt.Errorf("more than %d planned times", BackfillLimit)

func backfillLane(t *store.Trigger) int64 { return -t.ID }

// Gaps returns a run for each past time of a locked flow's live trigger in [from, to] that has no
// success and no run under way, oldest first. It returns store.ErrNotFound if there is no such trigger.
func (c *Change) Gaps(flow *store.Flow, name string, from, to store.Millis) ([]*store.Run, error) {
	triggers, err := c.take(c.LockFlowTriggers(flow.ID))
	if err != nil {
		return nil, err
	}
	t := findTrigger(triggers, name, false)
	if t == nil || t.VersionID == 0 {
		return nil, store.ErrNotFound
	}
	p, err := c.planOf(t)
	if err != nil {
		return nil, fmt.Errorf("this trigger cannot fire: %w", err)
	}
	// A later time is the engine's to settle or, once max_runs is spent, was never planned.
	to = min(to, c.now)
	if first, ok := firstTime(p.Plan, t.Through); ok {
		to = min(to, store.At(first.At)-1)
	}
	if p.exhausted(t.Started) {
		to = min(to, t.LastFireAt)
	}
	g := gapFinder{plan: p, trigger: t, from: from, to: to, now: c.now, covered: map[store.Millis]int{}}
	times, err := c.CoveredTimes(t, from, to)
	if err != nil {
		return nil, err
	}
	for _, at := range times {
		g.covered[at]++
	}
	rows, err := c.Unsuccessful(t, from, to, BackfillLimit+1)
	if err != nil {
		return nil, err
	}
	if !g.addPlanned() || !g.addRecorded(rows) {
		return nil, ErrTooManyTimes
	}
	slices.SortStableFunc(g.runs, func(a, b *store.Run) int { return cmp.Compare(a.PlannedAt, b.PlannedAt) })
	return g.runs, nil
}

// A gapFinder's methods report whether they stayed within the limit.
type gapFinder struct {
	plan          *plan
	trigger       *store.Trigger
	from, to, now store.Millis
	covered       map[store.Millis]int
	runs          []*store.Run
}

func (g *gapFinder) addPlanned() bool {
	for planned := range g.plan.RunsBetween((g.from - 1).Time(), (g.to + 1).Time()) {
		if at := store.At(planned.At); at <= g.to && !g.add(at, g.plan.previous(planned.Rule, at)) {
			return false
		}
	}
	return true
}

// addRecorded adds the times that only the ledger still knows: those of an interval that has since begun to count afresh.
func (g *gapFinder) addRecorded(rows []*store.Run) bool {
	states := g.plan.States()
	for _, row := range rows {
		rule := slices.Index(g.plan.slots, row.Slot)
		if rule < 0 || int64(row.LastPlannedAt) > states[g.plan.RuleKey(rule)].Anchor {
			continue
		}
		period := g.plan.ShortestGap(rule)
		if first, ok := firstTime(g.plan.Plan, row.PlannedAt-1); ok && store.At(first.At) == row.PlannedAt ||
			row.LastPlannedAt != row.PlannedAt.Add(time.Duration(row.Count-1)*period) {
			continue
		}
		for at := row.PlannedAt; at <= min(row.LastPlannedAt, g.to); at = at.Add(period) {
			if at >= g.from && !g.add(at, at.Add(-period)) {
				return false
			}
		}
	}
	return true
}

func (g *gapFinder) add(at, previous store.Millis) bool {
	if g.covered[at] > 0 {
		g.covered[at]--
		return true
	}
	t, v := g.trigger, g.plan.version
	g.runs = append(g.runs, &store.Run{
		FlowID: t.FlowID, VersionID: v.id, Version: v.number, Commands: v.hasCommand(),
		TriggerID: t.ID, TriggerName: t.Name, Source: store.Backfill, Status: store.Queued, Count: 1,
		PlannedAt: at, LastPlannedAt: at, ScheduledAt: at, DueAt: g.now, Lane: backfillLane(t), Blocked: 1,
		PreviousAt: previous, LastSuccessAt: t.LastSuccessAt,
	})
	return len(g.runs) <= BackfillLimit
}

// Backfill queues what Gaps returned, to run one at a time beside the trigger's live runs.
func (c *Change) Backfill(runs []*store.Run, actor string) error {
	if len(runs) == 0 {
		return nil
	}
	for _, run := range runs {
		run.Actor = actor
	}
	if err := c.add(runs); err != nil {
		return err
	}
	_, err := c.Unblock([]int64{runs[0].Lane}, c.now)
	return err
}
