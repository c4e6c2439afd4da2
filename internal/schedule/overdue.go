package schedule

import (
	"slices"
	"time"
)

// An Overdue is the time of a once rule that goes live only after it.
type Overdue struct {
	Time
	// Missed says that its grace has passed too, so that it gets a record in place of a run.
	Missed bool
}

// Overdue lists, in order, the times that publishing at Env.Now finds passed and without a record.
func (p *Plan) Overdue() []Overdue { return p.overdue }

// StartsOnPublish lists the runs that publishing itself queues, max_runs aside.
func (p *Plan) StartsOnPublish() []Time {
	var starts []Time
	for _, overdue := range p.overdue {
		if !overdue.Missed {
			starts = append(starts, overdue.Time)
		}
	}
	for _, rule := range p.Immediate() {
		starts = append(starts, Time{At: p.time(p.now), Nominal: p.time(p.now), Rule: rule})
	}
	return starts
}

func (p *Plan) findOverdue(replaces func() []Trigger) []Overdue {
	if replaces == nil || p.remaining() == 0 {
		return nil
	}
	var found []Overdue
	for index, r := range p.active {
		o, single := r.pattern.(*once)
		if !single || !r.isNew && !r.state.Withdrawn {
			continue
		}
		// A day off may have moved it to before the time that it names.
		t, ok := p.search(r, max(o.when.at-settledFor-dayMs, 0), p.now, running)
		if ok && !o.isAmong(replaces(), p.now) {
			found = append(found, Overdue{Time: p.export(t, index), Missed: t.at+p.policy.Grace.Milliseconds() < p.now})
		}
	}
	slices.SortStableFunc(found, func(a, b Overdue) int { return a.At.Compare(b.At) })
	return found
}

// isAmong reports whether some trigger has this very occasion, perhaps under another id or zone:
// a rule for the same instant, or for the same clock reading where that has come by an instant.
func (o *once) isAmong(triggers []Trigger, by int64) bool {
	for _, t := range triggers {
		for _, written := range t.Rules {
			r, problems := readRule(written, setting{clock: t.clock()})
			other, single := r.pattern.(*once)
			if problems != nil || written.Disabled || !single || !other.dated {
				continue
			}
			if other.when.at == o.when.at || other.identity() == o.identity() && other.when.at <= by {
				return true
			}
		}
	}
	return false
}

// Withdraw returns the states as the trigger gives way to others at an instant. A once rule that leaves
// before its time is marked, so that it is overdue if it comes back after it.
func (p *Plan) Withdraw(at time.Time, successors []Trigger) States {
	states := p.States()
	for _, r := range p.active {
		o, single := r.pattern.(*once)
		if !single || o.isAmong(successors, endOfTime) {
			continue
		}
		state := states[r.key]
		_, state.Withdrawn = p.search(r, millis(at), endOfTime, planned)
		states[r.key] = state
	}
	return states
}

// overdueNotice tells what publishing does with a rule that is overdue.
func (p *Plan) overdueNotice(rule int) (Notice, bool) {
	i := slices.IndexFunc(p.overdue, func(o Overdue) bool { return o.Rule == rule })
	if i < 0 {
		return Notice{}, false
	}
	overdue := p.overdue[i]
	passed := momentWords(p.wall(millis(overdue.At))) + " has passed"
	if overdue.Missed {
		return Notice{Kind: NoticePast, Rule: rule, Text: passed + ", so publishing records it as missed and does not run it."}, true
	}
	text := passed + ". Published within " + DurationWords(p.policy.Grace) + " of it, it runs at once; later, it is recorded as missed."
	return Notice{Kind: NoticeOverdue, Rule: rule, Text: text}, true
}
