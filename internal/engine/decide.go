package engine

import (
	"slices"

	"belfry/internal/schedule"
	"belfry/internal/store"
)

// A decision gives each of a trigger's pending times its record.
type decision struct {
	entries []*entry
	// replaced is the unfinished runs that give way under overlap: replace.
	replaced []*store.Run
	// freesLane says that the blocked runs need wait no longer.
	freesLane bool
	// through is the last time that was settled.
	through store.Millis
	// examined is how many times it took to decide, as a measure of the work.
	examined int
}

// An entry is a ledger row in the making: a Queued run, or times that do not run.
type entry struct {
	store.Run
	rule      int
	displaced bool
	overdue   bool
	// times is those that do not run.
	times store.Times
	// inWay is the run that made these times skip.
	inWay *store.Run
}

// decide is pure: it reads the situation and changes nothing.
func decide(s *situation) decision {
	moments := s.pending()
	d := decider{situation: s, policy: s.plan.Policy(), lane: slices.Clone(s.unfinished), started: s.started}
	d.made.through, d.made.examined = s.through, len(moments)
	d.chooseMissed(moments)
	d.dropSuperseded(moments)
	for len(moments) > 0 {
		// All that publishing starts is of one instant, whatever time an overdue rule names.
		together := 1
		for together < len(moments) && (moments[together].at == moments[0].at || moments[0].overdue) {
			together++
		}
		d.settleInstant(moments[:together])
		moments = moments[together:]
	}
	for _, e := range d.made.entries {
		if !e.Ran() {
			e.SetTimes(e.times)
		}
	}
	// Under allow the lane may never empty, so what queued behind a catch-up, or under another policy, cannot wait for that.
	d.made.freesLane = d.policy.Overlap == schedule.OverlapAllow &&
		slices.ContainsFunc(d.lane, func(run *store.Run) bool { return run.Blocked == 1 }) &&
		!slices.ContainsFunc(d.lane, func(run *store.Run) bool { return run.Source == store.CatchUp })
	return d.made
}

type decider struct {
	*situation
	made   decision
	policy schedule.Policy
	// lane and started are the situation's, with this decision's runs added.
	lane    []*store.Run
	started int64
}

// chooseMissed applies the missed-run policy: each late time becomes a catch-up run or a miss.
func (d *decider) chooseMissed(moments []moment) {
	allowance := 0
	switch d.policy.Missed {
	case schedule.MissedAll:
		allowance = queueLimit
	case schedule.MissedLatest:
		if !slices.ContainsFunc(moments, func(m moment) bool { return m.cause == "" && !m.late }) {
			allowance = 1
		}
	case schedule.MissedSkip:
	}
	for i := len(moments) - 1; i >= 0; i-- {
		switch m := &moments[i]; {
		case m.cause != "" || !m.late:
		case allowance > 0 && (d.policy.CatchUp == 0 || m.due.Add(d.policy.CatchUp) >= d.now):
			allowance--
			m.catchUp, m.why = true, "Catching up on a missed time"
		default:
			m.cause, m.why = store.CauseMissed, d.missedReason(*m)
		}
	}
}

// dropSuperseded keeps only the newest of on-time times found together, unless the policies run them all.
// They are found together only because Belfry could not act, so the others are missed.
func (d *decider) dropSuperseded(moments []moment) {
	overlap := d.policy.Overlap
	if len(moments) < 2 || d.policy.Missed == schedule.MissedAll || overlap == schedule.OverlapAllow || overlap == schedule.OverlapQueue {
		return
	}
	var newest store.Millis
	kept := make([]bool, len(d.plan.slots))
	for i := len(moments) - 1; i >= 0; i-- {
		m := &moments[i]
		if m.cause != "" || m.overdue {
			continue
		}
		// Under replace, a run that another rule's would cancel at once is not worth starting.
		if kept[m.rule] || (overlap == schedule.OverlapReplace && m.at < newest) {
			m.cause, m.why = store.CauseMissed, d.missedReason(*m)
		}
		kept[m.rule], newest = true, max(newest, m.at)
	}
}

