// Package triggerform translates between a trigger and the controls of its panel.
//
// Controls are named by their field's path, so problems find them. Only a control whose value
// differs from what it was showing is stored: opening a trigger never respells it.
package triggerform

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/zone"
)

// Values returns what the controls show for a trigger, given what the last edit kept.
func Values(t schedule.Trigger, kept url.Values) url.Values {
	values := url.Values{}
	for _, c := range controls(&t, time.Time{}) {
		values[c.name] = c.shown
	}
	for i, r := range t.Rules {
		values.Set(RulePath(i)+"kind", Kind(r))
		if Kind(r) == "cron" {
			showBuilder(values, RulePath(i), r.Expr)
		}
	}
	maps.Copy(values, kept)
	return values
}

// An Edit is a posted form and its pressed button.
type Edit struct {
	Form   url.Values
	Action string
	Now    time.Time
	// States are those of the trigger's live rules.
	States schedule.States
}

func (e Edit) env() schedule.Env { return schedule.Env{Now: e.Now, States: e.States} }

// A Result is what an edit leaves for the next rendering, besides the trigger.
type Result struct {
	// Kept holds what controls go on showing although the trigger does not say so.
	Kept url.Values
	// Unsaved explains what was typed and cannot be stored.
	Unsaved problem.List
	// Focus names the control to move to, where the pressed button is gone.
	Focus string
}

// Apply stores the edit in t.
func (e Edit) Apply(t *schedule.Trigger) Result {
	result := Result{Kept: url.Values{}}
	before := *t
	t.Rules = slices.Clone(t.Rules)
	for _, c := range controls(t, e.Now) {
		posted, ok := e.Form[c.name]
		if !ok || slices.Equal(posted, c.shown) {
			continue
		}
		if err := c.take(posted); err != nil {
			result.Unsaved.Add(c.name, "%v", err)
			result.Kept[c.name] = posted
		}
	}
	for i := range t.Rules {
		if Kind(t.Rules[i]) == "cron" {
			e.applyBuilder(RulePath(i), &t.Rules[i], &result)
		}
		e.applyTypedUnit(RulePath(i), before.Rules[i].Period, &t.Rules[i], &result)
		e.applyKind(t, i, &result)
		e.applyStart(t, i, before.Rules[i].From, &result)
		e.keepMonthsOnShow(RulePath(i), before.Rules[i], t.Rules[i], &result)
	}
	if t.Monitor {
		*t = t.AsMonitor()
	}
	e.act(t, &result)
	e.followSkips(before, t, &result)
	return result
}

// forget drops what was kept for the controls whose names begin so.
func (r *Result) forget(prefix string) {
	maps.DeleteFunc(r.Kept, func(name string, _ []string) bool { return strings.HasPrefix(name, prefix) })
	r.Unsaved = slices.DeleteFunc(r.Unsaved, func(p problem.Problem) bool { return strings.HasPrefix(p.Path, prefix) })
}

// RulePath is how the names of a rule's controls begin.
func RulePath(index int) string { return fmt.Sprintf("rules[%d].", index) }

// Location is the trigger's zone, or UTC while that is unknown.
func Location(t schedule.Trigger) *time.Location {
	if loc, err := zone.Load(t.Timezone); err == nil {
		return loc
	}
	return time.UTC
}

func controls(t *schedule.Trigger, now time.Time) []control {
	loc := Location(*t)
	all := []control{
		text("name", &t.Name), text("timezone", &t.Timezone), yesOrNo("monitor", &t.Monitor),
		choice("missed", &t.Missed, "skip"), text("grace", &t.Grace), text("catch_up", &t.CatchUp),
		choice("overlap", &t.Overlap, "skip"), choice("dst_gap", &t.DSTGap, "shift"),
		choice("calendar", &t.Calendar, ""), choice("non_business_day", &t.NonBusinessDay, "run"),
		moment("not_before", &t.NotBefore, loc), moment("not_after", &t.NotAfter, loc),
		number("max_runs", &t.MaxRuns, ""), text("jitter", &t.Jitter),
	}
	all = append(all, windowControls(t)...)
	all = append(all, inputControls(t)...)
	for i := range t.Rules {
		all = append(all, ruleControls(RulePath(i), &t.Rules[i], now.In(loc))...)
	}
	return all
}

func windowControls(t *schedule.Trigger) []control {
	var w schedule.Window
	if t.Window != nil {
		w = *t.Window
	}
	return thenStore(func() {
		t.Window = &w
		if len(w.Weekdays) == 0 && w.From+w.To == "" {
			t.Window = nil
		}
	}, weekdays("window.weekdays", &w.Weekdays), text("window.from", &w.From), text("window.to", &w.To))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func inputControls(t *schedule.Trigger) []control {
	var in schedule.Input
	if t.Input != nil {
		in = *t.Input
	}
	// A run receives the value verbatim, so it is not trimmed.
	value := single("input.value", lineEnds.Replace(in.Value), func(posted string) error {
		in.Value = posted
		return nil
	})
	return thenStore(func() {
		t.Input = &in
		if in == (schedule.Input{}) {
			t.Input = nil
		}
	}, choice("input.type", &in.Type, "text"), value)
}

// thenStore is for controls that edit a copy of an optional part of the trigger.
func thenStore(store func(), group ...control) []control {
	for i, c := range group {
		group[i].take = func(posted []string) error {
			defer store()
			return c.take(posted)
		}
	}
	return group
}
