package engine

import (
	"math/rand/v2"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

const (
	// faultRetry is how often a trigger that is set aside is tried again.
	faultRetry = time.Minute
	// recordEvery is how often a stretch grows while its trigger is paused or passing a day off.
	recordEvery = time.Minute
)

// An update brings one locked trigger and its ledger up to date. It works on a copy and writes
// nothing, so a fault leaves no trace and a result may be thrown away. Change.keep accepts it.
type update struct {
	change *Change
	// stored is the row as it was read, and trigger the copy.
	stored  *store.Trigger
	trigger store.Trigger
	// plan is nil while the trigger is not live.
	plan *plan
	lane []*store.Run
	decision

	// examined is how many times it took to decide, as a measure of the work.
	examined int
	// rewritten says that more changed than the columns that firing moves.
	rewritten bool
	// followsStretch says that the first new row comes directly after the trigger's last stretch.
	followsStretch bool
}

func (c *Change) newUpdate(t *store.Trigger) *update {
	return &update{change: c, stored: t, trigger: *t, lane: c.lanes[t.OwnLane()]}
}

// update applies steps to a trigger. If they fail, the trigger is set aside and the result is nil.
func (c *Change) update(t *store.Trigger, steps func(*update) error) *update {
	u := c.newUpdate(t)
	u.followsStretch = t.EndsInStretch()
	err := u.try(steps)
	if err == nil {
		return u
	}
	if t.Fault == "" {
		c.engine.log.Error("a trigger is set aside", "flow_id", t.FlowID, "trigger", t.Name, "error", err)
	}
	t.Fault = store.Text("This trigger cannot fire: " + err.Error())
	t.WakeAt = c.now.Add(faultRetry)
	c.unsaved.setAside = append(c.unsaved.setAside, t)
	return nil
}

func (u *update) try(steps func(*update) error) (err error) {
	defer recoverInto(&err)
	t := &u.trigger
	if t.Fault != "" {
		t.Fault = ""
		u.rewritten = true
	}
	u.plan, err = u.change.planOf(t)
	if err != nil {
		return err
	}
	if err := steps(u); err != nil {
		return err
	}
	u.planWake()
	return nil
}

// timetable is nil if the trigger is not live, or has no times of its own.
func (u *update) timetable() trigger.Timetable {
	// Pings go to the published monitor, so a trial of one would only miss them all.
	if u.plan == nil || u.trigger.Trial && u.plan.policy.AwaitsPings {
		return nil
	}
	return u.plan.timetable
}

// replan gives the trigger a new plan.
func (u *update) replan(p *plan) (err error) {
	// Random, because a count could repeat after a rollback and match a cached plan.
	u.trigger.Revision = rand.Int64()
	u.trigger.VersionID = p.version.id
	u.plan = p
	u.rewritten = true
	if p.timetable != nil {
		u.trigger.States, err = p.timetable.State()
	}
	return err
}

// advance records the times that are due by now.
func (u *update) advance(now ledger.Millis) error {
	if err := u.passPauseEnds(now); err != nil {
		return err
	}
	return u.recordDue(u.situation(now))
}

// advanceFinally is advance before the plan changes: it includes a time whose jitter has yet to pass.
func (u *update) advanceFinally(now ledger.Millis) error {
	if err := u.passPauseEnds(now); err != nil {
		return err
	}
	s := u.situation(now)
	s.Final = true
	return u.recordDue(s)
}

// passPauseEnds goes through each end, up to now, of the trigger's own pause and its flow's.
func (u *update) passPauseEnds(now ledger.Millis) error {
	for end := u.pauseEnd(); end <= now; end = u.pauseEnd() {
		s := u.situation(now)
		s.Until = end - 1
		s.Final = true
		if err := u.recordDue(s); err != nil {
			return err
		}
		if err := u.endPause(end); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) endPause(end ledger.Millis) error {
	t := &u.trigger
	t.RecordedUpTo = max(t.RecordedUpTo, end-1)
	if t.Pause.Until == end {
		t.Pause = ledger.Pause{}
	}
	if t.FlowPausedUntil == end {
		t.SetFlowPause(ledger.Pause{})
	}
	u.rewritten = true
	// No stretch spans a resume, at which intervals count afresh.
	if len(u.rows) == 0 {
		u.followsStretch = false
	}
	if u.timetable() == nil {
		return nil
	}
	return u.adopt(u.timetable().Resume(u.situation(end)))
}

// pauseEnd is the first end of the trigger's own pause or its flow's.
func (u *update) pauseEnd() ledger.Millis {
	end := ledger.Forever
	for _, until := range []ledger.Millis{u.trigger.Pause.Until, u.trigger.FlowPausedUntil} {
		if until > 0 {
			end = min(end, until)
		}
	}
	return end
}

// situation asks about the times from the trigger's last record up to now.
func (u *update) situation(now ledger.Millis) *trigger.Situation {
	return &trigger.Situation{
		Now:       now,
		After:     u.trigger.RecordedUpTo,
		Until:     now,
		Breaks:    u.change.pausesOf(&u.trigger).breaks(u.freezes()),
		Calendars: u.change.calendars,
	}
}

func (u *update) recordDue(s *trigger.Situation) error {
	if u.timetable() == nil {
		return nil
	}
	if u.trigger.ExpiresAt > 0 {
		s.Until = min(s.Until, u.trigger.ExpiresAt)
	}
	answer, err := u.timetable().Due(s)
	if err := u.adopt(answer, err); err != nil {
		return err
	}
	u.admit(answer.Requests, s.Now)
	return nil
}

// adopt goes over to the successor in a timetable's answer, if it has one.
func (u *update) adopt(answer trigger.Answer, err error) error {
	if err != nil || answer.Successor == nil {
		return err
	}
	return u.replan(newPlan(answer.Successor, u.plan.source, u.plan.version))
}

// admit gives each of the timetable's requests its record.
func (u *update) admit(requests []trigger.Request, now ledger.Millis) {
	t := &u.trigger
	a := admission{
		now:       now,
		policy:    u.plan.policy,
		pauses:    u.change.pausesOf(t),
		freezes:   u.freezes(),
		outage:    &u.change.outage,
		template:  u.plan.version.rowTemplate(t.FlowID, t.Name, u.plan.source),
		timetable: u.plan.timetable,
		lane:      u.lane,
		started:   t.Started,
	}
	a.template.TriggerID = t.ID
	a.template.LaneID = t.OwnLane()
	a.template.LastSuccessAt = t.LastSuccessAt
	a.admit(requests)
	for _, row := range a.rows {
		t.RecordedUpTo = max(t.RecordedUpTo, row.LastPlannedAt)
		if t.Trial {
			row.Source = ledger.Trial
		}
	}
	countRows(t, a.rows)
	u.lane = a.lane
	u.rows = append(u.rows, a.rows...)
	u.replaced = append(u.replaced, a.replaced...)
	u.opensLane = a.opensLane
	u.examined += len(requests)
}

// countRows adds new rows to the figures of the trigger that asked for them.
func countRows(t *store.Trigger, rows []*newRow) {
	for _, row := range rows {
		switch {
		case row.Ran():
			t.Started++
			t.LastFireAt = max(t.LastFireAt, row.PlannedAt)
		case row.Cause == ledger.CauseOverlap:
			t.OverlapSkips += row.Count
		}
	}
}

// planWake sets when the engine must next look at the trigger, and when it next runs.
func (u *update) planWake() {
	t := &u.trigger
	t.WakeAt = 0
	t.NextAt = 0
	if u.plan == nil {
		return
	}
	if next, found := u.nextTime(); found {
		t.WakeAt = u.wakeFor(next)
		t.NextAt = next.RunAt
	}
	end := u.pauseEnd()
	if end < ledger.Forever && (t.WakeAt == 0 || end < t.WakeAt) {
		t.WakeAt = end
	}
}

func (u *update) nextTime() (trigger.Next, bool) {
	t := &u.trigger
	if u.timetable() == nil || u.plan.policy.Exhausted(t.Started) {
		return trigger.Next{}, false
	}
	next, found := u.timetable().Next(t.RecordedUpTo)
	expired := t.ExpiresAt > 0 && next.At > t.ExpiresAt
	return next, found && !expired
}

// wakeFor lets a trigger sleep through times that would only lengthen the stretch that it has just recorded.
func (u *update) wakeFor(next trigger.Next) ledger.Millis {
	inStretch := len(u.rows) > 0 && !u.rows[len(u.rows)-1].Ran()
	if !inStretch || next.Punctual {
		return next.DueAt
	}
	stretchEnd := next.RunAt
	if pause, paused := u.change.pausesOf(&u.trigger).at(next.DueAt); paused {
		stretchEnd = pause.Until
	}
	if freeze, frozen := u.freezes().At(next.At); frozen {
		stretchEnd = max(stretchEnd, freeze.Until)
	}
	return max(next.DueAt, min(stretchEnd, u.change.now.Add(recordEvery)))
}
