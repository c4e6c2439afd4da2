package schedule

import (
	"maps"
	"slices"
	"time"
)

// A Plan answers every question about one trigger's times. It never changes, so it can be shared.
type Plan struct {
	setting
	narrowing
	policy Policy
	// namesCalendar is false if business days are simply Monday to Friday.
	namesCalendar bool
	// rules has one entry for each of the trigger's.
	rules []rule
	// dormant holds the states of rules that are disabled or have left the trigger.
	dormant States
	overdue []Overdue
	// The editor's questions are answered as of now, after so many runs have started.
	now     int64
	started int
}

// Policy says what the engine does with the times.
func (p *Plan) Policy() Policy { return p.policy }

// Location is the trigger's zone.
func (p *Plan) Location() *time.Location { return p.loc }

// Rules counts the trigger's rules, disabled ones included.
func (p *Plan) Rules() int { return len(p.rules) }

// RuleKey identifies a rule wherever it stands in the list: by its canonical fields, its zone and
// its ordinal among identical rules. An invalid rule has the key "".
func (p *Plan) RuleKey(rule int) string { return p.rules[rule].key }

// ShortestGap is the least time between two of a rule's times, clock changes and narrowing aside.
// For a rule that is disabled or does not repeat, it is the longest Duration.
func (p *Plan) ShortestGap(rule int) time.Duration {
	if p.rules[rule].pattern == nil {
		return never
	}
	return p.rules[rule].shortestGap()
}

// active yields the rules that have times, with their indexes.
func (p *Plan) active(yield func(int, *rule) bool) {
	for i := range p.rules {
		if p.rules[i].pattern != nil && !yield(i, &p.rules[i]) {
			return
		}
	}
}

func (p *Plan) keepDormant(states States) {
	for key, state := range states {
		if !slices.ContainsFunc(p.rules, func(r rule) bool { return r.key == key && r.pattern != nil }) {
			if p.dormant == nil {
				p.dormant = States{}
			}
			p.dormant[key] = state
		}
	}
}

// States returns a copy of the states that the plan was compiled with, and those of its new rules.
func (p *Plan) States() States {
	states := make(States, len(p.rules)+len(p.dormant))
	maps.Copy(states, p.dormant)
	for _, r := range p.active {
		state := r.state
		state.Withdrawn = false
		states[r.key] = state
	}
	for key, s := range states {
		s.Spent = slices.Clone(s.Spent)
		s.Settled = slices.Clone(s.Settled)
		states[key] = s
	}
	return states
}

// Resumed returns the states after a trigger or its flow is resumed: intervals without a start
// count a full period from then.
func (p *Plan) Resumed(at time.Time) States {
	states := p.States()
	for _, r := range p.active {
		if i, ok := r.pattern.(*interval); ok && i.start == nil {
			state := states[r.key]
			state.Anchor = wholeSecond(at)
			states[r.key] = state
		}
	}
	return states
}

// FromStart reports whether a rule counts from the moment at which its last time was acted on.
// The engine stores that moment as the rule's Anchor; times after the next are estimates.
func (p *Plan) FromStart(rule int) bool {
	i, ok := p.rules[rule].pattern.(*interval)
	return ok && i.fromStarted
}

// Immediate lists the new rules that fire once on publishing, at Env.Now: "in: 0m", and intervals
// whose start has passed. It is empty if the trigger's narrowing lets nothing run at that moment.
func (p *Plan) Immediate() []int {
	var due []int
	for index, r := range p.active {
		if r.isNew && p.firesOnPublish(r) && p.refusal(p.now) == "" {
			due = append(due, index)
		}
	}
	return due
}

func (p *Plan) firesOnPublish(r *rule) bool {
	switch pattern := r.pattern.(type) {
	case *once:
		return pattern.isNow()
	case *interval:
		return pattern.start != nil && pattern.start.at <= p.now
	}
	return false
}
