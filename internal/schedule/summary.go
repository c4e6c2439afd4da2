package schedule

import (
	"slices"
	"strings"

	"belfry/internal/format"
)

// Summary words a whole trigger in one line, with all that narrows it and without its disabled rules.
func Summary(t Trigger) string {
	var lines []string
	for i, line := range Summaries(t) {
		switch {
		case t.Rules[i].Disabled:
		case line == "":
			lines = append(lines, "Unfinished rule")
		default:
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return "No active rule"
	}
	return strings.Join(slices.Concat(withBusinessDays(lines, t), limitWords(t)), "; ")
}

// LimitSummary is what Summary says after the rules.
func LimitSummary(t Trigger) string {
	return strings.Join(slices.Concat(withBusinessDays([]string{""}, t)[1:], limitWords(t)), "; ")
}

// withBusinessDays adds to the words of a trigger's rules what it does on days off.
func withBusinessDays(lines []string, t Trigger) []string {
	calendar := ""
	if name := t.CalendarName(); name != "" {
		calendar = " (" + name + " calendar)"
	}
	in := &reader{}
	switch in.choice("", t.NonBusinessDay, runAnyway, skipDayOff, movePrevious, moveNext) {
	case skipDayOff:
		if times, daily := strings.CutPrefix(lines[0], "Every day "); daily && len(lines) == 1 {
			return []string{"Every business day " + times + calendar}
		}
		return append(lines, "only on business days"+calendar)
	case movePrevious:
		return append(lines, "days off move to the business day before"+calendar)
	case moveNext:
		return append(lines, "days off move to the next business day"+calendar)
	}
	return lines
}

// limitWords words the rest of what narrows a trigger. A field that is half typed is left out.
func limitWords(t Trigger) []string {
	var limits []string
	in := &reader{setting: setting{clock: t.clock()}}
	if w := readWindow(in, t.Window); w != nil && in.problems == nil && (w.on != everyWeekday || w.length < dayMs) {
		limits = append(limits, "only "+w.words())
	}
	if s, ok := in.stamp("", t.NotBefore); ok {
		limits = append(limits, "not before "+s.words())
	}
	if s, ok := in.stamp("", t.NotAfter); ok {
		limits = append(limits, "not after "+s.words())
	}
	if t.MaxRuns > 0 {
		limits = append(limits, "at most "+format.Plural(t.MaxRuns, "run"))
	}
	if len(t.SkipDates) > 0 {
		limits = append(limits, "skipping "+skipWords(in, t.SkipDates))
	}
	if in.choice("", t.DSTGap, "shift", "skip") == "skip" {
		limits = append(limits, "not at a time that the clocks jump over")
	}
	return limits
}

// skipsListed is the most dates to skip that a summary names.
const skipsListed = 6

func skipWords(in *reader, dates []string) string {
	var names []string
	for _, text := range dates {
		s, ok := in.stamp("", text)
		if !ok || len(dates) > skipsListed {
			return format.Plural(len(dates), "date")
		}
		names = append(names, s.words())
	}
	return listed(names)
}

// IsValid reports whether a rule, taken by itself, has no problems.
func (r Rule) IsValid() bool { return Summaries(Trigger{Rules: []Rule{r}})[0] != "" }