// settleInstant records the times of one instant. They never count as overlapping one another.
func (d *decider) settleInstant(together []moment) {
	before := d.lane
	for _, m := range together {
		if d.plan.exhausted(d.started) {
			return
		}
		d.made.through = max(d.made.through, m.at)
		if m.cause != "" {
			d.record(m, nil)
			continue
		}
		switch d.meet(m, before) {
		case start:
			d.queue(m, 0)
		case replace:
			d.made.replaced = slices.DeleteFunc(slices.Clone(before), func(run *store.Run) bool { return run.ID == 0 })
			d.queue(m, 1)
		case wait:
			d.queue(m, 1)
		case skip:
			d.giveWay(m, before[0])
		}
	}
}

// giveWay records a time that cannot run beside another run.
func (d *decider) giveWay(m moment, inWay *store.Run) {
	if reason := d.lostReason(m, inWay); reason != "" {
		m.cause = store.CauseMissed
		m.why = reason
		d.record(m, nil)
		return
	}
	m.cause = store.CauseOverlap
	d.record(m, inWay)
}

type verdict int

const (
	start verdict = iota
	wait
	replace
	skip
)

// meet applies the overlap policy to a time that finds these runs unfinished.
func (d *decider) meet(m moment, unfinished []*store.Run) verdict {
	if len(unfinished) == 0 {
		return start
	}
	var waiting, catchUps int
	for _, run := range unfinished {
		if run.Source == store.CatchUp {
			catchUps++
		} else {
			waiting += int(run.Blocked)
		}
	}
	overlap := d.policy.Overlap
	if d.policy.Missed == schedule.MissedAll {
		if m.catchUp && catchUps < queueLimit {
			return wait
		}
		foundTogether := unfinished[len(unfinished)-1].ID == 0 && overlap != schedule.OverlapAllow
		if catchUps > 0 || foundTogether {
			overlap = schedule.OverlapQueue
		}
	}
	switch {
	case overlap == schedule.OverlapAllow:
		return start
	case overlap == schedule.OverlapReplace:
		return replace
	case overlap == schedule.OverlapQueue && waiting < queueLimit && catchUps+waiting < 2*queueLimit:
		return wait
	case overlap == schedule.OverlapWait && unfinished[len(unfinished)-1].Blocked == 0:
		return wait
	default:
		return skip
	}
}

func (d *decider) newEntry(m moment) *entry {
	e := &entry{rule: m.rule, displaced: m.displaced, overdue: m.overdue, Run: store.Run{
		Source: store.Scheduled, Reason: m.why, Count: 1,
		PlannedAt: m.at, LastPlannedAt: m.at, DueAt: m.due, ScheduledAt: m.at,
	}}
	d.made.entries = append(d.made.entries, e)
	return e
}

func (d *decider) queue(m moment, blocked int64) {
	e := d.newEntry(m)
	e.Status, e.Blocked, e.PreviousAt = store.Queued, blocked, d.plan.previous(m.rule, m.at)
	if m.catchUp {
		e.Source = store.CatchUp
	}
	d.lane = append(d.lane, &e.Run)
	d.started++
}

// record notes a time that does not run, on the last row if that has the same reason.
func (d *decider) record(m moment, inWay *store.Run) {
	if last := len(d.made.entries) - 1; last >= 0 && !m.overdue && !d.made.entries[last].overdue {
		if e := d.made.entries[last]; e.Cause == m.cause && e.inWay == inWay && e.displaced == m.displaced && !isOtherPause(&e.Run, m.why) {
			e.times = e.times.Add(m.at)
			e.AtLeast = e.AtLeast || m.more
			return
		}
	}
	e := d.newEntry(m)
	e.times = e.times.Add(m.at)
	e.Status, e.Cause, e.inWay, e.AtLeast, e.FinishedAt = store.Skipped, m.cause, inWay, m.more, d.now
	if m.cause == store.CauseMissed {
		e.Status = store.Missed
	}
}
