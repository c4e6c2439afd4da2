package step

import (
	"cmp"

	"belfry/internal/expression"
	"belfry/internal/flow"
)

type condition struct {
	*flow.Condition
	tests []*expression.Expression
}

func compileCondition(t *templates, c *flow.Condition) Action {
	action := condition{Condition: c}
	for _, branch := range c.Cases {
		test, err := expression.Compile(branch.If)
		action.tests, t.err = append(action.tests, test), cmp.Or(t.err, err)
	}
	return action
}

func (c condition) Prepare(scope *expression.Scope, _ *Call) (Attempt, error) {
	next, tried := c.Else, []any{}
	for i, test := range c.tests {
		truth, err := test.Bool(scope)
		if err != nil {
			return nil, err
		}
		tried = append(tried, map[string]any{"if": c.Cases[i].If, "result": truth})
		if truth {
			next = c.Cases[i].Next
			break
		}
	}
	outcome, _, err := expression.Plain(next)
	return decided{Plain{tried}, Result{Output: Plain{outcome}, Next: next}}, err
}
