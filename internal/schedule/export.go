package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"belfry/internal/recur"
	"belfry/internal/zone"
)

// An Export is a trigger's runs to come in another tool's notation.
type Export struct {
	// Notation is "cron", "rrule" or "oncalendar", and Label its name for people.
	Notation, Label string
	// Expressions together name exactly the trigger's times on the clock. There are none if WhyNot is set.
	Expressions []string
	// Notes say what to mind when using them.
	Notes  []string
	WhyNot string
}

// maxExpressions is the most that anyone would paste.
const maxExpressions = 12

// A notation writes one rule. Its error ends the sentence "Cron cannot say this, because".
type notation struct {
	name, label string
	write       func(exporter) ([]string, error)
}

var notations = []notation{
	{"cron", "Cron", exporter.cron},
	{"rrule", "RRULE", exporter.rrule},
	{"oncalendar", "OnCalendar", exporter.onCalendar},
}

// Exports writes the runs after Env.Now as cron, RRULE and OnCalendar.
func (p *Plan) Exports() []Export {
	p = p.Thawed() // a freeze is no part of the schedule
	var exports []Export
	for _, n := range notations {
		export := Export{Notation: n.name, Label: n.label}
		expressions, err := p.expressions(n)
		if err != nil {
			export.WhyNot = fmt.Sprintf("%s cannot say %v.", n.label, err)
		} else {
			export.Expressions = expressions
			export.Notes = p.exportNotes(n, expressions)
		}
		exports = append(exports, export)
	}
	return exports
}

