package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/internal/cron"
)

// Switch gives a rule another kind, keeping what carries over and filling in the rest.
// Switching the zero Rule makes a new one. An unknown kind leaves the rule as it is.
func Switch(r Rule, name string) Rule {
	k, ok := findKind(name)
	if old, _ := findKind(r.Kind); !ok || old.name == k.name {
		return r
	}
	known := translated(r, k.name)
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
func translated(r Rule, to string) Rule {
	read, problems := readRule(r, utcSetting)
	if problems != nil {
		return r
	}
	switch p := read.pattern.(type) {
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
	case *beat, *daily:
		r.Period = periodText(p.shortestGap())
	case *weekly:
		r.Period = fmt.Sprintf("%dw", p.every)
	}
	r.Expr = ""
	if to == cronKind.name {
		r.Expr = expression(read.pattern)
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
		r.Weekdays = append(r.Weekdays, strings.ToLower(time.Weekday(day).String()[:3]))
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

// expression writes a pattern as cron, as nearly as cron can say it, or gives "".
func expression(p pattern) string {
	var b cron.Builder
	var sinceMidnight int64
	switch p := p.(type) {
	case *beat:
		switch p.unit {
		case secondMs:
			return strings.Replace(fmt.Sprintf("*/%d * * * * *", p.every), "*/1 ", "* ", 1)
		case minuteMs:
			return cron.Builder{Period: cron.Minutely, Step: int(p.every)}.Expr()
		}
		return cron.Builder{Period: cron.Hourly, Step: int(p.every), Minute: int(p.minute)}.Expr()
	case *daily:
		b.Period = cron.Daily
		sinceMidnight = p.times[0]
	case *weekly:
		b.Period = cron.Weekly
		sinceMidnight = p.times[0]
		for day := range 7 {
			if p.on.has(time.Weekday(day)) {
				b.Weekdays = append(b.Weekdays, day)
			}
		}
	case *monthly:
		return withSeconds(p.times[0], fmt.Sprintf("%d %d %s", p.times[0]/minuteMs%60, p.times[0]/hourMs, p.cronDays()))
	default:
		return ""
	}
	b.Hour = int(sinceMidnight / hourMs)
	b.Minute = int(sinceMidnight / minuteMs % 60)
	return withSeconds(sinceMidnight, b.Expr())
}

func withSeconds(sinceMidnight int64, expr string) string {
	if second := sinceMidnight / secondMs % 60; second != 0 {
		return fmt.Sprint(second, " ", expr)
	}
	return expr
}

// cronDays writes the day, month and weekday fields.
func (m *monthly) cronDays() string {
	months := m.cronMonths()
	switch {
	case m.business && m.nth < 0:
		return "LW " + months + " *"
	case m.business:
		return "1W " + months + " *"
	case m.nth < 0:
		return fmt.Sprintf("* %s %dL", months, m.weekday)
	case m.nth > 0:
		return fmt.Sprintf("* %s %d#%d", months, m.weekday, m.nth)
	}
	var dates []string
	for date := 1; date <= 31; date++ {
		if m.dates&(1<<date) != 0 {
			dates = append(dates, fmt.Sprint(date))
		}
	}
	for back := range 31 {
		if m.datesFromEnd&(2<<back) != 0 {
			dates = append(dates, strings.TrimSuffix(fmt.Sprint("L-", back), "-0"))
		}
	}
	return strings.Join(dates, ",") + " " + months + " *"
}

// cronMonths lists the months if they are the same every year.
func (m *monthly) cronMonths() string {
	if m.every == 1 || 12%m.every != 0 {
		return "*"
	}
	var months []string
	for month := m.origin % m.every; month < 12; month += m.every {
		months = append(months, fmt.Sprint(month+1))
	}
	return strings.Join(months, ",")
}
