package notation

import (
	"slices"
	"strings"
	"time"

	"belfry/internal/recur"
	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
	"belfry/internal/zone"
)

func (d *draft) readICalendar(text string) error {
	d.notation = "RRULE"
	e, err := parseICalendar(text)
	if err != nil {
		return err
	}
	start, err := d.readStart(e)
	if err != nil {
		return err
	}
	alone := len(e.rules) == 1 && len(e.added) == 0
	for _, p := range e.rules {
		if err := d.readRRule(p.value, start, alone); err != nil {
			return err
		}
	}
	if err := d.refuseSharedTimes(); err != nil {
		return err
	}
	if len(e.rules) == 0 && start != nil {
		e.added = append(e.added, *e.start)
	}
	if err := d.addDates(e.added, start); err != nil {
		return err
	}
	return d.skipDates(e.except)
}

// readStart gives nil for an event without DTSTART.
func (d *draft) readStart(e event) (*moment, error) {
	if e.start == nil {
		return nil, nil
	}
	moments, err := e.start.moments()
	if err != nil {
		return nil, err
	}
	if len(moments) > 1 {
		return nil, reading.Refuse(e.start.value, "DTSTART takes one date; further ones belong in RDATE")
	}
	start := &moments[0]
	if year := start.wall.Year(); year < 1970 || year > 2199 {
		return nil, reading.Refuse(e.start.value, "the year of DTSTART must be from 1970 to 2199")
	}
	if start.loc != nil {
		d.namedZone = start.loc.String()
	}
	if start.dateOnly && len(e.rules) == 0 {
		d.assume(atMidnight)
	}
	return start, nil
}

const atMidnight = "No time of day is given, so it runs at midnight."

func (d *draft) readRRule(text string, start *moment, alone bool) error {
	rule, err := recur.Parse(text)
	if err != nil {
		return reading.Refuse(blamedPart(text, err), "%s", err)
	}
	if (start == nil || start.dateOnly) && rule.Freq >= recur.Daily && len(rule.Hours) == 0 {
		if len(rule.Minutes) > 0 {
			return reading.Refuse("BYMINUTE", "BYMINUTE needs an hour; add BYHOUR, or a DTSTART with a time")
		}
		d.assume(atMidnight)
	}
	if end, ok := rule.End(); ok && end.DateOnly && (start == nil || !start.dateOnly) {
		d.assume("UNTIL has no time, so all of that day is included.")
	}
	if start == nil {
		return d.addWithoutStart(rule, alone)
	}
	if first, ok := rule.Series(start.wall).Next(start.wall.Unix()); ok && first != start.wall.Unix() && start.instant(d.location()).After(d.setting.Now) {
		d.assume("DTSTART does not fit the rule, so it is where counting begins and is not itself a run.")
	}
	return d.addRecurrence(rule, start.wall, alone)
}

// blamedPart finds the part of a rule that an error names.
func blamedPart(text string, err error) string {
	for part := range strings.SplitSeq(text, ";") {
		name, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(part)), "=")
		if name != "" && strings.HasPrefix(strings.TrimPrefix(err.Error(), `"`), name) {
			return part
		}
	}
	return ""
}

func (d *draft) addWithoutStart(rule recur.Rule, alone bool) error {
	if rule.Freq > recur.Daily && len(rule.Weeks)+len(rule.YearDays)+len(rule.MonthDays)+len(rule.Weekdays) == 0 {
		return reading.Refuse("FREQ="+rule.Freq.String(), "this rule does not say which day of the %s it is on; add DTSTART, BYDAY or BYMONTHDAY", rule.Freq.Noun())
	}
	now := zone.Wall(d.setting.Now, d.location())
	today := now.Truncate(day)
	if rule.Interval > 1 && (rule.NeedsStart() != "" || rule.Freq < recur.Daily) {
		d.assume("There is no DTSTART, so INTERVAL counts from the start of today.")
	}
	if rule.Count == 0 {
		return d.addRecurrence(rule, today, alone)
	}
	d.assume("There is no DTSTART, so COUNT counts from now.")
	endless := rule
	endless.Count = 0
	first, ok := endless.Series(today).Next(now.Unix() + 1)
	if !ok {
		return reading.Refuse("", "no time fits all the parts of this rule, so it would never run")
	}
	return d.addRecurrence(rule.From(today), time.Unix(first, 0).UTC(), alone)
}