func (p *Plan) expressions(n notation) ([]string, error) {
	if err := p.inexpressible(); err != nil {
		return nil, fmt.Errorf("this, because %w", err)
	}
	var all []string
	for index, r := range p.active {
		if !p.hasRuns(r) {
			continue
		}
		written, err := n.write(exporter{p, r})
		if err != nil && len(p.rules) > 1 {
			return nil, fmt.Errorf("rule %d, because %w", index+1, err)
		} else if err != nil {
			return nil, fmt.Errorf("this, because %w", err)
		}
		all = append(all, written...)
		if len(all) > maxExpressions {
			return nil, fmt.Errorf("this in %d expressions or fewer", maxExpressions)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("this, because %w", errNoRun)
	}
	return all, nil
}

// inexpressible finds what no notation can say.
func (p *Plan) inexpressible() error {
	w := p.window
	usesCalendar := p.onDayOff != runAnyway
	for index, r := range p.rules {
		if r.key == "" && !r.disabled {
			return errors.New("a rule is unfinished")
		} else if p.FromStart(index) {
			return errors.New("it counts from when each run starts")
		}
		usesCalendar = usesCalendar || countsBusinessDays(r.pattern)
	}
	switch {
	case usesCalendar && p.namesCalendar:
		return errors.New("it goes by a calendar's holidays")
	case p.moves():
		return errors.New("it moves runs to business days")
	case p.policy.MaxRuns > 0:
		return errors.New("its limit counts runs that start, not planned times")
	case w != nil && (w.opens%minuteMs != 0 || w.length%minuteMs != 0):
		return errors.New("its window opens or closes within a minute")
	case w != nil && w.opens+w.length > dayMs && w.on != everyWeekday:
		return errors.New("its window runs past midnight on chosen weekdays")
	}
	return nil
}

func (p *Plan) exportNotes(n notation, expressions []string) (notes []string) {
	if n.name == "cron" {
		notes = append(notes, "Read it in the zone "+p.loc.String()+".")
		if slices.ContainsFunc(expressions, isExtendedCron) {
			notes = append(notes, "It uses syntax that a classic crontab lacks, such as seconds, L, W or #.")
		}
	}
	elapsed := n.name == "rrule" && !strings.Contains(strings.Join(expressions, ""), "TZID")
	if _, changes := zone.NextChange(p.time(p.now), p.loc); changes && !elapsed {
		notes = append(notes, "Other tools have their own way with times that a clock change skips or repeats.")
	}
	if len(p.StartsOnPublish()) > 0 {
		notes = append(notes, "It leaves out the run that publishing starts.")
	}
	if p.policy.Jitter > 0 {
		notes = append(notes, "It leaves out the random delay.")
	}
	return notes
}

// An exporter writes one rule of a plan, which has a run to come.
type exporter struct {
	*Plan
	rule *rule
}

// openWeekdays are those that the window and the days off leave.
func (e exporter) openWeekdays() weekdays {
	open := everyWeekday
	if e.window != nil {
		open &= e.window.on
	}
	if e.onDayOff == skipDayOff {
		open &= mondayToFriday
	}
	return open
}

// isNarrowed reports whether the trigger keeps the rule to some hours or weekdays.
func (e exporter) isNarrowed() bool {
	return e.openWeekdays() != everyWeekday || (e.window != nil && e.window.length < dayMs)
}

// outline is the rule's, within those hours and weekdays.
func (e exporter) outline() (outline, error) {
	o, err := outlineOf(e.rule.pattern)
	if err != nil || !e.isNarrowed() {
		return o, err
	}
	o.grids = within(o.grids, e.window)
	switch open := e.openWeekdays(); {
	case open == everyWeekday || (o.workday != 0 && open&mondayToFriday == mondayToFriday):
	case o.workday != 0:
		return o, errors.New("it keeps a business day to some weekdays")
	case len(o.weekdays) == 0:
		o.weekdays = open.list()
	default:
		o.weekdays = slices.DeleteFunc(slices.Clone(o.weekdays), func(w recur.Weekday) bool { return !open.has(w.Day) })
	}
	return o, nil
}

// unbounded is for notations that have no beginning, end or exceptions.
func (e exporter) unbounded() error {
	c, isRecurrence := e.rule.pattern.(*recurrence)
	switch {
	case e.notAfter < endOfTime-1 || (isRecurrence && (c.written.Count > 0 || c.written.Until != "")):
		return errors.New("it has an end")
	case e.beginsAt() > e.now+1 && e.holdsBack():
		return errors.New("it does not begin until " + momentWords(e.wall(e.beginsAt())))
	case len(e.skipped(1)) > 0:
		return errors.New("it skips dates")
	}
	return nil
}

// beginsAt is the first instant at which the rule may yet run.
func (e exporter) beginsAt() int64 {
	begins := max(e.now+1, e.notBefore)
	if e.rule.from != nil {
		begins = max(begins, e.rule.from.at)
	}
	if c, ok := e.rule.pattern.(*recurrence); ok && c.start != nil {
		begins = max(begins, c.start.at)
	}
	return begins
}

// holdsBack reports whether a beginning that lies ahead keeps any time from running.
func (e exporter) holdsBack() bool {
	o, err := e.outline()
	if err != nil {
		return true
	}
	if counted, err := o.uncounted(); err == nil {
		o = counted
	}
	from := e.wall(e.now) + 1
	if len(o.years) > 0 {
		from = max(from, firstDayOf(12*int64(o.years[0]))*dayMs)
	}
	for _, r := range o.recurrences() {
		first, ok := seriesReadings(r.Series(dateOf(o.countedFrom())))(from)
		if ok && e.resolve(first).at < e.beginsAt() {
			return true
		}
	}
	return false
}

// skipped lists up to limit of the rule's times to come that are among the dates to skip.
func (e exporter) skipped(limit int) (times []occurrence) {
	var spans []Span
	for _, day := range e.skippedDays {
		spans = append(spans, Span{e.dayStart(day), e.dayStart(day+1) - 1})
	}
	for _, at := range e.skippedTimes {
		spans = append(spans, Span{at, at})
	}
	for _, span := range tidy(spans, e.now) {
		for after := max(span.First-1, e.now); len(times) < limit; {
			t, ok := e.search(e.rule, after, span.Last, planned)
			if !ok {
				break
			}
			if t.skip == SkippedDate {
				times = append(times, t.occurrence)
			}
			after = max(t.at, after+1)
		}
	}
	return times
}

// firstRun is a time on which an expression can begin.
func (e exporter) firstRun() occurrence {
	t, _ := e.search(e.rule, e.now, endOfTime, running)
	return t.occurrence
}
