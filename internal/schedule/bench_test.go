package schedule_test

import (
	"fmt"
	"strings"
	"testing"

	"belfry/internal/schedule"
)

const ordinary = `timezone: America/New_York, rules: [{kind: weeks, every: 2, weekdays: [mon, wed], time: "08:15"}, {kind: cron, expr: "30 2 * * 0,4"}]`

func fiftyRules() string {
	var rules []string
	for i := range 10 {
		rules = append(rules,
			fmt.Sprintf(`{kind: seconds, every: %d}`, 7+i), fmt.Sprintf(`{kind: hours, every: %d, minute: %d}`, 1+i, i),
			fmt.Sprintf(`{kind: weeks, every: %d, weekdays: [sat], time: "10:%02d"}`, 1+i, i),
			fmt.Sprintf(`{kind: months, nth: %d, day: business}`, 1+i), fmt.Sprintf(`{kind: cron, expr: "%d 9-17 * * 1-5"}`, 20+i))
	}
	return `timezone: America/New_York, calendar: us, rules: [` + strings.Join(rules, ",") + `]`
}

// BenchmarkPreview is everything that the editor asks for on each keystroke.
func BenchmarkPreview(b *testing.B) {
	for _, c := range [][2]string{
		{"ordinary", ordinary},
		{"every_10_seconds", `timezone: America/New_York, rules: [{kind: cron, expr: "*/10 * * * * *"}]`},
		{"payroll", `timezone: Europe/London, calendar: gb, non_business_day: previous, rules: [{kind: months, days: [25], time: "16:00"}]`},
		{"50_rules", fiftyRules()},
		{"50_rules_moved", `non_business_day: next, ` + fiftyRules()},
		{"50_rules_narrowed", `window: {weekdays: [sat], from: "03:00", to: "03:01"}, non_business_day: skip, ` + fiftyRules()},
		{"one_second_a_week", `timezone: America/New_York, calendar: us, non_business_day: skip,
			window: {weekdays: [mon], from: "09:00:00", to: "09:00:01"}, rules: [{kind: seconds}]`},
		{"one_second_never", `timezone: America/New_York, non_business_day: skip, window: {weekdays: [sat]}, rules: [{kind: seconds}]`},
	} {
		written, env := trigger(b, c[1]), schedule.Env{Now: utc("2027-03-01 10:00")}
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				p := compile(b, written, env)
				schedule.Summaries(written)
				p.Preview(5)
				p.Month(2027, 3)
				p.Notices()
			}
		})
	}
}

// BenchmarkFiring is what the engine asks for each trigger and each run.
func BenchmarkFiring(b *testing.B) {
	now := utc("2027-03-01 10:00")
	for _, c := range [][2]string{{"cron", cronIn("America/New_York", "*/10 * * * *")}, {"two_rules", ordinary}} {
		written := trigger(b, c[1])
		p := compile(b, written, schedule.Env{Now: now})
		env, due := schedule.Env{Now: now, States: p.States()}, take(p.Times(now), 1)[0]
		measure := func(name string, ask func()) {
			b.Run(c[0]+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					ask()
				}
			})
		}
		measure("compile", func() { compile(b, written, env) })
		measure("previous", func() { p.Previous(due.Rule, due.At) })
		measure("next", func() {
			for range p.Times(due.At) {
				break
			}
		})
	}
}

// BenchmarkRecurrencePanel is all that one keystroke asks of a rule that a library would walk from its start.
func BenchmarkRecurrencePanel(b *testing.B) {
	env := schedule.Env{Now: utc("2027-03-01 10:00")}
	for _, expr := range []string{
		"FREQ=SECONDLY", "FREQ=SECONDLY;COUNT=100000", "FREQ=SECONDLY;INTERVAL=2;BYSECOND=1", "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30",
		"FREQ=MINUTELY;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
	} {
		written := trigger(b, inNewYork(rruleFrom("1997-09-02 09:00", expr)))
		b.Run(expr, func(b *testing.B) {
			for b.Loop() {
				p, _ := schedule.CompileDraft(written, env)
				schedule.Summaries(written)
				p.Preview(5)
				p.Notices()
				p.Month(2027, 3)
				p.Exports()
			}
		})
	}
}
