// Package edit changes the shape of a flow as the canvas offers to: it inserts, connects, moves,
// duplicates, renames and deletes. Every function copes with a draft that holds errors, and
// leaves the document alone when it refuses.
package edit

import (
	"slices"
	"strconv"

	"belfry/internal/flow"
)

// A Node names a trigger or a step: "step:fetch", or by position, "step#3", where the id is
// missing or already taken.
type Node string

// Start stands in for the triggers of a flow that has none.
const Start Node = "start"

// HasStart reports whether Start is drawn. Monitors start no step, so it stands beside them once there is one.
func HasStart(doc *flow.Document) bool {
	return len(doc.Triggers) == 0 || doc.OnlyMonitors() && len(doc.Steps) > 0
}

// StepNode names the step with this id.
func StepNode(id string) Node { return Node("step:" + id) }

// TriggerNode names the trigger with this id.
func TriggerNode(id string) Node { return Node("trigger:" + id) }

// Triggers names each of the document's triggers, in order.
func Triggers(doc *flow.Document) []Node {
	return nodes("trigger", len(doc.Triggers), func(i int) string { return doc.Triggers[i].ID })
}

// Steps names each of the document's steps, in order.
func Steps(doc *flow.Document) []Node {
	return nodes("step", len(doc.Steps), func(i int) string { return doc.Steps[i].ID })
}

func nodes(kind string, count int, id func(int) string) []Node {
	named := make([]Node, count)
	taken := make(map[string]bool, count)
	for i := range named {
		named[i] = Node(kind + ":" + id(i))
		if id(i) == "" || taken[id(i)] {
			named[i] = Node(kind + "#" + strconv.Itoa(i))
		}
		taken[id(i)] = true
	}
	return named
}

// Trigger returns the index of the trigger that n names, or -1.
func (n Node) Trigger(doc *flow.Document) int { return slices.Index(Triggers(doc), n) }

// Step returns the index of the step that n names, or -1.
func (n Node) Step(doc *flow.Document) int { return slices.Index(Steps(doc), n) }

// A Port names one outcome of a node, by its path within the step.
type Port string

// The ports that steps have in common. A step that branches has others in place of Next.
const (
	Next    Port = "next"
	OnError Port = "on_error"
)

// An Arrow leads from an outcome to a step's id or a RESOLVE_ word. With To empty it is the open
// end of an outcome, where a step can be added.
type Arrow struct {
	From Node
	Port Port
	To   string
}

// onward returns the outcome that carries the flow on: next, or the first branch.
func onward(step *flow.Step) *[]string { return step.Outcomes()[0].Targets }

// Ends reports whether a target ends the run rather than naming a step.
func Ends(target string) bool { return target == flow.ResolveSuccess || target == flow.ResolveError }

// Arrows lists every arrow of the flow, with an open end for each outcome that leads nowhere.
// A step that does not handle its errors has no arrow for them.
func Arrows(doc *flow.Document) []Arrow {
	var arrows []Arrow
	add := func(from Node, port Port, targets []string) {
		if len(targets) == 0 && port != OnError {
			arrows = append(arrows, Arrow{From: from, Port: port})
		}
		for _, to := range targets {
			arrows = append(arrows, Arrow{from, port, to})
		}
	}
	if HasStart(doc) {
		add(Start, Next, starts(doc, nil))
	}
	for i, node := range Triggers(doc) {
		if !doc.Triggers[i].Monitor {
			add(node, Next, starts(doc, doc.Triggers[i].Next))
		}
	}
	for i, node := range Steps(doc) {
		for _, o := range doc.Steps[i].Outcomes() {
			add(node, Port(o.Path), *o.Targets)
		}
	}
	return arrows
}

// starts returns the steps that a trigger begins with, given what it names.
func starts(doc *flow.Document, named []string) []string {
	if len(named) == 0 && len(doc.Steps) > 0 && doc.Steps[0].ID != "" {
		return []string{doc.Steps[0].ID}
	}
	return named
}
