package step

import "belfry/internal/expression"

type set struct{ values any }

func (s set) Prepare(scope *expression.Scope, _ *Call) (Attempt, error) {
	fill := filler{scope: scope}
	values := fill.structure(s.values)
	return decided{result: Result{Output: Plain{values}, Size: fill.size}}, fill.err
}
