package flow

import "slices"

// PingRoot is the path under which monitors have their addresses.
const PingRoot = "/ping/"

// MonitorKind is the kind of a schedule whose job runs elsewhere.
var MonitorKind = TriggerKind{Name: "monitor", Label: "Monitor", Icon: "radar"}

// FiringSchedulesIn returns the schedules among triggers that start runs, which leaves out monitors.
func FiringSchedulesIn(triggers []Trigger) []Schedule {
	return slices.DeleteFunc(SchedulesIn(triggers), func(s Schedule) bool { return s.Monitor })
}

// OnlyMonitors reports whether the flow has triggers and all are monitors, so that it needs no steps.
func (d Document) OnlyMonitors() bool {
	return len(d.Triggers) > 0 && d.FirstFiring() < 0
}

// OnlyWatches reports whether the flow has monitors and nothing else, and so nothing to run.
func (d Document) OnlyWatches() bool { return d.OnlyMonitors() && len(d.Steps) == 0 }

// FirstFiring is the position of the first trigger that is no monitor, or -1.
func (d Document) FirstFiring() int {
	return slices.IndexFunc(d.Triggers, func(t Trigger) bool { return !t.Monitor })
}
