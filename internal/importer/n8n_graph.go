package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"belfry/internal/flow"
	conditionstep "belfry/internal/step/condition"
	placeholderstep "belfry/internal/step/placeholder"
)

// A vertex is a node with its connections and what it became.
type vertex struct {
	*node
	outputs [][]*vertex
	inputs  []*vertex
	// loopsTo is set on a vertex that stands for a connection back to an earlier node.
	loopsTo         *vertex
	reached, onPath bool

	// step is nil for a trigger and for a node that does nothing.
	step *flow.Step
	// guard is a placeholder ahead of a step that is whole except for what only the user can add.
	guard *flow.Step
	// item is how expressions reach the node's output.
	item item
	// list is set if that output is known to be many items. Item then reads $.item, in a step that has it as its for_each.
	list string
	// entry names the steps that an arrow to this node leads to.
	entry []string
}

func (v *vertex) output(i int) []*vertex {
	if i >= len(v.outputs) {
		return nil
	}
	return v.outputs[i]
}

func isSchedule(n *node) bool {
	return n.kind() == "scheduleTrigger" || n.kind() == "cron" || n.kind() == "interval"
}

func becomesTrigger(n *node) bool { return isSchedule(n) || isExactWebhook(n) }

func isTrigger(n *node) bool {
	return isSchedule(n) || strings.HasSuffix(n.Type, "Trigger") || n.kind() == "webhook" || n.kind() == "start"
}

func (t *translation) connect() {
	t.vertices = map[string]*vertex{}
	for _, n := range t.Nodes {
		if t.vertices[n.Name] == nil {
			t.vertices[n.Name] = &vertex{node: n}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Connections)) {
		from := t.vertices[name]
		if from == nil {
			t.note(t.prefix, "A connection from %q is left out: there is no such node.", title(name))
			continue
		}
		for _, output := range t.Connections[name].Main {
			var targets []*vertex
			for _, link := range output {
				if to := t.vertices[link.Node]; to == nil {
					t.noteOn(from.node, "Its connection to %q is left out: there is no such node.", title(link.Node))
				} else if !isTrigger(to.node) && !slices.Contains(targets, to) {
					targets = append(targets, to)
				}
			}
			from.outputs = append(from.outputs, targets)
		}
	}
}

// starts returns the nodes that become triggers or, in a workflow without one, the first other place to begin.
func (t *translation) starts() []*vertex {
	var triggers []*vertex
	var other *vertex
	for _, n := range t.Nodes {
		switch v := t.vertices[n.Name]; {
		case v.node != n:
		case becomesTrigger(n):
			triggers = append(triggers, v)
		case other == nil || isTrigger(n) && !isTrigger(other.node):
			other = v
		}
	}
	if triggers == nil {
		return []*vertex{other}
	}
	return triggers
}

// walk returns what the starts lead to, each vertex after all its inputs. A flow has no cycles, so
// a connection back is cut and becomes a vertex of its own.
func (t *translation) walk(starts []*vertex) []*vertex {
	var order []*vertex
	var visit func(v *vertex)
	visit = func(v *vertex) {
		v.reached = true
		v.onPath = true
		for _, targets := range slices.Backward(v.outputs) {
			for i, to := range slices.Backward(targets) {
				if to.onPath {
					to = &vertex{node: &node{Name: "Back to " + to.Name, Type: "loop"}, loopsTo: to}
					targets[i] = to
				}
				if !slices.Contains(to.inputs, v) {
					to.inputs = append(to.inputs, v)
				}
				if !to.reached {
					visit(to)
				}
			}
		}
		v.onPath = false
		order = append(order, v)
	}
	for _, start := range slices.Backward(starts) {
		visit(start)
	}
	slices.Reverse(order)
	return order
}

// entries names the steps that arrows to these nodes lead to, passing through nodes with no step.
func entries(targets []*vertex) []string {
	var ids []string
	for _, v := range targets {
		if v.entry == nil {
			if step := cmp.Or(v.guard, v.step); step != nil {
				v.entry = []string{step.ID}
			} else {
				v.entry = append([]string{}, entries(v.output(0))...)
			}
		}
		for _, id := range v.entry {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// link fills in the outcomes of a vertex's steps and returns them.
func (t *translation) link(v *vertex) []flow.Step {
	if v.step == nil {
		return nil
	}
	step := *v.step
	condition, isCondition := step.Spec.(*conditionstep.Condition)
	isPlaceholder := step.Kind() == placeholderstep.Kind
	switch {
	case isPlaceholder && v.branches():
		choice := t.choice(v)
		step.Next = []string{choice.ID}
		return []flow.Step{step, choice}
	case isPlaceholder:
		step.Next = entries(v.output(0))
		step.OnError = t.onError(v, step.Next, 1)
	case isCondition:
		condition.Cases[0].Next = entries(v.output(0))
		condition.Else = entries(v.output(1))
		step.OnError = t.onError(v, condition.Else, 2)
	default:
		step.Next = entries(v.output(0))
		step.OnError = t.onError(v, step.Next, 1)
		step.Retry = t.retry(v.node)
	}
	if v.guard == nil {
		return []flow.Step{step}
	}
	v.guard.Next = []string{step.ID}
	return []flow.Step{*v.guard, step}
}

func (t *translation) onError(v *vertex, regular []string, errorOutput int) []string {
	var next []string
	switch {
	case v.hasErrorOutput():
		next = entries(v.output(errorOutput))
	case v.goesOnAfterError() && v.step.OnItemError == "":
		next = regular
	default:
		return nil
	}
	if next == nil {
		return []string{flow.ResolveSuccess}
	}
	return next
}

func (t *translation) retry(n *node) *flow.Retry {
	if !n.RetryOnFail {
		return nil
	}
	attempts := 3
	delay := 1000
	if n.MaxTries != nil {
		attempts = min(max(*n.MaxTries, 2), 5)
	}
	if n.WaitBetweenTries != nil {
		delay = min(max(*n.WaitBetweenTries, 1), 5000)
	}
	t.noteOn(n, "Retries are kept, but their delay doubles each time and only faults that may pass are retried.")
	return &flow.Retry{Attempts: attempts, Delay: duration(time.Duration(delay) * time.Millisecond)}
}

// duration writes d in the largest unit that holds it exactly.
func duration(d time.Duration) string {
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d >= unit && d%unit == 0 {
			return fmt.Sprintf("%d%c", d/unit, "dhms"[i])
		}
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}
