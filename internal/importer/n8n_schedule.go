package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/flow"
	"belfry/internal/schedule"
)

const day = 24 * time.Hour

var (
	weekdayNames = strings.Fields("sun mon tue wed thu fri sat")
	randomMinute = regexp.MustCompile(`Math\.random\(\)(?:\s*\*\s*(\d{1,2})\b)?`)
)

// A ruleReader reads the rules of one schedule node.
type ruleReader struct {
	*translation
	node   *node
	jitter string
	// index is the position of the current rule, and from the date of one of its runs, if that is known.
	index int
	from  time.Time
	// faults are the values of the current rule that could not be read.
	faults []error
}

// triggers converts a schedule node. It gives one trigger, or one for each rule where each rule
// makes up its own missed run.
func (t *translation) triggers(n *node) []schedule.Trigger {
	r := ruleReader{translation: t, node: n}
	var groups [][]schedule.Rule
	for i, p := range intervals(n) {
		if i == flow.MaxRules {
			t.noteOn(n, "Rules after the first %d are left out: that is the limit of a trigger.", i)
			break
		}
		r.index = i
		r.from = t.from
		r.faults = nil
		rules := r.rules(p)
		if err := errors.Join(r.faults...); err != nil {
			t.noteOn(n, "Rule %d is switched off: %s.", i+1, strings.ReplaceAll(err.Error(), "\n", "; "))
		}
		for j := range rules {
			rules[j].Disabled = n.Disabled || r.faults != nil
		}
		groups = append(groups, rules)
	}
	if n.Disabled {
		t.noteOn(n, "It was disabled, so its rules are switched off.")
	}
	trigger := schedule.Trigger{
		Name: title(n.Name), Timezone: t.timezone().String(), Overlap: string(schedule.OverlapAllow), Jitter: r.jitter,
	}
	policy := n.Parameters.choice("misfirePolicy", "skip")
	if policy == "coalesce" || policy == "coalesce_owner" {
		trigger.Missed = string(schedule.MissedLatest)
	} else if policy != "skip" {
		t.noteOn(n, "The missed-run setting %q is not known, so missed runs are skipped.", title(policy))
	}
	if seconds, err := n.Parameters.number("misfireGraceSeconds", 0); err != nil {
		t.noteOn(n, "The grace is not carried over: %v.", err)
	} else if seconds >= 1 {
		trigger.Grace = duration(min(time.Duration(seconds)*time.Second, 30*day))
	}
	if policy != "coalesce" || groups == nil {
		groups = [][]schedule.Rule{slices.Concat(groups...)}
	}
	triggers := make([]schedule.Trigger, len(groups))
	for i, rules := range groups {
		triggers[i] = trigger
		triggers[i].Rules = rules
	}
	return triggers
}

func (r *ruleReader) rules(p params) []schedule.Rule {
	switch field := p.choice("field", "days"); field {
	case "seconds":
		return r.elapsed(time.Duration(r.every(p, "secondsInterval", 30))*time.Second, 0)
	case "minutes":
		return r.elapsed(time.Duration(r.every(p, "minutesInterval", 5))*time.Minute, 0)
	case "hours":
		return r.hours(r.every(p, "hoursInterval", 1), r.minute(p))
	case "days":
		every := r.every(p, "daysInterval", 1)
		r.from = cmp.Or(r.lastRun(field, every), r.from)
		return r.days(every, r.timeOfDay(p))
	case "weeks":
		every := r.every(p, "weeksInterval", 1)
		r.from = cmp.Or(r.lastRun(field, every), r.from)
		return r.weeks(every, r.weekdays(p), r.timeOfDay(p))
	case "months":
		return r.months(r.every(p, "monthsInterval", 1), r.whole(p, "triggerAtDayOfMonth", 1), r.timeOfDay(p))
	case "cronExpression":
		return []schedule.Rule{r.cron(p.choice("expression", ""))}
	default:
		r.faults = append(r.faults, fmt.Errorf("%q is not a kind of rule that the importer knows", title(field)))
		return r.days(1, "00:00")
	}
}

func (r *ruleReader) whole(p params, name string, fallback int) int {
	n, err := p.number(name, float64(fallback))
	const largest = 100_000 // So that no count of days overflows a time.Duration.
	if err == nil && (n != float64(int(n)) || n > largest) {
		err = fmt.Errorf("%s is %v, not a whole number up to 100,000", name, n)
	}
	if err != nil {
		r.faults = append(r.faults, err)
		return fallback
	}
	return int(n)
}

