package schedule

import (
	"iter"
	"time"
)

// A search for one time gives up once it has passed over closed windows and days off for ten years.
// A rare rule gets a number of tries instead, however long they take.
const (
	searchSpan  = 3653 * dayMs
	searchTries = 60
)

// A placed time is an occurrence after any move to a business day.
type placed struct {
	occurrence
	nominal occurrence
	skip    Cause
	// skipThrough is the last instant for which skip has the same reason.
	skipThrough int64
}

// A scope says which times a search returns.
type scope int

const (
	// planned times are those that are yet to get a record, run or not.
	planned scope = iota
	// running times are the planned ones that are not skipped.
	running
	// named times include those that already have a record.
	named
)

// Times yields the planned times later than after, ordered by At and then by Rule. Skipped times
// are among them. Jitter and max_runs are left to the caller.
func (p *Plan) Times(after time.Time) iter.Seq[Time] {
	return p.merge(millis(after), endOfTime, planned)
}

// Runs is Times without the skipped times, which it passes over a day at a time.
func (p *Plan) Runs(after time.Time) iter.Seq[Time] {
	return p.merge(millis(after), endOfTime, running)
}

// RunsBetween is Runs up to and including until, and searches no further.
func (p *Plan) RunsBetween(after, until time.Time) iter.Seq[Time] {
	return p.merge(millis(after), millis(until), running)
}

func (p *Plan) merge(after, until int64, s scope) iter.Seq[Time] {
	type head struct {
		placed
		rule int
	}
	return func(yield func(Time) bool) {
		heads := make([]head, 0, 4)
		for i, r := range p.active {
			if t, ok := p.search(r, after, until, s); ok {
				heads = append(heads, head{t, i})
			}
		}
		for len(heads) > 0 {
			first := 0
			for i := range heads {
				if heads[i].at < heads[first].at {
					first = i
				}
			}
			h := &heads[first]
			if !yield(p.export(h.placed, h.rule)) {
				return
			}
			var more bool
			h.placed, more = p.search(&p.rules[h.rule], h.at, until, s)
			if !more {
				heads = append(heads[:first], heads[first+1:]...)
			}
		}
	}
}

// search returns a rule's first time in (after, until]. Every answer of this package comes from it.
func (p *Plan) search(r *rule, after, until int64, s scope) (placed, bool) {
	after = max(after, p.notBefore-1)
	until = min(until, p.notAfter)
	if r.from != nil {
		after = max(after, r.from.at-1)
	}
	for passed, end := 0, after+searchSpan; after < until && (after < end || passed < searchTries); {
		t, ok := p.place(r, after, s)
		if !ok || t.at > until {
			break
		}
		if p.window != nil && !p.window.holds(p.wall(t.at)) {
			after = p.window.closedUntil(p.clock, t.at) - 1
			passed++
			continue
		}
		if spent, ok := spanOf(r.state.Spent, t.at); ok && s != named {
			after = spent.Last
			continue
		}
		t.skip, t.skipThrough = p.skipOf(t.occurrence)
		if t.skip == "" || s != running {
			return t, true
		}
		// Skipped dates and freezes are finite lists, so they do not count towards the bound.
		after = t.skipThrough
		switch t.skip {
		case SkippedDate:
			end += dayMs
		case Frozen:
			end += t.skipThrough - t.at
		default:
			passed++
		}
	}
	return placed{}, false
}

func (p *Plan) place(r *rule, after int64, s scope) (placed, bool) {
	if p.moves() {
		return mover{p, r, s}.next(after)
	}
	o, ok := p.occurrence(r, after, s)
	return placed{occurrence: o, nominal: o}, ok
}

// occurrence returns what a rule names next, less what precedes its from or is settled.
func (p *Plan) occurrence(r *rule, after int64, s scope) (occurrence, bool) {
	if r.from != nil {
		after = max(after, r.from.at-1)
	}
	for {
		o, ok := r.next(after)
		settled, isSettled := spanOf(r.state.Settled, o.wall)
		if !ok || !isSettled || s == named {
			return o, ok
		}
		after = max(o.at, p.resolve(settled.Last).at-1)
	}
}

func (p *Plan) export(t placed, rule int) Time {
	out := Time{At: p.time(t.at), Rule: rule, Skip: t.skip}
	out.Nominal = out.At
	switch {
	case t.nominal != t.occurrence:
		out.Moved = Holiday
		out.Nominal = p.nominalTime(t.nominal)
	case t.gap:
		out.Moved = ClockChange
		out.Nominal = p.nominalTime(t.nominal)
	}
	return out
}

// nominalTime gives a reading that does not exist the offset from before the gap, so that it
// still shows as the rule named it.
func (p *Plan) nominalTime(o occurrence) time.Time {
	if !o.gap {
		return p.time(o.at)
	}
	name, offset := p.time(o.at - 1).Zone()
	return time.UnixMilli(o.wall - int64(offset)*secondMs).In(time.FixedZone(name, offset))
}