// longestCount is the most runs that are counted out to find the last.
const longestCount = 1000

// addRecurrence takes a start whose fields are a clock reading. A rule that is alone may give its end to the trigger.
func (d *draft) addRecurrence(rule recur.Rule, start time.Time, alone bool) error {
	end, hasUntil := rule.End()
	plain, ok := ordinaryRecurrence(rule, start)
	if !ok || (hasUntil || rule.Count > 0) && !alone || rule.Count > longestCount {
		return d.addRule(schedule.Rule{Kind: "rrule", Expr: rule.String(), Start: wallText(start)})
	}
	begins, _ := zone.Resolve(start, d.location())
	if begins.After(d.setting.Now) || rule.Interval > 1 && !rule.RepeatsDaily() {
		plain.From = wallText(start)
	}
	switch {
	case rule.Count > 0:
		last := start.Unix()
		for second := range rule.Series(start).From(last) {
			last = second
		}
		d.trigger.NotAfter = wallText(time.Unix(last, 0).UTC())
	case hasUntil && end.At.Year() > 2199:
	case hasUntil && end.DateOnly:
		d.trigger.NotAfter = end.At.Format(time.DateOnly)
	case hasUntil && end.InUTC:
		d.trigger.NotAfter = schedule.FormatTime(end.At, d.location())
	case hasUntil:
		d.trigger.NotAfter = wallText(end.At)
	}
	return d.addRule(plain)
}

func wallText(wall time.Time) string { return schedule.FormatTime(wall, time.UTC) }

// refuseSharedTimes looks at the coming runs of several rules. A calendar shows a shared time once, and Belfry would run it twice.
func (d *draft) refuseSharedTimes() error {
	const runsCompared = 400
	if len(d.trigger.Rules) < 2 {
		return nil
	}
	plan, err := d.plan(d.trigger.Rules...)
	if err != nil {
		return err
	}
	var previous time.Time
	compared := 0
	for run := range plan.Runs(d.setting.Now) {
		if run.At.Equal(previous) {
			return reading.Refuse("RRULE", "two of these RRULEs name %s, which would run twice; join them into one", schedule.FormatTime(run.At, plan.Location()))
		}
		previous = run.At
		compared++
		if compared == runsCompared {
			break
		}
	}
	return nil
}

// addDates gives each RDATE a rule of its own, unless it has passed or an RRULE names it already.
func (d *draft) addDates(added []property, start *moment) error {
	if len(added) == 0 {
		return nil
	}
	isNamed := func(time.Time) bool { return false }
	if len(d.trigger.Rules) > 0 {
		plan, err := d.plan(d.trigger.Rules...)
		if err != nil {
			return err
		}
		isNamed = func(at time.Time) bool {
			return len(slices.Collect(plan.RunsBetween(at.Add(-time.Millisecond), at))) > 0
		}
	}
	moments, err := allMoments(added)
	if err != nil {
		return err
	}
	slices.SortFunc(moments, func(a, b moment) int { return a.wall.Compare(b.wall) })
	for _, m := range moments {
		if m.dateOnly && start != nil && !start.dateOnly {
			d.assume("An RDATE without a time runs at the time of DTSTART.")
			m.wall = m.wall.Add(start.wall.Sub(start.wall.Truncate(day)))
		} else if m.dateOnly {
			d.assume(atMidnight)
		}
		at := m.instant(d.location())
		if !at.After(d.setting.Now) {
			d.assume("Single dates that have passed are left out.")
		} else if !isNamed(at) {
			err = d.addRule(schedule.Rule{Kind: "once", At: schedule.FormatTime(at, d.location())})
		}
	}
	return err
}

func (d *draft) skipDates(except []property) error {
	moments, err := allMoments(except)
	for _, m := range moments {
		text := schedule.FormatTime(m.instant(d.location()), d.location())
		if m.dateOnly {
			text = m.wall.Format(time.DateOnly)
		}
		d.trigger.SkipDates = append(d.trigger.SkipDates, text)
	}
	slices.Sort(d.trigger.SkipDates)
	d.trigger.SkipDates = slices.Compact(d.trigger.SkipDates)
	return err
}

func allMoments(properties []property) ([]moment, error) {
	var all []moment
	for _, p := range properties {
		moments, err := p.moments()
		if err != nil {
			return nil, err
		}
		all = append(all, moments...)
	}
	return all, nil
}
