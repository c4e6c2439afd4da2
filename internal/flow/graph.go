package flow

import "slices"

// StepIndex returns the position of the step with that id, or -1.
func (d Document) StepIndex(id string) int {
	for i := range d.Steps {
		if d.Steps[i].ID == id {
			return i
		}
	}
	return -1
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

// spread marks the given steps, and all that the arrows lead to from them.
func spread(arrows [][]int, from []int) []bool {
	marked := make([]bool, len(arrows))
	queue := slices.Clone(from)
	for len(queue) > 0 {
		i := queue[0]
		queue = queue[1:]
		if !marked[i] {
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
		waiting[i] = len(previous)
		if waiting[i] == 0 {
			order = append(order, i)
		}
	}
	for done := 0; done < len(order); done++ {
		for _, next := range g.Next[order[done]] {
			waiting[next]--
			if waiting[next] == 0 {
				order = append(order, next)
			}
		}
	}
	return order
}
