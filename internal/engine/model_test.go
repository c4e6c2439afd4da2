package engine

import (
	"fmt"
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

const everything = "*"

// A model knows what the preview showed at each publish, and when things were paused or away.
// It shares no logic with the engine.
type model struct {
	freezeModel
	triggersByID map[string]*modelTrigger
	pauses       map[string][]span
	// away is when the engine could not act, and wrong what a wrong clock passed over.
	away, wrong []span
	// unable is the part of away that the engine can know of: downtime and a full disk.
	unable []span
	broken []string
	// before runs just before the last stretch, to plant a fault.
	before func()
}

type span struct{ from, to ledger.Millis }

func within(spans []span, t ledger.Millis, slack time.Duration) bool {
	return slices.ContainsFunc(spans, func(s span) bool { return s.from.Add(-slack) <= t && t <= s.to.Add(slack) })
}

type modelTrigger struct {
	flow   string
	epochs []epoch
}

// An epoch is what one publish made of a trigger; with no definition, it removed it.
type epoch struct {
	from       ledger.Millis
	definition *schedule.Trigger
}

type promised struct {
	at     ledger.Millis
	rule   string
	skip   schedule.Cause
	jitter time.Duration
	// overdue is when a once rule came back after this time, and tooLate says that its grace had passed by then.
	overdue ledger.Millis
	tooLate bool
}

func (m *model) fail(format string, args ...any) {
	if len(m.broken) < 10 {
		m.broken = append(m.broken, fmt.Sprintf(format, args...))
	}
}

func (m *model) published(slug string, triggers []schedule.Trigger, now ledger.Millis) error {
	for _, t := range m.triggersByID {
		if t.flow == slug {
			t.epochs = append(t.epochs, epoch{from: now})
		}
	}
	for _, definition := range triggers {
		if _, problems := schedule.Compile(definition, schedule.Env{Now: now.Time()}); len(problems) > 0 {
			return problems
		}
		if m.triggersByID[definition.ID] == nil {
			m.triggersByID[definition.ID] = &modelTrigger{flow: slug, epochs: []epoch{{from: now}}}
		}
		epochs := m.triggersByID[definition.ID].epochs
		epochs[len(epochs)-1].definition = &definition
	}
	return nil
}

// paused notes a pause, or with until 0 a resume.
func (m *model) paused(scope string, now, until ledger.Millis) {
	switch spans := m.pauses[scope]; {
	case len(spans) > 0 && spans[len(spans)-1].to > now:
		spans[len(spans)-1].to = max(until, now)
	case until > 0:
		m.pauses[scope] = append(spans, span{now, until})
	}
}

func (m *model) pauseEndsWithin(from, to ledger.Millis) bool {
	for _, spans := range m.pauses {
		if slices.ContainsFunc(spans, func(s span) bool { return from <= s.to && s.to <= to }) {
			return true
		}
	}
	return false
}

// pauseOver reports whether one pause of a trigger covers all of [from, to], and whether any covers some of it.
func (m *model) pauseOver(id string, from, to ledger.Millis) (all, some bool) {
	for _, scope := range []string{everything, m.triggersByID[id].flow, id} {
		for _, s := range m.pauses[scope] {
			all = all || s.from < from && to < s.to
			some = some || s.from <= to && from < s.to
		}
	}
	return all, some
}

// promises lists the times that the preview showed for a trigger, over all its versions.
func (m *model) promises(id string) (times []promised) {
	t := m.triggersByID[id]
	var resumes []ledger.Millis
	for _, s := range slices.Concat(m.pauses[t.flow], m.pauses[id]) {
		resumes = append(resumes, s.to)
	}
	slices.Sort(resumes)
	var states schedule.States
	// owed is the time of each once rule that has yet to be live at it.
	owed := map[string]ledger.Millis{}
	for i, e := range t.epochs[:len(t.epochs)-1] {
		if e.definition == nil {
			continue
		}
		plan, _ := schedule.Compile(*e.definition, schedule.Env{Now: e.from.Time(), States: states})
		for _, rule := range plan.Immediate() {
			times = append(times, promised{at: e.from, rule: plan.RuleKey(rule), jitter: plan.Policy().Jitter})
		}
		from, end := e.from, t.epochs[i+1].from
		times = append(times, overduePromises(e, end, plan, states, owed)...)
		collect := func(to ledger.Millis) {
			for planned := range plan.Times(from.Time()) {
				if ledger.At(planned.At) > to {
					break
				}
				times = append(times, promised{at: ledger.At(planned.At), rule: plan.RuleKey(planned.Rule), skip: planned.Skip, jitter: plan.Policy().Jitter})
			}
			from = to
		}
		for _, resume := range resumes {
			if e.from < resume && resume <= end {
				collect(resume - 1)
				plan, _ = schedule.Compile(*e.definition, schedule.Env{Now: resume.Time(), States: plan.Resumed(resume.Time())})
			}
		}
		collect(end)
		states = plan.States()
	}
	return times
}

// overduePromises finds the once rules that come back after their time, and notes those that leave before it.
func overduePromises(e epoch, end ledger.Millis, plan *schedule.Plan, states schedule.States, owed map[string]ledger.Millis) (times []promised) {
	for rule, written := range e.definition.Rules {
		key := plan.RuleKey(rule)
		if written.Kind != "once" {
			continue
		}
		at, isOwed := owed[key]
		delete(owed, key)
		if isOwed && at <= e.from && runsAt(plan, rule, at) {
			times = append(times, promised{at: at, rule: key, overdue: e.from, tooLate: at.Add(plan.Policy().Grace) < e.from})
		}
		if delay, _ := schedule.ParseDuration(written.In); delay > 0 {
			anchor := ledger.Millis(plan.States()[key].Anchor)
			if _, known := states[key]; (isOwed || !known) && anchor.Add(delay) > end {
				owed[key] = anchor.Add(delay)
			}
		}
	}
	return times
}

func runsAt(plan *schedule.Plan, rule int, at ledger.Millis) bool {
	for t := range plan.RunsBetween((at - 1).Time(), at.Time()) {
		if t.Rule == rule {
			return true
		}
	}
	return false
}

// checkOverdue matches overdue promises that did not run with rows of their own, and returns the rest of both.
func (m *model) checkOverdue(t *store.Trigger, rows []*store.Run, left []promised) ([]*store.Run, []promised) {
	left = slices.DeleteFunc(left, func(p promised) bool {
		i := slices.IndexFunc(rows, func(row *store.Run) bool { return row.PlannedAt == p.at && row.RuleHash == store.Hash(t.ID, p.rule) })
		if p.overdue == 0 || i < 0 {
			return false
		}
		if (rows[i].Status == ledger.Missed) != p.tooLate || rows[i].Count != 1 {
			m.fail("%s at %v came back at %v and is %s x%d", t.Name, p.at.Time(), p.overdue.Time(), rows[i].Status, rows[i].Count)
		}
		rows = slices.Delete(rows, i, i+1)
		return true
	})
	return rows, left
}

func (m *model) checkStart(e *effect, going []*effect) {
	planned := ledger.At(e.ScheduledAt)
	if e.at < planned && !within(m.wrong, planned, 0) {
		m.fail("%s at %v began early, at %v", e.Trigger, e.ScheduledAt, e.at.Time())
	}
	if m.surelyFrozen(e.Trigger, e.at) {
		m.fail("%s at %v began during a freeze, at %v", e.Trigger, e.ScheduledAt, e.at.Time())
	}
	var definition *schedule.Trigger
	for _, epoch := range m.triggersByID[e.Trigger].epochs {
		if epoch.from < planned || epoch.from == planned && epoch.definition != nil {
			definition = epoch.definition
		} else if epoch.definition != nil && epoch.definition.Overlap == "allow" {
			return // publishing allow lets go what was queued
		}
	}
	if definition == nil || definition.Overlap == "allow" || within(m.wrong, planned, 0) {
		return
	}
	for _, other := range going {
		if other.Trigger == e.Trigger && other.ScheduledAt.Before(e.ScheduledAt) && other.ends > e.at && other.ctx.Err() == nil {
			m.fail("%s at %v began beside the run of %v under overlap: %s", e.Trigger, e.ScheduledAt, other.ScheduledAt, definition.Overlap)
		}
	}
}

func (m *model) check(r *rig) []string {
	effects := map[int64]int{}
	for _, e := range r.effects {
		if effects[e.run]++; effects[e.run] == 2 {
			m.fail("%s at %v ran twice", e.Trigger, e.ScheduledAt)
		}
	}
	for _, t := range r.triggers() {
		rows := r.ledger(t)
		rows, left := m.checkOverdue(t, rows, m.checkRuns(t, rows, effects))
		m.checkRecords(t.Name, rows, left)
	}
	for run := range effects {
		m.fail("run %d acted and is not in the ledger", run)
	}
	return m.broken
}

// checkRuns matches runs with promises and with effects, and returns the promises that are left.
func (m *model) checkRuns(t *store.Trigger, rows []*store.Run, effects map[int64]int) []promised {
	id := t.Name
	type occasion struct {
		at   ledger.Millis
		slot int64
	}
	ran := map[occasion]int{}
	for _, row := range rows {
		if !row.Ran() {
			continue
		}
		ran[occasion{row.PlannedAt, row.RuleHash}]++
		if row.Status == ledger.Succeeded && effects[row.ID] == 0 || row.Status == ledger.Queued && effects[row.ID] > 0 {
			m.fail("%s at %v is %s and acted %d times", id, row.PlannedAt.Time(), row.Status, effects[row.ID])
		}
		delete(effects, row.ID)
		if m.surelyFrozen(id, row.PlannedAt) && !within(m.wrong, row.PlannedAt, 0) {
			m.fail("%s at %v ran, and a freeze covers it", id, row.PlannedAt.Time())
		}
		if paused, _ := m.pauseOver(id, row.DueAt, row.DueAt); paused && !within(m.wrong, row.DueAt, 0) {
			m.fail("%s at %v ran while paused", id, row.PlannedAt.Time())
		}
	}
	left := slices.DeleteFunc(m.promises(id), func(p promised) bool {
		key := occasion{p.at, store.Hash(t.ID, p.rule)}
		if p.skip != "" || p.tooLate || ran[key] == 0 {
			return false
		}
		ran[key]--
		return true
	})
	for planned, extra := range ran {
		// What ran on a wrong clock stays in the ledger, even if the rules change before its time comes.
		if extra > 0 && !within(m.wrong, planned.at, 0) {
			m.fail("%s at %v ran and was not previewed", id, planned.at.Time())
		}
	}
	return left
}

// checkRecords has the rows for times that did not run cover exactly the promises that are left, for a true reason.
func (m *model) checkRecords(id string, rows []*store.Run, left []promised) {
	byID := map[int64]*store.Run{}
	for _, row := range rows {
		byID[row.ID] = row
	}
	for _, row := range rows {
		if row.Ran() {
			continue
		}
		if len(left) > 0 && left[0].at < row.PlannedAt {
			break
		}
		count := int(row.Count)
		if len(left) < count || left[0].at != row.PlannedAt || left[count-1].at != row.LastPlannedAt {
			m.fail("%s: the row %s x%d from %v to %v was not previewed; the preview had %d times left, from %v", id, row.Cause, count,
				row.PlannedAt.Time(), row.LastPlannedAt.Time(), len(left), append(left, promised{})[0].at.Time())
			return
		}
		for _, p := range left[:count] {
			if !m.reasonHolds(id, row, p, byID[row.RelatedID]) {
				m.fail("%s at %v is recorded as %s, which is untrue (%s)", id, p.at.Time(), row.Cause, row.Reason)
			}
		}
		left = left[count:]
	}
	if len(left) > 0 {
		m.fail("%s at %v has no record", id, left[0].at.Time())
	}
}

func (m *model) reasonHolds(id string, row *store.Run, p promised, inWay *store.Run) bool {
	allPaused, somePaused := m.pauseOver(id, p.at, p.at.Add(p.jitter))
	if p.skip != "" {
		return row.Cause == ledger.Cause(p.skip)
	}
	if m.surelyFrozen(id, p.at) {
		return row.Cause == ledger.CauseFreeze
	}
	switch row.Cause {
	case ledger.CauseFreeze:
		return m.mayBeFrozen(id, p.at)
	case ledger.CausePaused:
		return somePaused
	case ledger.CauseMissed:
		jumpedBeforeItsJitter := slices.ContainsFunc(m.wrong, func(s span) bool { return p.at <= s.from && s.from < p.at.Add(p.jitter) })
		return !allPaused && (within(m.away, p.at, p.jitter) || jumpedBeforeItsJitter)
	case ledger.CauseOverlap:
		lostToOutage := slices.ContainsFunc(m.unable, func(s span) bool { return s.from < p.at && p.at.Add(p.jitter) < s.to })
		if lostToOutage {
			return false
		}
		return !allPaused && inWay != nil && (!inWay.Finished() || inWay.FinishedAt >= p.at || within(m.wrong, inWay.StartedAt, 0))
	default:
		return false
	}
}
