package engine

import (
	"cmp"
	"errors"
	"fmt"

	"belfry/internal/runner"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// BackfillLimit is the most runs that one backfill queues.
const BackfillLimit = 10_000

// Errors of requests that the state of things does not allow.
var (
	ErrTooManyTimes = fmt.Errorf("more than %d planned times", BackfillLimit)
	ErrNotResumable = errors.New("only a failed, canceled or interrupted run can be resumed")
)

// A Request is a run that a person asks for.
type Request struct {
	Version *store.Version
	// Trigger is the id of the trigger whose input and first steps the run takes, or "".
	Trigger string
	// At is the time that the run takes itself to be planned for; 0 is now.
	At store.Millis
	// Repeats is the ledger row whose inputs the run keeps, or nil.
	Repeats *store.Run
	Actor   string
}

// Start queues a run of a locked flow. No pause or overlap holds it, though it counts as overlap for planned times.
func (c *Change) Start(flow *store.Flow, request Request) (*store.Run, error) {
	triggers, err := c.take(c.LockFlowTriggers(flow.ID))
	if err != nil {
		return nil, err
	}
	v := readVersion(request.Version)
	run := &store.Run{
		FlowID: flow.ID, VersionID: v.id, Version: v.number, Commands: v.commands, TriggerName: request.Trigger,
		Source: store.Manual, Status: store.Queued, Count: 1, Actor: request.Actor,
		PlannedAt: c.now, LastPlannedAt: c.now, DueAt: c.now, WakeAt: c.now, ScheduledAt: cmp.Or(request.At, c.now),
	}
	live := findTrigger(triggers, request.Trigger, false)
	if live != nil {
		run.LastSuccessAt = live.LastSuccessAt
		if v.number > 0 {
			run.TriggerID, run.Lane = live.ID, live.ID
		}
	}
	row := request.Repeats
	if row != nil {
		run.RelatedID, run.ScheduledAt = row.ID, row.ScheduledAt
	}
	if row != nil && row.Ran() {
		run.PreviousAt, run.LastSuccessAt = row.PreviousAt, row.LastSuccessAt
	} else {
		run.PreviousAt = c.precedingTime(v, request.Trigger, salvagedStates(live), run.ScheduledAt)
	}
	return run, c.add([]*store.Run{run})
}

// precedingTime is the latest time of any of a trigger's rules before an instant, or 0.
func (c *Change) precedingTime(v *version, name string, states schedule.States, before store.Millis) (latest store.Millis) {
	p, err := compilePlan(&store.Trigger{Name: name}, v, schedule.Env{Now: c.now.Time(), States: states, Calendar: c.calendars})
	if err != nil {
		return 0
	}
	for rule, slot := range p.slots {
		if slot != 0 {
			latest = max(latest, p.previous(rule, before))
		}
	}
	return latest
}

func (c *Change) add(runs []*store.Run) error {
	ids, err := c.NewRunIDs(len(runs))
	if err != nil {
		return err
	}
	for i, run := range runs {
		run.ID, run.Slot = ids[i], -ids[i]
		if run.Source == store.Backfill {
			run.RelatedID = ids[0]
		}
	}
	c.stirred = true
	_, err = c.AddRuns(runs)
	return err
}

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
	// A time that the engine has yet to settle is its to run.
	to = min(to, c.now)
	if first, ok := firstTime(p.Plan, t.Through); ok && t.WakeAt > 0 {
		to = min(to, store.At(first.At)-1)
	}
	times, err := c.CoveredTimes(t, from, to)
	if err != nil {
		return nil, err
	}
	covered := make(map[store.Millis]int, len(times))
	for _, at := range times {
		covered[at]++
	}
	return p.gaps(t, from, to, covered, c.now)
}

func (p *plan) gaps(t *store.Trigger, from, to store.Millis, covered map[store.Millis]int, now store.Millis) ([]*store.Run, error) {
	var runs []*store.Run
	skipped := 0
	for planned := range p.Times((from - 1).Time()) {
		switch at := store.At(planned.At); {
		case at > to:
			return runs, nil
		case planned.Skip != "":
			if skipped++; skipped > 100*BackfillLimit {
				return nil, ErrTooManyTimes
			}
		case covered[at] > 0:
			covered[at]--
		case len(runs) == BackfillLimit:
			return nil, ErrTooManyTimes
		default:
			runs = append(runs, &store.Run{
				FlowID: t.FlowID, VersionID: p.version.id, Version: p.version.number, Commands: p.version.commands,
				TriggerID: t.ID, TriggerName: t.Name, Source: store.Backfill, Status: store.Queued, Count: 1,
				PlannedAt: at, LastPlannedAt: at, ScheduledAt: at, DueAt: now, Lane: backfillLane(t), Blocked: 1,
				PreviousAt: p.previous(planned.Rule, at), LastSuccessAt: t.LastSuccessAt,
			})
		}
	}
	return runs, nil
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

// Resume has a run that stopped go on from the step where it did.
func (c *Change) Resume(stopped *store.Run) (*store.Run, error) {
	if _, err := c.take(c.LockTriggers([]int64{stopped.TriggerID})); err != nil {
		return nil, err
	}
	runs, err := c.LockRuns([]int64{stopped.ID})
	if err != nil || len(runs) == 0 {
		return nil, cmp.Or(err, store.ErrNotFound)
	}
	run := runs[0]
	if run.Status != store.Failed && run.Status != store.Canceled && run.Status != store.Interrupted {
		return nil, ErrNotResumable
	}
	if err := c.Untally(runs, c.now); err != nil {
		return nil, err
	}
	run.Status, run.Reason, run.FinishedAt, run.Blocked, run.HoldID = store.Waiting, "", 0, 0, 0
	run.WakeAt, run.Entry, c.stirred = c.now, int64(runner.Resumed), true
	return run, c.SaveRuns(runs)
}
