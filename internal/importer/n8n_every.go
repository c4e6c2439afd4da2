package importer

import (
	"cmp"
	"fmt"
	"time"

	"belfry/internal/schedule"
)

// elapsed makes the rule for every so many seconds, minutes or hours. A count too large for its
// unit moves to the unit that holds it, or becomes an interval.
func (r *ruleReader) elapsed(period time.Duration, minute int) []schedule.Rule {
	count := func(unit time.Duration) *int { return new(int(period / unit)) }
	switch {
	case period < time.Minute:
		return []schedule.Rule{{Kind: "seconds", Every: count(time.Second)}}
	case period < time.Hour && period%time.Minute == 0:
		return []schedule.Rule{{Kind: "minutes", Every: count(time.Minute)}}
	case period < day && period%time.Hour == 0:
		return []schedule.Rule{{Kind: "hours", Every: count(time.Hour), Minute: minute}}
	case period%day == 0:
		return r.days(*count(day), fmt.Sprintf("00:%02d", minute))
	}
	r.noteOn(r.node, "Every %s becomes an interval, counted from when the flow is published.", duration(period))
	return []schedule.Rule{{Kind: "interval", Period: duration(period)}}
}

// hours follows the clock where the count divides a day, as in n8n, and otherwise goes on from the last run.
func (r *ruleReader) hours(every, minute int) []schedule.Rule {
	rules := r.elapsed(time.Duration(every)*time.Hour, minute)
	if last := r.lastRun("hours", every); !last.IsZero() && every < 24 && 24%every != 0 {
		rules[0].From = last.Format("2006-01-02 15:04")
		r.noteOn(r.node, "Rule %d keeps in step with its last run in the export, taken to be in the hour from %s.", r.index+1, rules[0].From)
	}
	return rules
}

// months counts from January where the count divides a year, as n8n does whenever the workflow was activated.
func (r *ruleReader) months(every, dayOfMonth int, timeOfDay string) []schedule.Rule {
	if 12%every == 0 {
		r.from = time.Date(r.today().Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	} else {
		r.from = cmp.Or(r.lastRun("months", every), r.from)
	}
	return []schedule.Rule{{Kind: "months", Every: &every, Days: []int{dayOfMonth}, Time: timeOfDay, From: r.anchor(every)}}
}

func (r *ruleReader) days(every int, timeOfDay string) []schedule.Rule {
	if every <= 31 {
		return []schedule.Rule{{Kind: "days", Every: &every, Time: timeOfDay, From: r.anchor(every)}}
	}
	if every%7 != 0 {
		return []schedule.Rule{r.longInterval(every, r.anchorDate(), timeOfDay)}
	}
	return r.weeks(every/7, []time.Weekday{r.anchorDate().Weekday()}, timeOfDay)
}

// weeks keeps n8n's weeks, which begin on Sunday. Belfry's begin on Monday, so in a rule that
// passes over weeks, Sunday is counted apart from the days after it.
func (r *ruleReader) weeks(every int, days []time.Weekday, timeOfDay string) []schedule.Rule {
	rule := func(days []time.Weekday, from string) schedule.Rule {
		names := make([]string, len(days))
		for i, d := range days {
			names[i] = weekdayNames[d]
		}
		return schedule.Rule{Kind: "weeks", Every: &every, Weekdays: names, Time: timeOfDay, From: from}
	}
	split := days[0] == time.Sunday && len(days) > 1
	if every == 1 || every <= 52 && !split && r.from.IsZero() {
		return []schedule.Rule{rule(days, r.anchor(every))}
	}
	anchor := r.anchorDate()
	dateOf := func(d time.Weekday) time.Time { return anchor.AddDate(0, 0, int(d-anchor.Weekday())) }
	var rules []schedule.Rule
	if every > 52 {
		for _, d := range days {
			rules = append(rules, r.longInterval(every*7, dateOf(d), timeOfDay))
		}
		return rules
	}
	if split {
		rules = append(rules, rule(days[:1], dateOf(time.Sunday).Format(time.DateOnly)))
		days = days[1:]
	}
	return append(rules, rule(days, dateOf(days[0]).Format(time.DateOnly)))
}

// longInterval stands in for more days than a days or weeks rule counts. It starts after today,
// because an interval whose start has passed fires as soon as it is published.
func (r *ruleReader) longInterval(days int, first time.Time, timeOfDay string) schedule.Rule {
	for today := r.today(); !first.After(today); {
		first = first.AddDate(0, 0, days)
	}
	start := first.Format(time.DateOnly) + " " + timeOfDay
	r.noteOn(r.node, "Every %d days becomes an interval from %s. It counts elapsed time, so the time of day "+
		"moves when the clocks change.", days, start)
	return schedule.Rule{Kind: "interval", Period: fmt.Sprintf("%dd", days), Start: start}
}

// anchor is the "from" of a rule that fires every so many periods, if it needs one and one was given.
func (r *ruleReader) anchor(every int) string {
	if every == 1 {
		return ""
	}
	if date := r.anchorDate(); !r.from.IsZero() {
		return date.Format(time.DateOnly)
	}
	return ""
}

// anchorDate is the date of one run, from the export or the user, or else tomorrow.
func (r *ruleReader) anchorDate() time.Time {
	if !r.from.IsZero() {
		r.NeedsFrom = r.NeedsFrom || r.from.Equal(r.conversion.from)
		return r.from
	}
	if !r.NeedsFrom {
		r.note("", "The export does not say which day, week or month an every-N rule is in, so the count starts "+
			"afresh. Give the date of one of its runs to keep it in step.")
	}
	r.NeedsFrom = true
	return r.today().AddDate(0, 0, 1)
}

// today is the date in the workflow's zone, at midnight UTC like the other dates here.
func (r *ruleReader) today() time.Time {
	year, month, date := r.now.In(r.timezone()).Date()
	return time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
}
