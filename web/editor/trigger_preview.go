package editor

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/runner"
	"belfry/internal/schedule"
	"belfry/templates"
)

// previewCounts are the lengths of the list of next runs, each one click from the last.
var previewCounts = []int{5, 20, 100}

// previewOf asks the plan for what the side column shows. The fields named "view." hold how it is
// being looked at, and a button may change one.
func previewOf(plan *schedule.Plan, form *templates.TriggerForm, action string, now time.Time) *templates.TriggerPreview {
	values := form.Values
	switch verb, argument, _ := strings.Cut(action, ":"); {
	case verb == "day" && argument == values.Get("view.day"):
		values.Del("view.day")
	case verb == "day" || verb == "month" || verb == "count":
		values.Set("view."+verb, argument)
	}

	count, _ := strconv.Atoi(values.Get("view.count"))
	size := max(slices.Index(previewCounts, count), 0)
	p := &templates.TriggerPreview{Count: previewCounts[size]}
	p.Preview = plan.Preview(p.Count)
	if p.End == "" && size+1 < len(previewCounts) {
		p.More = previewCounts[size+1]
	}
	p.Notices = slices.DeleteFunc(plan.Notices(), p.Explains)
	p.Exports = plan.Exports()

	p.Month = monthToShow(values.Get("view.month"), p.Entries, now.In(plan.Location()))
	p.Days = plan.Month(p.Month.Year(), p.Month.Month())
	for i, day := range p.Days {
		if day.Date.Format(time.DateOnly) == values.Get("view.day") && len(day.Times) > 0 {
			p.Chosen = &p.Days[i]
		}
	}
	return p
}

func caveatsOf(v templates.TriggerView, plan *schedule.Plan, unsaved bool) (caveats []string) {
	listed := len(v.Preview.Entries) > 0
	unfinished := false
	for i, r := range v.Trigger.Rules {
		unfinished = unfinished || !r.Disabled && plan.RuleKey(i) == ""
	}
	switch {
	case unfinished && listed:
		caveats = append(caveats, "An unfinished rule is left out.")
	case unfinished:
		caveats = append(caveats, "The times appear once the marked rule is finished.")
	case v.Preview.End != "":
		caveats = append(caveats, v.Preview.End)
	}
	if listed && unsaved {
		caveats = append(caveats, "A marked field still counts with its last good value.")
	}
	if jitter := plan.Policy().Jitter; listed && jitter > 0 {
		caveats = append(caveats, "Each run starts up to "+schedule.DurationWords(jitter)+" after its time.")
	}
	if listed && v.Status.Paused {
		caveats = append(caveats, "Times that fall in the pause are skipped.")
	}
	return caveats
}

// monthToShow follows the next time until someone chooses a month, and never goes into the past.
func monthToShow(chosen string, next []schedule.Entry, now time.Time) time.Time {
	month, err := time.Parse(templates.MonthLayout, chosen)
	if err != nil && len(next) > 0 {
		month = next[0].At.In(now.Location())
	}
	if month.Before(now) || month.Year() > 2199 {
		month = now
	}
	return time.Date(month.Year(), month.Month(), 1, 0, 0, 0, 0, time.UTC)
}

// sampleOf shows $ as the next run would find it, before any step.
func sampleOf(p *panel, t schedule.Trigger, plan *schedule.Plan, next []schedule.Entry) string {
	i := slices.IndexFunc(next, func(e schedule.Entry) bool { return e.Skip == "" })
	if i < 0 {
		return ""
	}
	fire := runner.Fire{Trigger: t.ID, Source: "schedule", ScheduledAt: next[i].At, LastSuccess: p.Flow.Triggers[t.ID].LastSuccessAt.Time()}
	fire.Previous, _ = plan.Previous(next[i].Rule, fire.ScheduledAt)
	values := runner.Values(p.Doc, fire, nil)

	var sample strings.Builder
	encoder := json.NewEncoder(&sample)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if len(p.Doc.Inputs) == 0 {
		delete(values, "inputs")
	}
	for _, name := range []string{"inputs", "trigger", "fire", "planned"} {
		if value, ok := values[name]; ok && (name != "trigger" || p.Problems.At("input") == "") {
			sample.WriteString("$." + name + " = ")
			_ = encoder.Encode(value) // It came from JSON or is text.
		}
	}
	return sample.String()
}
