package schedule

import (
	"fmt"
	"time"
)

const defaultMonitorGrace = 5 * time.Minute

// AsMonitor returns the trigger as a monitor, without the settings that say how Belfry starts a run.
func (t Trigger) AsMonitor() Trigger {
	t.Monitor = true
	t.Missed = ""
	t.CatchUp = ""
	t.Overlap = ""
	t.Jitter = ""
	t.Input = nil
	t.Next = nil
	return t
}

// GraceOverJitter is the grace of a monitor whose job may start as late as Jitter says: its own, unless the delay would use that up.
func (t Trigger) GraceOverJitter() string {
	// One that cannot be read counts as none.
	jitter, _ := ParseDuration(t.Jitter)
	grace, _ := ParseDuration(t.Grace)
	if needed := jitter + defaultMonitorGrace; jitter > 0 && grace < needed {
		return periodText(needed)
	}
	return t.Grace
}

// checkMonitor refuses what AsMonitor removes, as a setting that silently did nothing would mislead.
func (t Trigger) checkMonitor(in *reader) {
	refuse := func(field string, isSet bool) {
		if isSet {
			in.problems.Add(field, "does not apply to a monitor, whose job Belfry does not start; remove it")
		}
	}
	refuse("missed", t.Missed != "")
	refuse("catch_up", t.CatchUp != "")
	refuse("overlap", t.Overlap != "")
	refuse("input", t.Input != nil)
	refuse("next", len(t.Next) > 0)
	if t.Jitter != "" {
		in.problems.Add("jitter", "does not apply to a monitor; lengthen its grace by as much")
	}
	// Elsewhere 0 stands for the default, but here it reads as a demand that no job can meet.
	if grace, err := ParseDuration(t.Grace); err == nil && grace == 0 && !blank(t.Grace) {
		in.problems.Add("grace", "leaves no time for a ping; give a length of time such as 30s or 10m")
	}
	for i, rule := range t.Rules {
		if !rule.Disabled && fold(squeeze(rule.Measure)) == "started" {
			in.problems.Add(fmt.Sprintf("rules[%d].measure", i), "a monitor counts from its planned times, as Belfry does not start its job")
		}
	}
}
