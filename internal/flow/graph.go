package flow

import (
	"cmp"
	"fmt"
	"slices"
)

// The kinds of step, as Step.Kind names them.
const (
	KindHTTP        = "http"
	KindCommand     = "command"
	KindCondition   = "condition"
	KindSet         = "set"
	KindWait        = "wait"
	KindNotify      = "notify"
	KindPlaceholder = "placeholder"
)

// Kind is the name of the field that says what the step does, or "" if it has none.
func (s Step) Kind() string { return append(s.kinds(), "")[0] }

func (s Step) kinds() []string {
	var kinds []string
	for _, k := range [...]struct {
		name string
		set  bool
	}{
		{KindHTTP, s.HTTP != nil}, {KindCommand, s.Command != nil}, {KindCondition, s.Condition != nil}, {KindSet, s.Set != nil},
		{KindWait, s.Wait != nil}, {KindNotify, s.Notify != nil}, {KindPlaceholder, s.Placeholder != nil},
	} {
		if k.set {
			kinds = append(kinds, k.name)
		}
	}
	return kinds
}

// Title is the step's name, or its id if it has none.
func (s Step) Title() string { return cmp.Or(s.Name, s.ID) }

// HasCommand reports whether any step runs a command on the server.
func (d Document) HasCommand() bool {
	return slices.ContainsFunc(d.Steps, func(s Step) bool { return s.Command != nil })
}

// StepIndex returns the position of the step with that id, or -1.
func (d Document) StepIndex(id string) int {
	for i := range d.Steps {
		if d.Steps[i].ID == id {
			return i
		}
	}
	return -1
}

// An Outcome is one way out of a step: an arrow, or several that start together.
type Outcome struct {
	// Path is the field within the step: "next", "on_error", "condition.cases[0].next" or "condition.else".
	Path string
	// Targets points at that field, so an edit can change it.
	Targets *[]string
}

// Outcomes lists the ways out of a step, empty ones included.
func (s *Step) Outcomes() []Outcome {
	var outcomes []Outcome
	if c := s.Condition; c != nil {
		for i := range c.Cases {
			outcomes = append(outcomes, Outcome{fmt.Sprintf("condition.cases[%d].next", i), &c.Cases[i].Next})
		}
		outcomes = append(outcomes, Outcome{"condition.else", &c.Else})
	}
	if s.Condition == nil || len(s.Next) > 0 {
		outcomes = append(outcomes, Outcome{"next", &s.Next})
	}
	return append(outcomes, Outcome{"on_error", &s.OnError})
}

// Entry names the steps that a run of that trigger begins with: its next, or else the first step.
func (d Document) Entry(trigger string) []string {
	for i := range d.Triggers {
		if t := &d.Triggers[i]; t.ID == trigger && len(t.Next) > 0 {
			return t.Next
		}
	}
	if len(d.Steps) == 0 {
		return nil
	}
	return []string{d.Steps[0].ID}
}

// A Graph is the arrows between a document's steps, by their positions. Outcomes that name no
// step are left out, and it may hold cycles.
type Graph struct {
	// Entries are the steps that some trigger begins with.
	Entries []int
	// Next and Previous list, for each step, those that it names and those that name it.
	Next, Previous [][]int
}

// Graph returns the arrows between the steps.
func (d Document) Graph() Graph {
	g := Graph{Next: make([][]int, len(d.Steps)), Previous: make([][]int, len(d.Steps))}
	index := make(map[string]int, len(d.Steps))
	for i, s := range slices.Backward(d.Steps) {
		index[s.ID] = i
	}
	add := func(to *[]int, ids []string) {
		for _, id := range ids {
			if i, ok := index[id]; ok && !slices.Contains(*to, i) {
				*to = append(*to, i)
			}
		}
	}
	for _, t := range d.Triggers {
		add(&g.Entries, d.Entry(t.ID))
	}
	if len(d.Triggers) == 0 {
		add(&g.Entries, d.Entry(""))
	}
	for i := range d.Steps {
		for _, outcome := range d.Steps[i].Outcomes() {
			add(&g.Next[i], *outcome.Targets)
		}
		for _, next := range g.Next[i] {
			g.Previous[next] = append(g.Previous[next], i)
		}
	}
	return g
}

// Reachable marks the steps that a run can come to.
func (g Graph) Reachable() []bool { return spread(g.Next, g.Entries) }

// Before marks the steps that lead to step i, and so whose output it may read.
func (g Graph) Before(i int) []bool { return spread(g.Previous, g.Previous[i]) }

// After marks the steps that step i leads to.
func (g Graph) After(i int) []bool { return spread(g.Next, g.Next[i]) }

func spread(arrows [][]int, from []int) []bool {
	marked := make([]bool, len(arrows))
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if i := queue[0]; !marked[i] {
			marked[i] = true
			queue = append(queue, arrows[i]...)
		}
	}
	return marked
}

// Order lists the steps so that each comes after all that name it. Steps in or behind a cycle are left out.
func (g Graph) Order() []int {
	order := make([]int, 0, len(g.Next))
	waiting := make([]int, len(g.Next))
	for i, previous := range g.Previous {
		if waiting[i] = len(previous); waiting[i] == 0 {
			order = append(order, i)
		}
	}
	for done := 0; done < len(order); done++ {
		for _, next := range g.Next[order[done]] {
			if waiting[next]--; waiting[next] == 0 {
				order = append(order, next)
			}
		}
	}
	return order
}
