package engine

import (
	"fmt"
	"slices"
	"strings"

	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/internal/runner"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

const (
	// JobStep names the one record of a monitor's run, which holds the job's log and exit code.
	JobStep = "job"
	// jobLogLimit keeps the end of a log that comes in many pings.
	jobLogLimit = 3 * ping.BodyLimit
)

// A jobEvent is a ping for a job, or else its lapse.
type jobEvent struct {
	trigger *store.Trigger
	job     *ping.Job
	ping    *ping.Ping
	// was is the job's state before the ping.
	was   ping.State
	lapse lapse
}

// A lapse is the outcome of a job that did not report in time.
type lapse struct {
	status ledger.Status
	cause  ledger.Cause
	reason string
}

// A jobRow is a job's row of the ledger as events change it.
type jobRow struct {
	run *store.Run
	// stored is the row as it was read, or nil if it is new.
	stored *store.Run
	// record is nil while the job has reported neither a log nor an exit code.
	record *runner.Record
	// moved says that more changed than the log.
	moved bool
}

// writeJobs brings the ledger in line with events, which are in order. Their triggers are locked.
func (c *Change) writeJobs(events []jobEvent) error {
	if len(events) == 0 {
		return nil
	}
	byID, err := c.loadJobRows(events)
	if err != nil {
		return err
	}
	if err := c.numberJobs(events); err != nil {
		return err
	}
	var rows []*jobRow
	touched := make(map[int64]bool, len(events))
	for _, event := range events {
		id := event.job.Row
		// A row that retention or a clock step has removed leaves its job off schedule.
		if byID[id] == nil && event.ping != nil && event.ping.Signal != ping.Log {
			byID[id] = &jobRow{run: c.rowOffSchedule(event.trigger, id)}
		}
		row := byID[id]
		if row == nil {
			continue
		}
		if event.ping != nil {
			row.hear(event, c.now)
		} else {
			row.lapse(event.lapse, c.now)
		}
		if !touched[id] {
			touched[id] = true
			rows = append(rows, row)
		}
	}
	return c.saveJobRows(rows)
}

func (c *Change) loadJobRows(events []jobEvent) (map[int64]*jobRow, error) {
	rows := make(map[int64]*jobRow, len(events))
	var ids []int64
	for _, event := range events {
		if event.job.Row != 0 {
			ids = append(ids, event.job.Row)
		}
	}
	if len(ids) == 0 {
		return rows, nil
	}
	runs, err := c.tx.LockRuns(ids)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		rows[run.ID] = &jobRow{run: run, stored: new(*run)}
	}
	records, err := c.tx.StepRecords(store.RunIDs(runs)...)
	for _, stored := range records {
		var record runner.Record
		// A damaged log must not keep the job from ending.
		if decodeRecord(stored, &record) == nil {
			rows[stored.RunID].record = &record
		}
	}
	return rows, err
}

// numberJobs gives a row's ID to each job that is new.
func (c *Change) numberJobs(events []jobEvent) error {
	var fresh []*ping.Job
	for _, event := range events {
		if event.ping != nil && event.was == 0 {
			fresh = append(fresh, event.job)
		}
	}
	ids, err := c.tx.NewRunIDs(len(fresh))
	for i, id := range ids {
		fresh[i].Row = id
	}
	return err
}

func (c *Change) rowOffSchedule(t *store.Trigger, id int64) *store.Run {
	v := c.versions[t.VersionID]
	return &store.Run{
		ID: id, FlowID: t.FlowID, VersionID: v.id, Version: v.number, TriggerID: t.ID, TriggerName: t.Name, LaneID: t.OwnLane(),
		RuleHash: store.NoRule(id), Source: ledger.Monitor, Count: 1, Reason: "Off schedule: no ping was expected at this time",
		PlannedAt: c.now, LastPlannedAt: c.now, ScheduledAt: c.now, DueAt: c.now,
	}
}

func (r *jobRow) lapse(l lapse, now ledger.Millis) {
	if r.run.Finished() {
		return
	}
	finish(r.run, l.status, l.reason, now)
	r.run.Cause = l.cause
	r.moved = true
}

