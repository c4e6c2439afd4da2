package flow

import "slices"

// PingRoot is the path under which monitors have their addresses.
const PingRoot = "/ping/"

// MonitorKind is the kind of a schedule whose job runs elsewhere.
var MonitorKind = TriggerKind{Name: "monitor", Label: "Monitor", Icon: "radar"}

// OnlyMonitors reports whether the flow has triggers and all are monitors, so that it needs no steps.
func (d Document) OnlyMonitors() bool {
	return len(d.Triggers) > 0 && !slices.ContainsFunc(d.Triggers, func(t Trigger) bool { return !t.Monitor })
}
