package schedule

import (
	"slices"
	"strings"
	"time"
)

// Two rules are compared over their next times, and at probes that wander through the hours and
// weekdays of more than four years.
const (
	comparedTimes = 100
	probes        = 1500
	probeStep     = 25*hourMs + 7*minuteMs + 11*secondMs
	farProbeStep  = 1000 * dayMs
	// In 28 years a clock change falls on each date that it can.
	changesCompared = 28 * 366 * dayMs
	changeProbeStep = 30 * minuteMs
)

// Convert gives one of a trigger's rules another kind, and reports whether that changes its times.
// Where cron cannot say the same the expression is left empty, as a near miss would pass for a translation.
func Convert(t Trigger, index int, kind string, env Env) (converted Rule, changed bool) {
	before := rulesAt(t, env)
	if index >= len(before.rules) || before.rules[index].pattern == nil {
		return Switch(t.Rules[index], kind), false
	}
	old := &before.rules[index]
	// Only the plan knows the anchor, which decides the months of a quarterly rule.
	converted = switchFrom(old.pattern, t.Rules[index], kind)
	if _, already := old.pattern.(*recurrence); converted.Kind == rruleKind.name && !already {
		converted = exporter{before, old}.asRecurrence(converted)
	}
	t.Rules = slices.Clone(t.Rules)
	t.Rules[index] = converted
	after := rulesAt(t, env)

	// No other kind knows a calendar's holidays, whichever it has today.
	needsCalendar := countsBusinessDays(old.pattern) && t.CalendarName() != ""
	changed = needsCalendar || !sameTimes(before, after, index)
	if changed && converted.Kind == cronKind.name {
		converted.Expr = ""
	}
	return converted, changed
}

// asRecurrence fills in a rule of the kind rrule, with the first event if it takes several.
func (e exporter) asRecurrence(r Rule) Rule {
	if !e.hasRuns(e.rule) {
		return r
	}
	events, err := e.events()
	if err != nil || len(events) == 0 {
		return r
	}
	start := events[0].start
	if events[0].elapsed {
		start = e.wall(start)
	}
	r.Expr = events[0].rule.String()
	r.Start = strings.TrimSuffix(wallTime(start).Format(time.DateTime), ":00")
	return r
}

func sameTimes(a, b *Plan, index int) bool {
	if b.rules[index].pattern == nil {
		return false
	}
	following := func(after int64) (next int64, same bool) {
		inA, okA := a.search(&a.rules[index], after, endOfTime, named)
		inB, okB := b.search(&b.rules[index], after, endOfTime, named)
		return max(inA.at, after), okA == okB && inA.at == inB.at
	}
	at := a.now
	for range comparedTimes {
		next, same := following(at)
		if !same {
			return false
		}
		at = next
	}
	for probe := range int64(probes) {
		if _, same := following(a.now + probe*probeStep); !same {
			return false
		}
	}
	// The same readings may meet a clock change in different ways.
	for s := a.stretchAt(a.now); s.end < min(a.now+changesCompared, endOfTime); s = a.stretchAt(s.end) {
		for at := s.end - 2*hourMs; at <= s.end+2*hourMs; at += changeProbeStep {
			if _, same := following(at - 1); !same {
				return false
			}
		}
	}
	// One of them may have an end that lies further off.
	for far := a.now; far < endOfTime; far += farProbeStep {
		if _, same := following(far); !same {
			return false
		}
	}
	// An interval without a start moves with the moment of publishing, even if it agrees just now.
	return countsFromPublishing(&a.rules[index]) == countsFromPublishing(&b.rules[index])
}

func countsFromPublishing(r *rule) bool {
	i, ok := r.pattern.(*interval)
	return ok && (i.start == nil || i.fromStarted)
}

// Copy returns a trigger whose rules, published anew, fall on the times of the live ones.
func Copy(t Trigger, env Env) Trigger {
	p := rulesAt(t, env)
	t = Pin(t, env.States)
	for index, r := range p.active {
		i, isInterval := r.pattern.(*interval)
		if isInterval && !r.isNew && i.start == nil && !i.fromStarted {
			// A start in the past would add a run on publishing.
			next, _ := i.next(p.now)
			t.Rules[index].Start = FormatTime(time.UnixMilli(next.at), p.loc)
		}
	}
	return t
}

// FirstWeekFrom is for a new rule of every few weeks whose from lies after the last run of its week.
// Counted from that week, it would pass over the first of its weekdays to come; this returns that
// day as a from. Stored documents rely on the week of from being week 0, so only the editor applies it.
func FirstWeekFrom(t Trigger, index int, env Env) (from string, ok bool) {
	p := rulesAt(t, env)
	if index >= len(p.rules) {
		return "", false
	}
	day, ok := p.rules[index].passedOver()
	return dateOf(day).Format(time.DateOnly), ok
}

func (r *rule) passedOver() (day int64, ok bool) {
	w, isWeekly := r.pattern.(*weekly)
	if !isWeekly || w.every == 1 || r.from == nil || !r.isNew {
		return 0, false
	}
	everyWeek := *w
	everyWeek.every = 1
	first, _ := everyWeek.next(r.from.at - 1)
	day = dayOf(first.wall)
	return day, weekOf(day) != w.origin
}
