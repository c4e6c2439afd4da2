package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// A monitor is what a locked trigger remembers of the jobs that it watches.
type monitor struct {
	flowID  int64
	jobs    ping.Monitor
	changed bool
}

// await gives a monitor's planned time its row, which no server picks up: a ping or its deadline ends it.
func (a *admission) await(request *trigger.Request) {
	row := a.addRow(request)
	row.Status = ledger.Waiting
	row.Queue = ""
	row.deadline = request.At.Add(a.policy.Grace)
	a.started++
}

// loadMonitors returns one for each trigger, by its ID.
func (c *Change) loadMonitors(triggers []*store.Trigger) (map[int64]*monitor, error) {
	monitors := make(map[int64]*monitor, len(triggers))
	for _, t := range triggers {
		monitors[t.ID] = &monitor{flowID: t.FlowID}
	}
	if len(triggers) == 0 {
		return monitors, nil
	}
	rows, err := c.tx.Monitors(slices.Collect(maps.Keys(monitors)))
	for _, row := range rows {
		m := monitors[row.ID]
		damage := json.Unmarshal([]byte(row.Jobs), &m.jobs)
		if damage != nil || slices.Contains(m.jobs, nil) {
			c.engine.log.Error("a monitor's jobs cannot be read, so it starts afresh", "flow_id", row.FlowID, "error", damage)
			m.jobs = nil
		}
		m.changed = m.jobs.Deadline() != row.Deadline
	}
	return monitors, err
}

func (c *Change) saveMonitors(monitors map[int64]*monitor) error {
	var rows []*store.Monitor
	for id, m := range monitors {
		if !m.changed {
			continue
		}
		m.jobs.Forget(c.now)
		encoded, err := json.Marshal(m.jobs)
		if err != nil {
			return fmt.Errorf("storing a monitor: %w", err)
		}
		rows = append(rows, &store.Monitor{ID: id, FlowID: m.flowID, Deadline: m.jobs.Deadline(), Jobs: string(encoded)})
	}
	return c.tx.SaveMonitors(rows)
}

// noteAwaited has monitors remember the rows that updates have just added for them.
func (c *Change) noteAwaited(updates []*update, added []*store.Run) error {
	var triggers []*store.Trigger
	var awaited []*newRow
	for _, u := range updates {
		for _, row := range u.rows {
			if row.deadline > 0 {
				triggers = append(triggers, u.stored)
				awaited = append(awaited, row)
			}
		}
	}
	if len(awaited) == 0 {
		return nil
	}
	monitors, err := c.loadMonitors(triggers)
	if err != nil {
		return err
	}
	stored := runsByID(added)
	for _, row := range awaited {
		if stored[row.ID] != nil {
			monitors[row.TriggerID].jobs.Await(row.ID, row.PlannedAt, row.deadline)
			monitors[row.TriggerID].changed = true
		}
	}
	return c.saveMonitors(monitors)
}

// closeOverdueJobs goes through a batch of the monitors whose deadline has come, and counts them.
func (e *Engine) closeOverdueJobs(ctx context.Context) (handled int, err error) {
	err = e.underLease(ctx, func(c *Change) error {
		triggers, err := c.open(c.tx.LockOverdueMonitors(c.now, batchSize))
		if err != nil {
			return err
		}
		handled = len(triggers)
		monitors, err := c.loadMonitors(triggers)
		if err != nil {
			return err
		}
		events, err := c.expire(triggers, monitors)
		if err != nil {
			return err
		}
		if err := c.writeJobs(events); err != nil {
			return err
		}
		return c.saveMonitors(monitors)
	})
	return handled, err
}

// expire closes the jobs whose deadline has come, and says what becomes of their rows.
func (c *Change) expire(triggers []*store.Trigger, monitors map[int64]*monitor) ([]jobEvent, error) {
	var events []jobEvent
	witness := witness{change: c}
	for _, t := range triggers {
		for _, job := range monitors[t.ID].jobs.Expire(c.now) {
			heard, err := witness.testify(t, job)
			if err != nil {
				return nil, err
			}
			// This job's start may have been lost, and its end must not pass for an earlier job's.
			if heard.excuse != "" && job.State == ping.Unheard {
				monitors[t.ID].jobs.GiveUpBefore(job.Since)
			}
			monitors[t.ID].changed = true
			events = append(events, jobEvent{trigger: t, job: job, lapse: c.judgeSilence(t, job, heard)})
		}
	}
	return events, nil
}

// judgeSilence blames a job only if Belfry would have heard it, and nobody had called the job off.
func (c *Change) judgeSilence(t *store.Trigger, job *ping.Job, heard testimony) lapse {
	grace := format.Duration(job.Deadline.Sub(job.Since))
	if heard.away > 0 {
		grace += ". Belfry was away for about " + format.Duration(max(heard.away.Round(time.Second), time.Second)) + " of that, but not when the job usually reports"
	}
	skip, stopped := c.stopAt(t, job.Deadline)
	switch {
	case stopped:
		return skip
	case heard.excuse != "":
		return unwatched(heard.excuse)
	case job.State == ping.Overdue:
		return lapse{status: ledger.Failed, reason: "The job started, and did not report its end within " + grace}
	}
	return lapse{status: ledger.Missed, cause: ledger.CauseMissed, reason: "Missed: no ping came within " + grace}
}

// endMonitors closes the open jobs of the retired triggers that were monitors and will not be, as no ping can reach them.
func (c *Change) endMonitors(retired []*store.Trigger, were, successors []trigger.Definition) error {
	hasMonitor := func(definitions []trigger.Definition, name string) bool {
		return slices.ContainsFunc(definitions, func(d trigger.Definition) bool { return d.ID == name && d.Monitor })
	}
	ended := slices.DeleteFunc(slices.Clone(retired), func(t *store.Trigger) bool {
		return !hasMonitor(were, t.Name) || hasMonitor(successors, t.Name)
	})
	monitors, err := c.loadMonitors(ended)
	if err != nil {
		return err
	}
	var events []jobEvent
	for _, t := range ended {
		for _, job := range monitors[t.ID].jobs.Expire(ledger.Forever) {
			events = append(events, jobEvent{trigger: t, job: job, lapse: unwatched("the monitor was removed")})
		}
		monitors[t.ID] = &monitor{flowID: t.FlowID, changed: true}
		c.lanes[t.OwnLane()] = slices.DeleteFunc(c.lanes[t.OwnLane()], func(run *store.Run) bool { return run.Source == ledger.Monitor })
	}
	if err := c.writeJobs(events); err != nil {
		return err
	}
	return c.saveMonitors(monitors)
}

func runsByID(runs []*store.Run) map[int64]*store.Run {
	byID := make(map[int64]*store.Run, len(runs))
	for _, run := range runs {
		byID[run.ID] = run
	}
	return byID
}
