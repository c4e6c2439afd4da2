package typed_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/typed"
	"belfry/internal/typed/reading"
)

type dice struct{ *rand.Rand }

func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) word(words string) string {
	all := strings.Fields(words)
	return all[d.IntN(len(all))]
}

func some[T any](d dice, most int, one func() T) (items []T) {
	for range d.between(1, most) {
		items = append(items, one())
	}
	return items
}

func (d dice) weekday() string { return d.word("mon tue wed thu fri sat sun") }

func (d dice) month() string { return d.word("jan feb mar apr may jun jul aug sep oct nov dec") }

func (d dice) clock() string {
	return fmt.Sprintf("%02d:%s", d.IntN(24), d.word("00 00 30 15 07 59 20:45"))
}

func (d dice) stamp() string {
	date := time.Date(2026, 11, d.between(1, 400), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	if d.oneIn(2) {
		return date
	}
	return date + " " + d.clock()
}

// signed is a position from the start, or less often from the end.
func (d dice) signed(most int) int {
	if d.oneIn(4) {
		return -d.between(1, most)
	}
	return d.between(1, most)
}

func (d dice) rule(kind string) schedule.Rule {
	r := schedule.Rule{Kind: kind}
	switch kind {
	case "interval":
		r.Period = d.word("1 2 7 15 24 36 45 60 90 120") + d.word("s m m h h d w M")
		r.Start = d.maybe(2, d.stamp)
		r.Measure = d.maybe(5, func() string { return "started" })
		return r
	case "once":
		if d.oneIn(3) {
			return schedule.Rule{Kind: kind, In: d.word("0m 45s 10m 1h30m 2d 36h")}
		}
		return schedule.Rule{Kind: kind, At: d.stamp()}
	case "rrule":
		return schedule.Rule{Kind: kind, Expr: d.recurrence(), Start: d.stamp()}
	case "cron":
		r.Expr = d.cron()
	case "seconds", "minutes":
		r.Every = new(d.between(1, 59))
	case "hours":
		r.Every = new(d.between(1, 23))
		r.Minute = d.IntN(2) * d.IntN(60)
	default:
		d.fillDays(&r)
	}
	r.From = d.maybe(3, d.stamp)
	return r
}

func (d dice) maybe(odds int, text func() string) string {
	if d.oneIn(odds) {
		return text()
	}
	return ""
}

func (d dice) fillDays(r *schedule.Rule) {
	r.Every = new(1 + d.IntN(2)*d.IntN(6))
	r.Times = some(d, 3, d.clock)
	if r.Kind == "years" || d.oneIn(3) {
		r.Months = some(d, 8, d.month)
	}
	switch {
	case r.Kind == "days":
	case r.Kind == "weeks":
		r.Weekdays = some(d, 7, d.weekday)
	case d.oneIn(2):
		r.Days = some(d, 4, func() int { return d.signed(31) })
	case d.oneIn(2):
		r.Nth = d.signed(5)
		r.Day = d.weekday()
	default:
		r.Nth = d.signed(20)
		r.Day = "business"
	}
}

func (d dice) field(low, high int) string {
	first := d.between(low, high)
	switch d.IntN(7) {
	case 0:
		return fmt.Sprintf("*/%d", d.between(2, high/2))
	case 1:
		return fmt.Sprintf("%d-%d", first, d.between(first, high))
	case 2:
		return fmt.Sprintf("%d-%d/%d", first, d.between(first, high), d.between(2, 5))
	case 3:
		return strings.Join(some(d, 5, func() string { return fmt.Sprint(d.between(low, high)) }), ",")
	case 4:
		return "*"
	}
	return fmt.Sprint(first)
}

func (d dice) cron() string {
	fields := []string{"0", d.field(0, 59), d.field(0, 23), "*", "*", "*"}
	if d.oneIn(5) {
		fields[0] = d.field(0, 59)
	}
	if d.oneIn(3) {
		fields[3] = d.word(d.field(1, 31) + " " + d.field(1, 31) + " L L-3 LW 15W 1,L")
	}
	if d.oneIn(4) {
		fields[4] = d.field(1, 12)
	}
	if d.oneIn(3) {
		fields[5] = d.word("MON SUN MON-FRI FRI-MON SAT,SUN TUE,THU MON,WED-FRI FRIL MON#2 TUE#1,TUE#3 MON,FRI#1")
	}
	if d.oneIn(10) {
		fields = append(fields, d.word("2027 2028 2027-2030 2027,2029"))
	}
	return strings.Join(fields, " ")
}

func (d dice) recurrence() string {
	parts := []string{"FREQ=" + d.word("MINUTELY HOURLY DAILY DAILY WEEKLY WEEKLY MONTHLY MONTHLY YEARLY YEARLY")}
	for _, part := range []string{
		"INTERVAL=" + d.word("2 3 5 15"), "BYMONTH=" + d.word("1 3,9 6,7,8,9"), "BYMONTHDAY=" + d.word("1 13 -1 1,15 10,11,-2"),
		"BYDAY=" + d.word("MO FR TU,TH MO,TU,WE,TH,FR 1MO -1FR 2TU,4TU"), "BYHOUR=" + d.word("9 9,17 8,9,10,11"), "BYMINUTE=" + d.word("0 30 0,20,40"),
		d.word("COUNT=7 UNTIL=20280301 UNTIL=20280301T120000Z"), d.word("BYSETPOS=1 BYSETPOS=-1 BYWEEKNO=20 BYWEEKNO=1,-1 BYYEARDAY=100 WKST=SU"),
	} {
		if d.oneIn(3) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ";")
}

func (d dice) narrow(t *schedule.Trigger) {
	if d.oneIn(3) {
		t.NonBusinessDay = d.word("skip previous next")
		t.Calendar = d.maybe(2, func() string { return d.word("gb us de-by nyse") })
	}
	if d.oneIn(3) {
		t.Window = &schedule.Window{From: d.maybe(1, d.clock), To: d.maybe(2, d.clock)}
		if d.oneIn(2) {
			t.Window.Weekdays = some(d, 7, d.weekday)
		}
	}
	if d.oneIn(4) {
		t.MaxRuns = d.between(1, 30)
	}
	if d.oneIn(4) {
		t.SkipDates = some(d, 6, d.stamp)
	}
	t.NotBefore = d.maybe(4, d.stamp)
	t.NotAfter = d.maybe(4, d.stamp)
	t.DSTGap = d.maybe(6, func() string { return "skip" })
}

// checkReadsBack reports whether the trigger was one that runs, and so could be checked.
func checkReadsBack(t *testing.T, trigger schedule.Trigger) bool {
	t.Helper()
	// "Every 45 minutes" words a minutes rule and an interval, which differ by the second at which they are published.
	setting := reading.Setting{Timezone: trigger.Timezone, Now: onWednesday.Now.Truncate(time.Minute)}
	plan, problems := schedule.Compile(trigger, setting.Env())
	if problems != nil {
		return false
	}
	want := timesOf(plan)
	if len(want) == 0 {
		return false
	}
	words := schedule.Summary(trigger)
	read, err := typed.Read(words, setting)
	if err != nil {
		t.Errorf("%q is refused: %v", words, err)
		return true
	}
	plan, _ = schedule.Compile(read.Trigger, setting.Env())
	if !slices.Equal(timesOf(plan), want) || read.Trigger.MaxRuns != trigger.MaxRuns && !sameRuns(t, trigger, read.Trigger, setting) {
		t.Errorf("%q reads back as %q", words, read.Words)
	}
	return true
}

func sameRuns(t *testing.T, a, b schedule.Trigger, setting reading.Setting) bool {
	return slices.Equal(nextRuns(t, a, setting, 60), nextRuns(t, b, setting, 60))
}

// timesOf samples a plan's runs from now, and again from later days.
func timesOf(plan *schedule.Plan) (times []int64) {
	until := plan.AllowedUntil(onWednesday.Now.AddDate(30, 0, 0))
	for _, days := range []int{0, 3, 74, 200, 291, 500} {
		left := 25
		for run := range plan.RunsBetween(onWednesday.Now.AddDate(0, 0, days), until) {
			times = append(times, run.At.UnixMilli())
			left--
			if left == 0 {
				break
			}
		}
	}
	return times
}

// zoneFor keeps cron and RRULE from clock changes, as their words do not say whether a time is fixed or follows the clock.
func zoneFor(rules []schedule.Rule) string {
	if slices.ContainsFunc(rules, func(r schedule.Rule) bool { return r.Expr != "" }) {
		return "Asia/Kolkata"
	}
	return "Europe/Berlin"
}

func TestEveryKindOfRuleReadsBackFromItsWords(t *testing.T) {
	for i, kind := range schedule.Kinds() {
		t.Run(kind, func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(1, uint64(i)))}
			checked := 0
			for range map[bool]int{false: 100, true: 600}[kind == "cron" || kind == "rrule"] {
				rules := []schedule.Rule{d.rule(kind)}
				if checkReadsBack(t, schedule.Trigger{Timezone: zoneFor(rules), Rules: rules}) {
					checked++
				}
			}
			if checked < 50 {
				t.Errorf("only %d rules had times", checked)
			}
		})
	}
}

func TestWholeTriggersReadBackFromTheirWords(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(2, 3))}
	checked := 0
	for range 500 {
		rules := some(d, 3, func() schedule.Rule { return d.rule(d.word(strings.Join(schedule.Kinds(), " "))) })
		trigger := schedule.Trigger{Timezone: zoneFor(rules), Rules: rules}
		d.narrow(&trigger)
		if checkReadsBack(t, trigger) {
			checked++
		}
	}
	if checked < 250 {
		t.Errorf("only %d triggers had times", checked)
	}
}