func (r *ruleReader) every(p params, name string, fallback int) int {
	n := r.whole(p, name, fallback)
	if n < 1 {
		r.noteOn(r.node, "%s is %d, which is read as 1.", name, n)
	}
	return max(n, 1)
}

// minute reads a random minute as what it stands for: a start at any time in a stretch of the hour.
func (r *ruleReader) minute(p params) int {
	m := randomMinute.FindStringSubmatch(p.text("triggerAtMinute", ""))
	if m == nil {
		return r.whole(p, "triggerAtMinute", 0)
	}
	span, err := strconv.Atoi(m[1])
	if err != nil || span < 1 || span > 59 {
		span = 59
	}
	r.jitter = fmt.Sprintf("%dm", span)
	r.noteOn(r.node, "The random minute becomes minute 0 with a jitter of up to %s.", r.jitter)
	return 0
}

func (r *ruleReader) timeOfDay(p params) string {
	return fmt.Sprintf("%02d:%02d", r.whole(p, "triggerAtHour", 0), r.minute(p))
}

func (r *ruleReader) weekdays(p params) []time.Weekday {
	values, listed := p.get("triggerAtDay").([]any)
	if !listed {
		values = []any{p.get("triggerAtDay")}
	} else if len(values) == 0 {
		values = []any{0, 1, 2, 3, 4, 5, 6}
	}
	var days []time.Weekday
	for _, value := range values {
		days = append(days, time.Weekday(max(r.whole(params{"triggerAtDay": value}, "triggerAtDay", 0), 0)%7))
	}
	slices.Sort(days)
	return slices.Compact(days)
}

func (r *ruleReader) cron(expr string) schedule.Rule {
	rule, remarks, err := cronRule(expr)
	if err != nil {
		r.noteOn(r.node, "Correct this before publishing. %v", err)
	}
	if meant := n8nDays(rule.Expr); meant != rule.Expr && err == nil {
		r.noteOn(r.node, "n8n joins the day and weekday of %s otherwise than cron does. It is written %s, which fires on the same days.", rule.Expr, meant)
		rule.Expr = meant
	}
	for _, remark := range remarks {
		r.noteOn(r.node, "%s", remark)
	}
	fields := strings.Fields(expr)
	if r.node.Version < 1.1 && len(fields) >= 5 {
		if month, _, _ := strings.Cut(fields[len(fields)-2], "/"); strings.ContainsAny(month, "0123456789") {
			r.noteOn(r.node, "Check the month in %s: January is 1 here, and some versions of n8n counted from 0.", rule.Expr)
		}
	}
	return rule
}

// intervals returns a node's rules in the Schedule Trigger's terms, whichever kind of node it is.
func intervals(n *node) []params {
	p := n.Parameters
	switch {
	case n.kind() == "interval":
		unit := p.choice("unit", "seconds")
		return []params{{"field": unit, unit + "Interval": p.text("interval", "1")}}
	case n.kind() == "cron":
		var rules []params
		for _, item := range p.list("triggerTimes.item") {
			rules = append(rules, fromCronNode(item))
		}
		return rules
	case p.get("rule.interval") == nil:
		return []params{{}}
	}
	return p.list("rule.interval")
}

// fromCronNode restates an item of the older Cron node, whose defaults differ.
func fromCronNode(item params) params {
	p := params{
		"triggerAtHour": item.text("hour", "14"), "triggerAtMinute": item.get("minute"),
		"triggerAtDay": item.text("weekday", "1"), "triggerAtDayOfMonth": item.get("dayOfMonth"),
		"expression": item.text("cronExpression", "* * * * * *"), "minutesInterval": 1,
	}
	fields := map[string]string{
		"everyMinute": "minutes", "everyHour": "hours", "everyDay": "days", "everyWeek": "weeks",
		"everyMonth": "months", "custom": "cronExpression",
	}
	mode := item.choice("mode", "everyDay")
	if field, known := fields[mode]; known {
		p["field"] = field
	} else if unit := item.choice("unit", "hours"); mode == "everyX" {
		p["field"] = unit
		p[unit+"Interval"] = item.text("value", "2")
	} else {
		p["field"] = mode
	}
	return p
}
