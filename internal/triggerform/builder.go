package triggerform

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/cron"
	"belfry/internal/schedule"
)

// Custom is the builder's period for an expression that it cannot show.
const Custom = "custom"

func builderOf(expr string) (cron.Builder, bool) {
	e, err := cron.Parse(expr)
	if err != nil {
		return cron.Builder{}, false
	}
	return e.Builder()
}

// showBuilder also records the expression as rendered, by which a later post tells typing from building.
func showBuilder(values url.Values, path, expr string) {
	values.Set(path+"expr", expr)
	values.Set(path+"was", expr)
	if b, ok := builderOf(expr); ok {
		showChoices(values, path, b)
	} else {
		values.Set(path+"build.period", Custom)
	}
}

// showChoices gives values to the controls that the period has, and to no others.
func showChoices(values url.Values, path string, b cron.Builder) {
	path += "build."
	values.Set(path+"period", string(b.Period))
	if Steps(b.Period) != nil {
		values.Set(path+"step", strconv.Itoa(max(b.Step, 1)))
	} else {
		values.Set(path+"time", fmt.Sprintf("%02d:%02d", b.Hour, b.Minute))
	}
	switch b.Period {
	case cron.Hourly:
		values.Set(path+"minute", strconv.Itoa(b.Minute))
		fallthrough
	case cron.Minutely, cron.Weekly:
		values[path+"weekdays"] = tickedWeekdays(b.Weekdays)
	case cron.Yearly:
		values.Set(path+"month", strconv.Itoa(max(b.Month, 1)))
		fallthrough
	case cron.Monthly:
		values[path+"days"] = tickedDays(b.Days)
	}
}

// applyBuilder takes the typed expression as the truth, and rewrites it only if the builder alone changed.
func (e Edit) applyBuilder(path string, r *schedule.Rule, result *Result) {
	if !e.Form.Has(path + "expr") {
		return
	}
	typed := e.Form.Get(path + "expr")
	// Spaces stay while someone is typing between fields.
	r.Expr = typed
	period := cron.Period(e.Form.Get(path + "build.period"))
	if typed != e.Form.Get(path+"was") || period == Custom || period == "" {
		return
	}
	before, fits := builderOf(typed)
	b, ok := e.postedBuilder(path+"build.", period, result)
	if !ok {
		return
	}
	if !fits || b.Expr() != before.Expr() {
		r.Expr = b.Expr()
	}
	// A week with no day ticked yet stays a week, though its expression reads as daily.
	showChoices(result.Kept, path, b)
}

// postedBuilder gives the controls that a change of period has only now brought up their usual values.
func (e Edit) postedBuilder(path string, period cron.Period, result *Result) (b cron.Builder, ok bool) {
	b = cron.Builder{Period: period, Hour: 9, Days: []int{1}}
	refuse := func(name, message string) (cron.Builder, bool) {
		result.Unsaved.Add(path+name, "%s", message)
		for key, posted := range e.Form {
			if strings.HasPrefix(key, path) {
				result.Kept[key] = posted
			}
		}
		return b, false
	}
	b.Month, _ = strconv.Atoi(e.Form.Get(path + "month"))
	b.Step, _ = strconv.Atoi(e.Form.Get(path + "step"))
	if !slices.Contains(Steps(period), b.Step) {
		b.Step = 1
	}
	if posted, shown := e.Form[path+"days"]; shown {
		b.Days = postedDays(posted)
	}
	for _, value := range e.Form[path+"weekdays"] {
		if day, known := calendar.Weekday(value); known {
			b.Weekdays = append(b.Weekdays, int(day))
		}
	}
	if period == cron.Weekly && !e.Form.Has(path+"weekdays") {
		b.Weekdays = []int{1}
	}
	if e.Form.Has(path + "time") {
		at, err := schedule.ParseTime("2000-01-01 "+cmp.Or(strings.TrimSpace(e.Form.Get(path+"time")), "00:00"), time.UTC)
		if err != nil || at.Second() != 0 {
			return refuse("time", "write hours and minutes, as in 09:00")
		}
		b.Hour = at.Hour()
		b.Minute = at.Minute()
	}
	if e.Form.Has(path + "minute") {
		var err error
		b.Minute, err = wholeNumber(e.Form.Get(path + "minute"))
		if err != nil || b.Minute < 0 || b.Minute > 59 {
			return refuse("minute", "must be from 0 to 59")
		}
	}
	return b, true
}

// Steps lists the counts that keep an even pace in a period; longer periods have none.
func Steps(period cron.Period) []int {
	return map[cron.Period][]int{
		cron.Minutely: {1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30},
		cron.Hourly:   {1, 2, 3, 4, 6, 8, 12},
	}[period]
}
