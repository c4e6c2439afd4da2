package schedule

import (
	"cmp"
	"slices"
	"time"
)

const (
	// settledFor is how long an occurrence is remembered after the day that it names.
	settledFor = longestClosure * dayMs
	// maxOvertaken bounds the missed times that one edit reports for one rule.
	maxOvertaken = 1000
)

// Recalendar takes the plans of one trigger before and after its calendar is edited at now. It
// returns states in which no occurrence that has had its time can come again, and the times that
// the edit moved into the past, which are missed. Their At is where they moved to.
func Recalendar(old, edited *Plan, now time.Time) (States, []Time) {
	states := edited.States()
	var missed []Time
	for index, r := range edited.active {
		if index >= len(old.rules) || old.rules[index].key != r.key || old.rules[index].pattern == nil {
			continue
		}
		e := calendarEdit{old: old, edited: edited, index: index, now: millis(now)}
		if countsBusinessDays(r.pattern) {
			e.compareMonth()
		} else if edited.moves() {
			e.compareDays()
		}
		state := states[r.key]
		state.Settled = tidy(append(state.Settled, e.settled...), e.now-settledFor)
		states[r.key] = state
		missed = append(missed, e.missed...)
	}
	slices.SortStableFunc(missed, func(a, b Time) int { return a.At.Compare(b.At) })
	return states, slices.CompactFunc(missed, func(a, b Time) bool { return a.At.Equal(b.At) && a.Rule == b.Rule })
}

// A calendarEdit works out what an edit does to one rule.
type calendarEdit struct {
	old, edited *Plan
	index       int
	now         int64
	settled     []Span
	missed      []Time
}

// activation is the instant up to which the rule's times were never planned.
func (e *calendarEdit) activation() int64 {
	if e.old.FromStart(e.index) {
		return 0
	}
	return e.old.rules[e.index].state.Anchor
}

// compareMonth handles "the nth business day", which has each of its times once a month wherever it falls.
func (e *calendarEdit) compareMonth() {
	month := monthOf(e.old.day(e.now))
	moved := e.occurrencesIn(e.edited, month)
	before := e.occurrencesIn(e.old, month)
	var passed []int64
	for _, was := range before {
		twin := slices.IndexFunc(moved, func(is occurrence) bool { return timeOfDay(is.wall) == timeOfDay(was.wall) })
		switch {
		case was.at <= e.now && was.at > e.activation():
			passed = append(passed, timeOfDay(was.wall))
		case was.at > e.now && twin >= 0 && moved[twin].at <= e.now:
			e.miss(placed{occurrence: moved[twin], nominal: moved[twin]})
		}
	}
	if len(passed) == 0 {
		return
	}
	// Where all have passed, the days join into one span.
	hours := Span{0, dayMs - 1}
	if len(passed) < len(before) {
		hours = Span{slices.Min(passed), slices.Max(passed)}
	}
	for day := firstDayOf(month); day < firstDayOf(month+1); day++ {
		e.settled = append(e.settled, Span{day*dayMs + hours.First, day*dayMs + hours.Last})
	}
}

func (e *calendarEdit) occurrencesIn(p *Plan, month int64) (found []occurrence) {
	for after := p.dayStart(firstDayOf(month)) - 1; ; {
		o, ok := p.occurrence(&p.rules[e.index], after, planned)
		if !ok || dayOf(o.wall) >= firstDayOf(month+1) {
			return found
		}
		found = append(found, o)
		after = o.at
	}
}

// compareDays handles moves. Only the days off around today, in either calendar, can cross now.
func (e *calendarEdit) compareDays() {
	today := e.old.day(e.now)
	first := today
	last := today
	for _, p := range []*Plan{e.old, e.edited} {
		before, _ := p.businessDay(today-1, -1)
		following, _ := p.businessDay(today+1, 1)
		first = min(first, before)
		last = max(last, following)
	}
	for day := first; day <= last; day++ {
		if e.old.target(day) == e.edited.target(day) {
			continue
		}
		passed := e.old.passed(day, e.now)
		if unplanned := e.old.passed(day, e.activation()); unplanned < passed {
			e.settled = append(e.settled, Span{unplanned, passed - 1})
		}
		e.missBetween(passed, e.edited.passed(day, e.now))
	}
}

// passed returns the reading before which all of a day's occurrences have had their time by now.
func (p *Plan) passed(day, now int64) int64 {
	return day*dayMs + min(max(p.wall(now)+1-p.target(day)*dayMs, 0), dayMs)
}

// missBetween notes the occurrences whose readings lie from one wall up to another, within a day.
func (e *calendarEdit) missBetween(from, until int64) {
	p := e.edited
	after := p.resolve(from).at - 1
	for from < until && len(e.missed) < maxOvertaken {
		o, ok := p.occurrence(&p.rules[e.index], after, planned)
		if !ok || o.wall >= until {
			return
		}
		after = o.at
		if o.wall >= from {
			e.miss(placed{occurrence: p.resolve(p.target(dayOf(o.wall))*dayMs + timeOfDay(o.wall)), nominal: o})
		}
	}
}

// miss notes a time unless it would not have run, or joins one that already has a record.
func (e *calendarEdit) miss(t placed) {
	_, runs := e.edited.search(&e.edited.rules[e.index], t.at-1, t.at, running)
	_, recorded := e.old.search(&e.old.rules[e.index], t.at-1, t.at, named)
	if runs && (!recorded || t.at <= e.activation()) {
		e.missed = append(e.missed, e.edited.export(t, e.index))
	}
}

// tidy sorts and joins spans, and drops those that end before oldest.
func tidy(spans []Span, oldest int64) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	var kept []Span
	for _, s := range spans {
		switch last := len(kept) - 1; {
		case s.Last < oldest:
		case last >= 0 && s.First <= kept[last].Last+1:
			kept[last].Last = max(kept[last].Last, s.Last)
		default:
			kept = append(kept, s)
		}
	}
	return kept
}