func (r *jobRow) hear(event jobEvent, now ledger.Millis) {
	p := event.ping
	r.addLog(p.Body)
	if p.Signal == ping.Log {
		return
	}
	run := r.run
	r.moved = true
	if run.Finished() {
		run.Reason = lateWords(run.Status)
		run.Cause = ""
		run.FinishedAt = 0
	}
	if p.Signal == ping.Start {
		run.Status = ledger.Running
		run.StartedAt = now
		return
	}
	// A job that reports only its end has the same instant for both, which tells that its duration is unknown.
	run.FinishedAt = p.EndOf(run.StartedAt, now)
	if run.StartedAt == 0 {
		run.StartedAt = now
	}
	run.Status = ledger.Succeeded
	if p.ExitCode != nil {
		r.ensureRecord()
		r.record.Output = fmt.Appendf(nil, `{"exit_code":%d}`, *p.ExitCode)
	}
	if p.Signal == ping.Failure {
		run.Status = ledger.Failed
		run.Reason = strings.TrimSuffix(failureWords(p)+". "+run.Reason, ". ")
	}
}

// lateWords explains a ping for a row that already had this status. Where it was skipped, the job is not to blame.
func lateWords(was ledger.Status) string {
	switch was {
	case ledger.Missed:
		return "Late: its ping came after its grace had passed"
	case ledger.Failed:
		return "Late: it ran for longer than its grace"
	}
	return ""
}

func failureWords(p *ping.Ping) string {
	if p.ExitCode == nil {
		return "The job reported a failure"
	}
	return fmt.Sprintf("The job reported exit code %d", *p.ExitCode)
}

func (r *jobRow) ensureRecord() {
	if r.record == nil {
		r.record = &runner.Record{Step: JobStep, Attempt: 1}
	}
}

func (r *jobRow) addLog(body string) {
	if body == "" {
		return
	}
	r.ensureRecord()
	log := r.record.Log
	if log != "" && !strings.HasSuffix(log, "\n") {
		log += "\n"
	}
	log += body
	if len(log) > jobLogLimit {
		log = "[the start of the log was dropped]\n" + log[len(log)-jobLogLimit:]
	}
	r.record.Log = log
}

var recordStatuses = map[ledger.Status]runner.Status{
	ledger.Waiting: runner.Waiting, ledger.Running: runner.Running, ledger.Succeeded: runner.Succeeded,
	ledger.Failed: runner.Failed, ledger.Missed: runner.Failed, ledger.Skipped: runner.Canceled, ledger.Canceled: runner.Canceled,
}

func (r *jobRow) encodeRecord() *store.StepRecord {
	r.record.Log = store.Text(r.record.Log)
	r.record.Status = recordStatuses[r.run.Status]
	r.record.StartedAt = r.run.StartedAt.Time()
	r.record.FinishedAt = r.run.FinishedAt.Time()
	return encodeRecord(r.run.ID, *r.record)
}

func (c *Change) saveJobRows(rows []*jobRow) error {
	// Rows that had ended before are reopened by a late ping, or only logged to.
	var changed, ended, reopened, logged []*store.Run
	var records []*store.StepRecord
	for _, row := range rows {
		if row.record != nil {
			records = append(records, row.encodeRecord())
		}
		switch {
		case row.stored == nil:
			c.unsaved.rows = append(c.unsaved.rows, &newRow{Run: *row.run, request: &trigger.Request{}})
		case row.moved && row.stored.Finished():
			reopened = append(reopened, row.stored)
			changed = append(changed, row.run)
		case row.moved:
			changed = append(changed, row.run)
		case row.stored.Finished():
			logged = append(logged, row.run)
		}
		if row.moved && row.run.Finished() {
			ended = append(ended, row.run)
		}
	}
	if err := c.tx.Untally(reopened, c.now); err != nil {
		return err
	}
	if err := c.tx.UncountDetails(slices.Concat(reopened, logged)); err != nil {
		return err
	}
	if _, err := c.save(); err != nil {
		return err
	}
	if err := c.tx.SavePinged(changed); err != nil {
		return err
	}
	if err := c.tx.SaveStepRecords(records); err != nil {
		return err
	}
	if err := c.tx.CountDetails(logged); err != nil {
		return err
	}
	return c.afterEnding(ended)
}
