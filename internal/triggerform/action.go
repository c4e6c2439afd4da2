package triggerform

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/cron"
	"belfry/internal/schedule"
)

// act carries out a pressed button, whose value is "verb:argument", or "verb:rule:argument" for a rule's.
// One that does not fit the trigger, as from a stale page, does nothing.
func (e Edit) act(t *schedule.Trigger, result *Result) {
	verb, argument, _ := strings.Cut(e.Action, ":")
	loc := Location(*t)
	switch verb {
	case "add-rule":
		insertRule(t, len(t.Rules), schedule.Switch(schedule.Rule{}, "days"), result)
	case "zone":
		t.Timezone = argument
		result.Focus = "timezone"
	case "gap":
		_ = choice("dst_gap", &t.DSTGap, "shift").take([]string{argument})
	case "skip", "unskip", "skip-day":
		at, err := schedule.ParseTime(argument, loc)
		if err == nil {
			change := map[string]func(schedule.Trigger, time.Time) schedule.Trigger{
				"skip": schedule.SkipTime, "unskip": schedule.Unskip, "skip-day": schedule.SkipDay,
			}
			*t = change[verb](*t, at)
		}
	case "add-skip":
		err := e.addSkip(t)
		if err == nil {
			return
		}
		result.Unsaved.Add("new_skip", "%v", err)
	case "drop-skip":
		t.SkipDates = slices.DeleteFunc(slices.Clone(t.SkipDates), func(date string) bool { return date == argument })
		result.Focus = "new_skip"
	case "remove-time":
		// The time's position comes first, where the page looks for the row that goes.
		position, rule, _ := strings.Cut(argument, ":")
		if i, err := strconv.Atoi(rule); err == nil && i >= 0 && i < len(t.Rules) {
			removeTime(&t.Rules[i], RulePath(i), position, result)
		}
	default:
		position, argument, _ := strings.Cut(argument, ":")
		if i, err := strconv.Atoi(position); err == nil && i >= 0 && i < len(t.Rules) {
			e.actOnRule(t, i, verb, argument, result)
		}
	}
	result.Kept.Set("new_skip", e.Form.Get("new_skip"))
}

func (e Edit) addSkip(t *schedule.Trigger) error {
	text, err := Moment(e.Form["new_skip"])
	if err != nil {
		return err
	}
	date, err := schedule.ParseTime(text, Location(*t))
	if err != nil {
		return errors.New("choose a date first")
	}
	*t = schedule.SkipDay(*t, date)
	return nil
}

func (e Edit) actOnRule(t *schedule.Trigger, i int, verb, argument string, result *Result) {
	r := &t.Rules[i]
	path := RulePath(i)
	switch verb {
	case "remove-rule":
		t.Rules = slices.Delete(t.Rules, i, i+1)
		result.forget("rules[")
		result.Focus = "add-rule"
	case "copy-rule":
		insertRule(t, i+1, schedule.Copy(*t, e.env()).Rules[i], result)
	case "switch-back":
		switchBack(r, path, result)
	case "rule-off", "rule-on":
		r.Disabled = verb == "rule-off"
	case "clear-from":
		r.From = ""
		result.Focus = path + "menu"
		result.forget(path + "from")
	case "ask-from":
		result.Kept.Set(path+AskFrom, "on")
		result.Focus = path + "from"
	case "add-time":
		addTime(r, path, result)
	case "ask-months":
		result.Kept.Set(path+AskMonths, "on")
		result.Focus = path + "clear-months"
	case "clear-months":
		r.Months = nil
		result.Focus = path + "menu"
		result.forget(path + "months")
	case "as-rrule":
		result.Focus = path + "expr"
	case "example":
		useExample(r, path, argument, result)
	case "now":
		*r = schedule.Rule{Kind: "once", In: rightAway, Disabled: r.Disabled}
		result.Focus = path + "when"
		result.forget(path)
	case "period":
		r.Period = argument
		result.Focus = path + "period"
		result.forget(path + "period")
	case "preset":
		replaceCron(t, i, cron.Fix{Expr: argument}, result)
	case "fix":
		fixes := Fixes(r.Expr)
		if n, err := strconv.Atoi(argument); err == nil && n >= 0 && n < len(fixes) {
			replaceCron(t, i, fixes[n], result)
		}
	}
}

func insertRule(t *schedule.Trigger, at int, r schedule.Rule, result *Result) {
	if len(t.Rules) >= schedule.MaxRules {
		return
	}
	if at < len(t.Rules) {
		result.forget("rules[")
	}
	t.Rules = slices.Insert(t.Rules, at, r)
	result.Focus = RulePath(at) + "kind"
}

func replaceCron(t *schedule.Trigger, i int, fix cron.Fix, result *Result) {
	r := &t.Rules[i]
	path := RulePath(i)
	if Kind(*r) != "cron" {
		return
	}
	result.forget(path)
	t.Timezone = cmp.Or(fix.Timezone, t.Timezone)
	r.Expr = fix.Expr
	result.Focus = path + "expr"
	if fix.Period != "" {
		*r = schedule.Rule{Kind: "interval", Period: fix.Period, Disabled: r.Disabled}
		result.Focus = path + "period"
	}
}

// Fixes lists what can replace a refused cron expression.
func Fixes(expr string) []cron.Fix {
	_, err := cron.Parse(expr)
	if refusal, ok := errors.AsType[*cron.Error](err); ok {
		return refusal.Fixes
	}
	return nil
}
