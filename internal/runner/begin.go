package runner

import (
	"strconv"
	"time"

	"belfry/internal/step"
)

// begin prepares the task's next attempt. One with side effects is left in flight, for perform;
// any other has its result.
func (r *run) begin(t *task, now time.Time) {
	t.begun = true
	t.due = time.Time{}
	t.result = step.Result{}
	t.stoppedBy = nil
	t.letGo = false
	if t.record.Detached() {
		r.rejoin(t)
		return
	}
	if t.record.waitedUntilDue() {
		return
	}
	err := r.prepare(t, now)
	if t.loop != nil {
		return
	}
	r.newRecord(t, now)
	if err != nil {
		t.result = step.Result{Err: err, Retryable: isUnreadSetting(err)}
		return
	}
	t.record.onlyShown = !t.outputRead
	t.record.input, _ = r.forStorage(t, t.attempt, false)
	t.call.Mask = r.mask
	if t.sensitive && t.Reports {
		// This is how a flow hands someone a signed link or a new password.
		t.call.Mask = r.secretMask
	}
	look, quiet := t.attempt.(quietLook)
	t.record.Note = look.note
	if _, computed := t.attempt.(step.Computed); computed || quiet || t.Pure {
		t.result = t.attempt.Do(r.ctx, &t.call)
		return
	}
	t.inFlight = true
	if t.LiveLog {
		t.call.Progress = func(log string) { r.noteProgress(t, log) }
	}
	r.standing.beginAttempt()
	r.countInput(t)
	r.joinQueue(t)
	r.dropUnneeded()
	r.journal.Note(t.record)
}

// prepare fills in the step's templates, or works out its list.
func (r *run) prepare(t *task, now time.Time) (err error) {
	defer recoverAsError(&err)
	if err := r.loadSecrets(); err != nil {
		return err
	}
	scope, err := r.scopeFor(t, now)
	if err != nil {
		return err
	}
	r.setCall(t)
	if t.needsList() {
		return r.openLoop(t, now)
	}
	if t.watch != nil {
		t.attempt, err = r.look(t, scope)
		if t.attempt != nil || err != nil {
			return err
		}
	}
	t.attempt, err = t.action.Prepare(scope, &t.call)
	return err
}

func (r *run) setCall(t *task) {
	t.call = step.Call{Services: &r.services, Run: r, Key: r.job.Key + "/" + t.id, Version: r.job.Version, Mask: r.mask}
	if t.whole != nil {
		t.call.Key += "/" + strconv.Itoa(t.index)
	}
}

// newRecord gives the task the record of a new attempt. It takes the place of one that was only waiting to begin.
func (r *run) newRecord(t *task, now time.Time) {
	record := Record{Step: t.id, Status: Running, StartedAt: now}
	if t.record.Status == Waiting {
		record.Seq = t.record.Seq
		record.Attempt = t.record.Attempt
		record.Learned = t.record.Learned
		record.Reading = t.record.Reading
	} else {
		record.Seq = r.nextSeq()
		record.Attempt = t.record.Attempt + 1
	}
	if t.whole != nil {
		record.Item = new(t.index)
	}
	r.recordReading(&record)
	t.record = record
}

func (r *run) nextSeq() int {
	seq := r.seq
	r.seq++
	return seq
}
