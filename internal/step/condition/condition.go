// Package conditionstep is the kind of step that chooses between branches.
package conditionstep

import (
	"fmt"

	"belfry/internal/expression"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

var Kind = &step.Kind{
	Name:       "condition",
	Label:      "Condition",
	Icon:       "git-branch",
	About:      "Choose between branches",
	Doc:        "Choose the outcome of the first true case.",
	New:        func() step.Spec { return &Condition{Cases: []Case{{}}} },
	Traits:     step.Traits{Pure: true, OpenToEditors: true, NoOutput: true},
	MergeByRow: []string{"cases"},
}

// Condition chooses the outcome of its first true case, or Else.
type Condition struct {
	Cases []Case   `json:"cases,omitempty" doc:"Tried in order."`
	Else  []string `json:"else,omitempty" doc:"The steps to run if no case is true."`
}

// A Case is one branch of a Condition.
type Case struct {
	If   string   `json:"if" doc:"An expression that is true or false."`
	Next []string `json:"next,omitempty" doc:"The steps to run if it is true."`
}

const (
	casesPath = "condition.cases"
	elsePath  = "condition.else"
)

func testPath(i int) string { return problem.Item(casesPath, i) + ".if" }
func nextPath(i int) string { return problem.Item(casesPath, i) + ".next" }

func (c *Condition) Summary() string {
	if len(c.Cases) == 1 {
		return c.Cases[0].If
	}
	return format.Plural(len(c.Cases), "case")
}

func (c *Condition) Outcomes() []step.Outcome {
	var outcomes []step.Outcome
	for i := range c.Cases {
		label := "yes"
		if len(c.Cases) > 1 {
			label = fmt.Sprint("case ", i+1)
		}
		outcomes = append(outcomes, step.Outcome{Path: nextPath(i), Label: label, Targets: &c.Cases[i].Next})
	}
	return append(outcomes, step.Outcome{Path: elsePath, Label: "otherwise", Targets: &c.Else})
}

func (c *Condition) Form() []stepform.Control {
	var rows []stepform.Branch
	for i, each := range c.Cases {
		label := "If"
		if i > 0 {
			label = fmt.Sprintf("Else if (case %d)", i+1)
		}
		rows = append(rows, stepform.Branch{Label: label, Test: each.If, TestPath: testPath(i), Next: each.Next, NextPath: nextPath(i)})
	}
	return []stepform.Control{stepform.Branches{
		Path: casesPath, Name: "if", Noun: "case", Rows: rows, Otherwise: elsePath, Store: c.storeCases,
		Placeholder: "len($.steps.fetch.body) > 0",
		Hint:        "The first true case wins. Use ==, !=, >, <, and, or, not, in, contains, and ?? for a default.",
	}}
}

func (c *Condition) storeCases(rows []stepform.Branch) {
	c.Cases = nil
	for _, row := range rows {
		c.Cases = append(c.Cases, Case{If: row.Test, Next: row.Next})
	}
}

func (c *Condition) Templates(visit step.Visitor) {
	for i := range c.Cases {
		visit.Expression(testPath(i), &c.Cases[i].If)
	}
}

func (c *Condition) Outputs() []string { return nil }

func (c *Condition) Check(check *step.Checker) {
	if len(c.Cases) == 0 {
		check.Add(casesPath, "add a case")
	}
	if len(check.Next) > 0 {
		check.Add("next", "a condition goes on by its cases and else; move this into one of them")
	}
	if check.ForEach != "" {
		check.Add("for_each", "a condition has one outcome, so it cannot be repeated; use filter(), any() or all() on the list")
	}
}

type action struct {
	*Condition
	tests []*expression.Expression
}

func (c *Condition) Compile(compile *step.Compiler) step.Action {
	a := action{Condition: c}
	for _, each := range c.Cases {
		a.tests = append(a.tests, compile.Expression(each.If))
	}
	return a
}

func (a action) Prepare(scope *expression.Scope, _ *step.Call) (step.Attempt, error) {
	next := a.Else
	tried := []any{}
	for i, test := range a.tests {
		truth, err := test.Bool(scope)
		if err != nil {
			return nil, err
		}
		tried = append(tried, map[string]any{"if": a.Cases[i].If, "result": truth})
		if truth {
			next = a.Cases[i].Next
			break
		}
	}
	outcome, _, err := expression.Plain(next)
	return step.Computed{Input: tried, Result: step.Result{Output: step.Plain{Is: outcome}, Next: next}}, err
}
