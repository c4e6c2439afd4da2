package schedule

import (
	"fmt"
	"slices"
	"time"

	"belfry/internal/cron"
	"belfry/internal/recur"
)

// Switch gives a rule another kind, keeping what carries over and filling in the rest.
// Switching the zero Rule makes a new one. An unknown kind leaves the rule as it is.
func Switch(r Rule, name string) Rule {
	read, problems := readRule(r, utcSetting)
	if problems != nil {
		return switchFrom(nil, r, name)
	}
	read.countFrom(read.anchor())
	return switchFrom(read.pattern, r, name)
}

// switchFrom is given the rule's pattern with its anchor, or nil if the rule is invalid.
func switchFrom(p pattern, r Rule, name string) Rule {
	k, ok := findKind(name)
	if old, _ := findKind(r.Kind); !ok || old.name == k.name {
		return r
	}
	known := translated(p, r, k.name)
	switched := Rule{Kind: k.name, Disabled: r.Disabled}
	for _, f := range ruleFields {
		if slices.Contains(k.fields, f.name) {
			f.copy(&switched, known)
		}
	}
	if _, problems := readRule(switched, utcSetting); problems.At("every") != "" {
		switched.Every = nil
	}
	k.fill(&switched)
	return switched
}

var utcSetting = setting{clock: clock{time.UTC}}

// translated returns a rule with its meaning also written in the fields of another kind.
func translated(from pattern, r Rule, to string) Rule {
	inExpression := r.Expr != ""
	// Cron and RRULE share the field, but not its language.
	r.Expr = ""
	if from == nil {
		return r
	}
	switch p := from.(type) {
	case *recurrence:
		r = withRecurrence(r, p, to)
	case *cronPattern:
		r = withChoices(r, p.expr, to)
	case *interval:
		if u, ok := findUnit(to); ok && u.size != monthLength && p.shortestGap()%u.size == 0 {
			r.Every = new(int(p.shortestGap() / u.size))
		}
		r.At = r.Start
		if p.start != nil {
			r.Time = clockWords(p.start.wall)
		}
	case *once:
		r.Start = r.At
		if p.dated {
			r.Time = clockWords(p.when.wall)
		} else if p.delay > 0 {
			r.Period = periodText(p.delay)
		}
	case *beat:
		r.Period = periodText(p.shortestGap())
	case *daily:
		r.Period = periodText(time.Duration(p.every) * dayLength)
	case *weekly:
		r.Period = fmt.Sprintf("%dw", p.every)
	}
	if o, err := outlineOf(from); err == nil {
		if inExpression {
			r = withTimes(r, o)
		}
		r = withOutline(r, o, to)
	}
	if to == cronKind.name {
		r.Expr = cronExpression(from)
	}
	return r
}

// withRecurrence carries over the step and the start.
func withRecurrence(r Rule, c *recurrence, to string) Rule {
	rule := c.rule()
	r.From = r.Start
	r.At = r.Start
	if to == rule.Freq.Noun()+"s" {
		r.Every = new(rule.Interval)
	}
	if len(rule.Minutes) > 0 {
		r.Minute = rule.Minutes[0]
	}
	if gap := c.shortestGap(); rule.Freq <= recur.Daily && gap <= maxDuration {
		r.Period = periodText(gap)
	}
	return r
}

func withChoices(r Rule, expr *cron.Expr, to string) Rule {
	b, ok := expr.Builder()
	if !ok {
		return r
	}
	r.Minute = b.Minute
	r.Days = b.Days
	for _, day := range b.Weekdays {
		r.Weekdays = append(r.Weekdays, weekdayValue(time.Weekday(day)))
	}
	if b.Period != cron.Minutely && b.Period != cron.Hourly {
		r.Time = fmt.Sprintf("%02d:%02d", b.Hour, b.Minute)
		return r
	}
	r.Period = periodText(expr.ShortestGap())
	if to == string(b.Period)+"s" {
		r.Every = new(max(b.Step, 1))
	}
	return r
}
