package flow

import (
	"fmt"
	"strings"

	"belfry/internal/step"
)

func (v *validator) steps() {
	if len(v.doc.Steps) == 0 && !v.doc.OnlyMonitors() {
		v.problems.Add("steps", "add a step, so that the flow has something to do")
	}
	reachable := v.graph.Reachable()
	acyclic := len(v.graph.Order()) == len(v.doc.Steps)
	for i := range v.doc.Steps {
		s := &v.doc.Steps[i]
		path := fmt.Sprintf("steps[%d]", i)
		v.check(path+".id", CheckStepID(s.ID))
		if v.doc.StepIndex(s.ID) != i && s.ID != "" {
			v.problems.Add(path+".id", "another step has the id %q", s.ID)
		} else if !reachable[i] {
			v.problems.Add(path, "%s is unreachable: %s", s.ID, v.whyUnreachable(i))
		}
		v.length(path+".name", s.Name, maxName)
		v.spec(path, s)
		v.connections(path, s)
		v.limits(path, s)
		v.items(path, s)
		for _, outcome := range s.Outcomes() {
			v.outcome(path+"."+outcome.Path, *outcome.Targets)
			if !acyclic {
				v.cycle(path+"."+outcome.Path, i, *outcome.Targets)
			}
		}
		paths := pathChecker{validator: v, step: i, unreachable: !reachable[i]}
		for _, source := range s.Sources() {
			v.check(path+"."+source.Path, paths.check(source))
		}
	}
}

// whyUnreachable names the step above, as a file's steps run in the order listed until one of them is given an outcome.
func (v *validator) whyUnreachable(i int) string {
	if previous := v.graph.Previous[i]; len(previous) > 0 {
		return v.doc.Steps[previous[0]].ID + " leads to it, but no run comes to that"
	}
	if i > 0 && len(v.doc.Steps[i-1].Next) == 0 && !v.doc.Steps[i-1].Branches() {
		return fmt.Sprintf("no trigger or step leads to it; to run it after %s, name it in that step's next", v.doc.Steps[i-1].ID)
	}
	return "no trigger or step leads to it; name it in another step's next, or delete it"
}

func (v *validator) outcome(path string, targets []string) {
	for _, id := range targets {
		switch {
		case id == ResolveSuccess || id == ResolveError:
			if len(targets) > 1 {
				v.problems.Add(path, "%s ends the run, so nothing else can be named beside it", id)
			}
		case v.doc.StepIndex(id) < 0:
			v.problems.Add(path, "there is no step %q; name a step's id, %s or %s", id, ResolveSuccess, ResolveError)
		}
	}
}

// cycle reports the arrows that point up the list, of which every cycle has at least one.
func (v *validator) cycle(path string, from int, targets []string) {
	for _, id := range targets {
		if to := v.doc.StepIndex(id); to >= 0 && to <= from && v.graph.After(to)[from] {
			v.problems.Add(path, "going from %s back to %s makes a cycle; use retry or for_each to repeat a step", v.doc.Steps[from].ID, id)
		}
	}
}

func (v *validator) limits(path string, s *Step) {
	_, err := s.TimeLimit()
	v.check(path+".timeout", err)
	attempts, _, err := s.Retry.Policy()
	v.check(path+".retry.delay", err)
	v.check(path+".retry.attempts", CheckAttempts(attempts))
}

func (v *validator) spec(path string, s *Step) {
	if s.Spec == nil {
		v.problems.Add(path, "say what the step does: give it one of %s", offeredNames())
		return
	}
	if len(s.surplus) > 0 {
		var names []string
		for _, spec := range s.specs() {
			names = append(names, kindOf(spec).Name)
		}
		v.problems.Add(path, "a step does one thing, and this one has %s", strings.Join(names, " and "))
		return
	}
	checker := step.Checker{Env: v.env.forSteps(), Next: s.Next, ForEach: s.ForEach}
	s.Spec.Check(&checker)
	v.problems = append(v.problems, checker.Problems.Under(path)...)
}
