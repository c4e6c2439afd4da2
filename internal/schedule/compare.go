package schedule

import (
	"reflect"
	"slices"
	"time"
)

const (
	// CompareFor is how far ahead Compare looks.
	CompareFor = 30 * dayLength
	// compareLimit bounds the runs taken from each plan; it holds a run a minute for the whole time.
	compareLimit = 45_000
)

// Changes is what publishing does to a trigger's runs. Each list is in order of time.
type Changes struct {
	Added, Dropped []Time
	Moved          []Move
	// Unchanged counts the runs that stay; with very frequent rules it is a lower bound.
	Unchanged int
	// Until is the end of the comparison. Cut is set if there were so many runs that this is early.
	Until time.Time
	Cut   bool
}

// A Move is a run that takes place at another time.
type Move struct{ From, To Time }

// Compare lists the runs of the 30 days after now that differ between two plans of a trigger.
// Either is nil if the trigger is new or removed. The runs that publishing itself starts are not listed.
func Compare(live, draft *Plan, now time.Time) Changes {
	after := millis(now)
	until := millis(now.Add(CompareFor))
	var c Changes
	if shared := sharedRules(live, draft); len(shared) > 0 {
		// Leaving out what cannot differ keeps a one-second rule from hiding a change to a monthly one.
		same, _ := live.only(func(key string) bool { return shared[key] }).collect(after, until)
		c.Unchanged = len(same)
		differs := func(key string) bool { return !shared[key] }
		live = live.only(differs)
		draft = draft.only(differs)
	}
	was, wasUntil := live.collect(after, until)
	is, isUntil := draft.collect(after, until)
	end := min(wasUntil, isUntil)
	c.Until = time.UnixMilli(end).In(now.Location())
	c.Cut = end < until
	beyond := func(t Time) bool { return t.At.UnixMilli() > end }
	was = slices.DeleteFunc(was, beyond)
	is = slices.DeleteFunc(is, beyond)
	for len(was)+len(is) > 0 {
		switch {
		case len(is) == 0 || (len(was) > 0 && was[0].At.Before(is[0].At)):
			c.Dropped = append(c.Dropped, was[0])
			was = was[1:]
		case len(was) == 0 || is[0].At.Before(was[0].At):
			c.Added = append(c.Added, is[0])
			is = is[1:]
		default:
			c.Unchanged = c.Unchanged + 1
			was = was[1:]
			is = is[1:]
		}
	}
	c.pair(func(t Time) int64 { return t.Nominal.UnixMilli() })
	c.pair(func(t Time) int64 { return clock{t.At.Location()}.day(t.At.UnixMilli()) })
	slices.SortStableFunc(c.Moved, func(a, b Move) int { return a.From.At.Compare(b.From.At) })
	return c
}

// pair turns dropped and added runs into moves, in each group that loses as many as it gains.
func (c *Changes) pair(group func(Time) int64) {
	if len(c.Dropped) == 0 || len(c.Added) == 0 {
		return
	}
	lost := map[int64][]Time{}
	gained := map[int64]int{}
	for _, t := range c.Dropped {
		lost[group(t)] = append(lost[group(t)], t)
	}
	for _, t := range c.Added {
		gained[group(t)]++
	}
	balanced := func(t Time) bool { return len(lost[group(t)]) == gained[group(t)] }
	paired := map[int64]int{}
	for _, t := range c.Added {
		if g := group(t); balanced(t) {
			c.Moved = append(c.Moved, Move{From: lost[g][paired[g]], To: t})
			paired[g]++
		}
	}
	c.Dropped = slices.DeleteFunc(c.Dropped, balanced)
	c.Added = slices.DeleteFunc(c.Added, balanced)
}

// sharedRules finds, by key, the rules that have the same runs in both plans.
func sharedRules(a, b *Plan) map[string]bool {
	if a == nil || b == nil || a.remaining() >= 0 || b.remaining() >= 0 ||
		a.calendar != b.calendar || !reflect.DeepEqual(a.narrowing, b.narrowing) {
		return nil
	}
	shared := map[string]bool{}
	for _, r := range a.active {
		for _, other := range b.active {
			if r.key == other.key && reflect.DeepEqual(r.state, other.state) {
				shared[r.key] = true
			}
		}
	}
	return shared
}

// only returns the plan with all but some rules disabled.
func (p *Plan) only(keep func(key string) bool) *Plan {
	narrowed := *p
	narrowed.rules = slices.Clone(p.rules)
	for i, r := range p.rules {
		if !keep(r.key) {
			narrowed.rules[i].pattern = nil
		}
	}
	return &narrowed
}

// collect returns a plan's runs, and the instant up to which they are complete.
func (p *Plan) collect(after, until int64) ([]Time, int64) {
	if p == nil {
		return nil, until
	}
	left := p.remaining()
	if left > 0 {
		left = max(left-len(p.StartsOnPublish()), 0)
	}
	var runs []Time
	for t := range p.merge(after, until, running) {
		if len(runs) == left {
			break
		} else if len(runs) == compareLimit {
			return runs, t.At.UnixMilli() - 1
		}
		runs = append(runs, t)
	}
	return runs, until
}
