package api

import (
	"belfry/internal/flow"
	"belfry/internal/format"
)

const weekdays = " | mon tue wed thu fri sat sun"

// documentFields describes each field of a flow document, with its choices after a bar. Editors
// show these while someone writes a flow file. Kinds of step describe their own, in doc tags.
var documentFields = map[string]string{
	"Document.name":        "What the flow is called.",
	"Document.description": "What the flow is for.",
	"Document.tags":        "Labels to filter the flows list by.",
	"Document.keep":        "How long runs are kept, such as 14d. By default 30 days for successes and 90 for the rest.",
	"Document.lock":        "Flows that name one lock never run together, or at most its limit do. Give the name alone, or name and limit.",
	"Document.alerts":      "When to tell a channel. Left out, the defaults in Settings apply.",
	"Document.operators":   "Lets operators run the flow, and cancel and resume its runs.",
	"Document.inputs":      "What a run is given. Steps read each value as $.inputs.NAME.",
	"Document.triggers":    "When the flow runs. With none, it is only started by hand.",
	"Document.steps":       "What a run does.",

	"Alert.when":    "What to alert on. | failed missed skipped interrupted running_over queued_over no_success state_not_kept",
	"Alert.after":   "A count in a row or, for running_over, queued_over and no_success, a duration.",
	"Alert.channel": "The name of a channel in Settings.",

	"Trigger.id":               "Ties the trigger to its schedule and history across versions.",
	"Trigger.name":             "What the trigger is called.",
	"Trigger.timezone":         "The IANA zone in which times of day are read. By default UTC.",
	"Trigger.rules":            "The trigger fires whenever any rule does.",
	"Trigger.input":            "What a run receives as $.trigger.",
	"Trigger.inputs":           "Values for the flow's inputs, by name. They are data, never templates.",
	"Trigger.monitor":          "The job runs elsewhere and pings the trigger's address. The rules say when a ping is expected.",
	"Trigger.missed":           "Which missed times run after all. By default skip. | skip latest all",
	"Trigger.grace":            "How late a time may be found and still be on time. By default 60s. For a monitor, how long a ping may take, and a job after its start: by default 5m.",
	"Trigger.catch_up":         "How far back missed times are made up.",
	"Trigger.overlap":          "What a time does while a run is unfinished. By default skip for a schedule, and queue after other flows. | skip allow wait queue replace",
	"Trigger.dst_gap":          "What a time does when the clocks jump over it. By default shift. | shift skip",
	"Trigger.not_before":       "The first date or time at which the trigger fires.",
	"Trigger.not_after":        "The last date or time at which the trigger fires.",
	"Trigger.max_runs":         "Stop after this many scheduled runs.",
	"Trigger.window":           "Fire only inside these hours.",
	"Trigger.calendar":         "The calendar that says which days are business days.",
	"Trigger.non_business_day": "What a time on any other day does. By default run. | run skip previous next",
	"Trigger.skip_dates":       "Local dates, or single planned times, to leave out.",
	"Trigger.jitter":           "Start each run up to this much later.",
	"Trigger.next":             "The steps that a run begins with. By default the first.",

	"Rule.kind":     "Decides which other fields apply. | seconds minutes hours days weeks months years rrule interval once cron",
	"Rule.disabled": "Keep the rule without firing it.",
	"Rule.every":    "How many seconds, minutes, hours, days, weeks, months or years lie between times. By default 1.",
	"Rule.minute":   "hours: the minute past the hour.",
	"Rule.weekdays": "weeks: the days to fire on." + weekdays,
	"Rule.days":     "months, years: the days of the month; -1 is the last.",
	"Rule.nth":      "months, years: which occurrence of day; negative counts from the end.",
	"Rule.day":      "months, years: a weekday, or business for a business day." + weekdays + " business",
	"Rule.time":     "The time of day, as HH:MM or HH:MM:SS. By default midnight.",
	"Rule.times":    "days, weeks, months, years: several times of day, in place of time.",
	"Rule.months":   "days, weeks, months, years: the months to fire in. | jan feb mar apr may jun jul aug sep oct nov dec",
	"Rule.from":     "The date or time that every counts from. By default the moment of publishing.",
	"Rule.period":   "interval: a whole number and one of s m h d w M y.",
	"Rule.start":    "interval: the first time. rrule: its DTSTART.",
	"Rule.measure":  "interval: what the next time counts from. By default planned. | planned started",
	"Rule.at":       "once: the date and time.",
	"Rule.in":       "once: how long after publishing; 0m is at once.",
	"Rule.expr":     "cron: five fields, six with seconds first, or seven with a year last. rrule: the parts of an RRULE, as in FREQ=WEEKLY;BYDAY=MO.",

	"Input.type":  "How value is read. By default text. | text json",
	"Input.value": "The text, or JSON as text.",

	"Window.weekdays": "The days on which the window opens." + weekdays,
	"Window.from":     "When it opens, as HH:MM.",
	"Window.to":       "When it closes, which may be past midnight.",

	"Step.id":            "Names the step in outcomes and in $.steps.",
	"Step.name":          "What the step is called.",
	"Step.timeout":       "How long one attempt may take. By default " + defaultTimeouts() + ". none is no limit.",
	"Step.retry":         "Try again after a fault that may pass.",
	"Step.idempotent":    "The step is safe to repeat after a crash.",
	"Step.sensitive":     "Runs never show the step's input, output or log. Later steps still get its output.",
	"Step.parallel":      "With for_each: how many items may be under way at once, from 1 (the default) to 500. Outputs keep the list's order.",
	"Step.on_item_error": "With for_each: stop (the default) fails the step at the first item that fails. continue goes on, and that item's output has error. fail_at_end tries every item, and then fails the step if any failed. | stop continue fail_at_end",
	"Step.for_each":      "An expression that gives a list. The step runs for each entry, as $.item.",
	"Step.next":          "The steps to run next, or RESOLVE_SUCCESS or RESOLVE_ERROR.",
	"Step.on_error":      "The steps to run if this one fails.",

	"Retry.attempts": "How many attempts to make in all. By default 3.",
	"Retry.delay":    "The wait before the second attempt, by default 1s. It doubles each time.",
}

// defaultTimeouts reads as "30s for http and 24h for command".
func defaultTimeouts() string {
	var timeouts []string
	for _, kind := range flow.Kinds {
		if !kind.Pure {
			blank := flow.Step{Spec: kind.New()}
			timeouts = append(timeouts, blank.DefaultTimeout()+" for "+kind.Name)
		}
	}
	return format.Joined(timeouts, "and")
}
