package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
)

// errAbandoned is a shutdown to the runner, so that work which outlives servers is left for the run's next one.
var errAbandoned = fmt.Errorf("%w working on the run, which it no longer has", runner.ErrShutdown)

// An execution is one run in this server's hands, from its claim until its result is stored.
// It is the run's runner.Journal.
type execution struct {
	engine  *Engine
	version *version
	// owner is the lease under which it was claimed, and marker that lease's.
	owner   int64
	marker  *marker
	records []runner.Record
	// unread stands for records that are too large to be read before there is memory for them.
	unread store.RecordsSize
	// unreadInput is the size of an input that is left unread for the same reason, or 0.
	unreadInput int
	entry       runner.Entry
	// detached is set by recovery if some of its work is going on elsewhere.
	detached bool
	// fault says why the stored run cannot go on.
	fault error
	// awaited says that a person or a queue is waiting for the result, so it is stored without delay.
	awaited bool
	ctx     context.Context
	cancel  context.CancelCauseFunc

	// The lock of activeRuns guards seat.
	seat seat

	// The committer's lock guards the rest. noted and syncs are what has come since the last commit.
	run   store.Run
	noted []runner.Record
	syncs []chan error
	// bundled is how many at the head of noted are in a bundle as they stand, and bulky says that some are too large for one.
	bundled int
	bulky   bool
	// enqueued says that the committer has something to store for it.
	enqueued bool
	// progressed says that some step has been noted.
	progressed bool
	// fresh says that the run had not started before this execution, and unbegun that it waits to do its first work.
	fresh, unbegun bool
	// done says that run holds the result, and abandoned that nothing more is to be stored.
	done, abandoned bool
}

func (e *Engine) newExecution(run *store.Run, v *version) *execution {
	x := &execution{engine: e, run: *run, version: v, owner: run.Owner, marker: e.marker.Load()}
	x.fresh = run.StartedAt == 0
	x.ctx, x.cancel = context.WithCancelCause(context.Background())
	return x
}

// execute runs on one of the pool's workers.
func (e *Engine) execute(x *execution) {
	_ = x.marker.mark(walkedEntry, x.run.ID, 0) // the next mark meets the same error
	began := e.now()
	job := x.job(e.stopping)
	job.Marker = x
	job.Notice = e.notice
	e.committer.begin(x, began)
	result := x.walk(job, x)
	e.active.leave(x, vacant, e.config.Capacity)
	x.awaited = x.awaited || e.followed.has(job.Flow)
	e.committer.end(x, result, e.now())
}

func (x *execution) job(stop <-chan struct{}) runner.Job {
	run := &x.run
	return runner.Job{
		// The planned time tells apart runs that got one ID before and after a restore.
		Key:     x.engine.installation + "/" + strconv.FormatInt(run.ID, 10) + "/" + strconv.FormatInt(int64(run.PlannedAt), 10),
		Version: run.VersionID, Records: x.records, Entry: x.entry, Stop: stop,
		Name:     runner.Name{RunID: run.ID, Slug: x.version.slug},
		SetAside: pendingSetAside(run),
		Flow:     run.FlowID, Seat: x, Unread: x.unreadRecords(), UnreadInput: x.largeInput(),
		Fire: runner.Fire{
			Trigger: run.TriggerName, Source: string(run.Source), Input: run.Input, Inputs: run.Inputs, Request: run.Request,
			ScheduledAt: run.ScheduledAt.Time(), Previous: run.PreviousAt.Time(), LastSuccess: run.LastSuccessAt.Time(),
		},
	}
}

// walk has the runner go through the steps. A fault fails this run alone.
func (x *execution) walk(job runner.Job, journal runner.Journal) runner.Result {
	result, err := x.tryWalk(job, journal)
	if err != nil {
		return runner.Result{Status: runner.Failed, Reason: "This run cannot go on: " + err.Error()}
	}
	return result
}

func (x *execution) tryWalk(job runner.Job, journal runner.Journal) (_ runner.Result, err error) {
	defer recoverInto(&err)
	program, err := x.version.program()
	if err != nil || x.fault != nil {
		return runner.Result{}, errors.Join(err, x.fault)
	}
	return x.engine.config.Runner.Run(x.ctx, program, job, journal), nil
}

// conclude writes a result into the run: it ends, or is put down for any server to pick up.
func (x *execution) conclude(result runner.Result, now ledger.Millis) {
	run := &x.run
	run.QueuedAt = 0
	if x.unbegun {
		run.StartedAt = 0
	}
	if result.Status != runner.Waiting {
		finish(run, ledger.Status(result.Status), result.Reason, now)
		if !result.EndedAt.IsZero() {
			run.FinishedAt = min(now, max(ledger.At(result.EndedAt), run.StartedAt))
		}
		run.Remembered = result.Remembered
		return
	}
	run.Status = ledger.Waiting
	if x.unbegun {
		run.Status = ledger.Queued
	}
	run.Owner = 0
	run.Entry = int64(x.entry)
	run.WakeAt = max(ledger.At(result.WakeAt), now)
	if !result.WakeAt.IsZero() && run.WakeAt.Time().Before(result.WakeAt) {
		run.WakeAt++ // it was rounded down
	}
	switch {
	case x.progressed:
		run.Entry = int64(runner.Orderly)
	case x.recordCount() == 0:
		run.Status = ledger.Queued
		run.StartedAt = 0
	}
}

// Note implements runner.Journal.
func (x *execution) Note(record runner.Record) {
	if x.version.queue != "" && record.FinishedAt.IsZero() {
		x.engine.active.setUsing(x, x.version.stepQueues[record.Step])
		x.engine.wake() // there may be room for another
	}
	if !record.FinishedAt.IsZero() {
		x.engine.pool.steps.Add(1)
	}
	if x.marker.note(x.run.ID, &record) {
		x.engine.committer.note(x, record)
	} else {
		x.engine.committer.noteBulky(x, record)
	}
}

// MarkBegun implements runner.Marker.
func (x *execution) MarkBegun(ctx context.Context, seq int) error {
	if err := x.engine.lease.await(ctx, x.owner); err != nil {
		return err
	}
	return x.marker.mark(begunEntry, x.run.ID, seq)
}

// MarkUnbegun implements runner.Marker.
func (x *execution) MarkUnbegun(seq int) {
	_ = x.marker.mark(unbegunEntry, x.run.ID, seq) // without it the attempt is merely in doubt
}

// Sync implements runner.Journal.
func (x *execution) Sync(ctx context.Context) error {
	select {
	case err := <-x.engine.committer.sync(x):
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func encodeRecords(runID int64, records []runner.Record) []*store.StepRecord {
	encoded := make([]*store.StepRecord, len(records))
	for i, record := range records {
		encoded[i] = encodeRecord(runID, record)
	}
	return encoded
}

func encodeRecord(runID int64, record runner.Record) *store.StepRecord {
	return store.NewStepRecord(runID, int64(record.Seq), record.AppendJSON(make([]byte, 0, 512)))
}

func decodeRecord(row *store.StepRecord, into *runner.Record) error {
	encoded, err := row.JSON()
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// DecodeRecords reads one run's stored step records.
func DecodeRecords(rows []*store.StepRecord) ([]runner.Record, error) {
	records := make([]runner.Record, len(rows))
	for i, row := range rows {
		if err := decodeRecord(row, &records[i]); err != nil {
			return nil, fmt.Errorf("its stored steps cannot be read: %w", err)
		}
	}
	return records, nil
}
