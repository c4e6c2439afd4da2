package sqlstep

import (
	"context"
	"errors"
	"strings"

	"belfry/internal/connection/database"
	"belfry/internal/expression"
	"belfry/internal/step"
)

type action struct {
	connection, query string
	warning           string
	params            any
	maxRows           int
	idempotent        bool
	// readWhole says that a later step reads the output as a whole, in which the rows must be an ordinary list.
	readWhole bool
}

func (s *SQL) Compile(compile *step.Compiler) step.Action {
	compile.Fail(s.checkRows())
	// A number that is written out keeps its digits too.
	params, err := expression.FromExactJSON(expression.AppendJSON(nil, s.Params))
	compile.Fail(err)
	return &action{
		connection: s.Connection, query: strings.TrimLeft(s.Query, "\ufeff"), warning: s.warning(), params: compile.Structure(params), maxRows: s.maxRows(),
		// Only a path that stops short of the fields touches one that has no name.
		idempotent: compile.Idempotent, readWhole: compile.IsRead(""),
	}
}

type attempt struct {
	*action
	values []any
	size   int
}

func (a *action) Prepare(scope *expression.Scope, _ *step.Call) (step.Attempt, error) {
	fill := step.Filler{Scope: scope}
	values, _ := fill.Structure(a.params).([]any)
	return attempt{action: a, values: values, size: fill.Size()}, fill.Err()
}

func (a attempt) InputSize() int { return a.size }

func (a attempt) Value() any {
	return map[string]any{"connection": a.connection, "query": a.query, "params": append([]any{}, a.values...)}
}

// unpacked is a result that is no step.Packed.
type unpacked struct {
	step.Data
	step.Appender
	step.Screener
}

func (a attempt) Do(ctx context.Context, call *step.Call) step.Result {
	return step.Connected(ctx, call, a.connection, func(pool *database.Pool) step.Result {
		result, err := pool.Query(ctx, call.Version, database.Query{Text: a.query, Params: a.values, MaxRows: a.maxRows})
		if err != nil {
			failure, passing := errors.AsType[*database.Failure](err)
			return step.Result{Err: err, Log: a.warning + result.Log(), Retryable: passing && (!failure.InDoubt || a.idempotent)}
		}
		done := step.Result{Output: result, Size: result.Size, Log: a.warning + result.Log()}
		if a.readWhole {
			done.Output = unpacked{result, result, result}
		}
		return done
	})
}

// Preview implements step.Previewer.
func (a attempt) Preview(ctx context.Context, call *step.Call, rows int) (first expression.Table, more bool, err error) {
	err = step.Connected(ctx, call, a.connection, func(pool *database.Pool) step.Result {
		result, err := pool.Query(ctx, call.Version, database.Query{Text: a.query, Params: a.values, MaxRows: rows, Preview: true})
		first = result.Table
		more = result.More
		return step.Result{Err: err}
	}).Err
	return first, more, err
}
