package engine

import (
	"cmp"
	"errors"

	"belfry/internal/runner"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// ErrNotResumable is the error of resuming a run that did not stop short.
var ErrNotResumable = errors.New("only a failed, canceled or interrupted run can be resumed")

// A Request is a run that a person asks for.
type Request struct {
	Version *store.Version
	// Trigger is the id of the trigger whose input and first steps the run takes, or "".
	Trigger string
	// At is the time that the run takes itself to be planned for; 0 is now.
	At store.Millis
	// Repeats is the ledger row whose inputs the run keeps, or nil.
	Repeats *store.Run
	// StandsFor is the row whose time the run makes good if it succeeds, or 0.
	StandsFor int64
	Actor     string
}

// Start queues a run of a locked flow. No pause or overlap holds it, though it counts as overlap for planned times.
func (c *Change) Start(flow *store.Flow, request Request) (*store.Run, error) {
	triggers, err := c.take(c.tx.LockFlowTriggers(flow.ID))
	if err != nil {
		return nil, err
	}
	v := readVersion(request.Version)
	run := &store.Run{
		FlowID: flow.ID, VersionID: v.id, Version: v.number, Commands: v.hasCommand(), TriggerName: request.Trigger,
		Source: store.Manual, Status: store.Queued, Count: 1, Actor: request.Actor, StandsFor: request.StandsFor,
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
	switch {
	case row != nil && row.Ran():
		run.PreviousAt = row.PreviousAt
		run.LastSuccessAt = row.LastSuccessAt
	case row != nil && run.TriggerID != 0:
		then, err := c.engine.pastPlans(&c.tx.Reader, live).planOf(row.VersionID, row.PlannedAt)
		if err != nil {
			return nil, err
		}
		run.PreviousAt = Gap{At: row.ScheduledAt, row: row, plan: then}.previous(0)
	default:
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
	ids, err := c.tx.NewRunIDs(len(runs))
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
	_, err = c.tx.AddRuns(runs)
	return err
}

// Resume has a run that stopped go on from the step where it did.
func (c *Change) Resume(stopped *store.Run, actor string) (*store.Run, error) {
	if _, err := c.take(c.tx.LockTriggers([]int64{stopped.TriggerID})); err != nil {
		return nil, err
	}
	runs, err := c.tx.LockRuns([]int64{stopped.ID})
	if err != nil || len(runs) == 0 {
		return nil, cmp.Or(err, store.ErrNotFound)
	}
	run := runs[0]
	if run.Status != store.Failed && run.Status != store.Canceled && run.Status != store.Interrupted {
		return nil, ErrNotResumable
	}
	if err := c.tx.Untally(runs, c.now); err != nil {
		return nil, err
	}
	run.Status, run.Reason, run.FinishedAt, run.Blocked, run.HoldID = store.Waiting, "", 0, 0, 0
	run.WakeAt, run.Entry, c.stirred = c.now, int64(runner.Resumed), true
	run.ResumedBy = actor
	return run, c.tx.SaveResumed(run)
}
