package authoring

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/calendar"
	"belfry/internal/connection"
	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/secret"
	"belfry/internal/step"
	"belfry/internal/store"
)

const (
	previewRows    = 20
	previewTimeout = 15 * time.Second
	longestCell    = 200
)

// FirstRows is what a step would give, with secrets and credentials masked.
type FirstRows struct {
	Columns []string
	Rows    [][]Cell
	// More says that there are further rows.
	More bool
	// Failure says why there are none to show.
	Failure string
}

// A Cell is the start of a value.
type Cell struct {
	Text         string
	Null, Number bool
}

// PreviewStep shows the first rows of a step in a flow's draft, and changes nothing. Its expressions see sample, which has no secrets.
func (s *Service) PreviewStep(ctx context.Context, who auth.Actor, f Flow, id string, sample expression.Scope) (FirstRows, error) {
	// This bars whoever may not use the draft's connections.
	if err := s.Rights(ctx, who).Change(f); err != nil {
		return FirstRows{}, err
	}
	i := f.Draft.StepIndex(id)
	if i < 0 {
		return FirstRows{}, refusal.New(refusal.ErrNotFound, "There is no step %q.", id)
	}
	source := &f.Draft.Steps[i]
	call := &step.Call{Services: &step.Services{Now: s.Now, Connections: s.connectionsFor(who)}}
	stored := s.engine.Calendars(s.store.Read(ctx))
	sample.Calendar = func(name string) (*calendar.Calendar, error) { return calendar.Named(name, stored) }
	previewer, err := prepareToPreview(source, &sample, call)
	if err != nil {
		return FirstRows{Failure: err.Error()}, nil
	}
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		return s.Audit(tx, who, "tried query", f.Slug, format.Excerpt(s.vault.Strays().Hide(source.Summary()), longestCell))
	})
	if err != nil {
		return FirstRows{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	table, more, err := previewer.Preview(ctx, call, previewRows)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the query was stopped after %s; a run gives it the step's timeout", format.Duration(previewTimeout))
	}
	if err != nil {
		return FirstRows{Failure: s.vault.Strays().Hide(err.Error())}, nil
	}
	return firstRowsOf(table, more, s.vault.Strays()), nil
}

// connectionsFor gives someone the connections that they may use.
func (s *Service) connectionsFor(who auth.Actor) connection.Finder {
	return func(ctx context.Context, _ int64, name string) (*connection.Use, error) {
		return s.vault.UseConnectionIf(ctx, name, func(*store.Connection) error {
			if !s.Rights(ctx, who).UseConnection(name) {
				return fmt.Errorf("the connection %s is not open to editors", name)
			}
			return nil
		})
	}
}

func prepareToPreview(source *flow.Step, scope *expression.Scope, call *step.Call) (step.Previewer, error) {
	if source.Sensitive {
		return nil, errors.New("the step is sensitive, so its output is never shown")
	}
	if len(flow.Document{Steps: []flow.Step{*source}}.Secrets()) > 0 {
		return nil, errors.New("the step uses a secret, which only a run is given; run the draft")
	}
	checker := step.Checker{}
	if source.Spec != nil {
		source.Spec.Check(&checker)
	}
	if checker.Problems != nil {
		return nil, errors.New(checker.Problems[0].Message)
	}
	if fields := source.ConnectionFields(); len(fields) > 0 && *fields[0].Value == "" {
		return nil, errors.New("choose a connection first")
	}
	action, err := source.Compile(&step.Compiler{IsRead: func(string) bool { return false }})
	if err == nil {
		err = takeFirstItem(source.ForEach, scope)
	}
	if err != nil {
		return nil, err
	}
	attempt, err := action.Prepare(scope, call)
	if err != nil {
		return nil, fmt.Errorf("%w. Values are those of the last run, so run the draft if there has been none", err)
	}
	previewer, ok := attempt.(step.Previewer)
	if !ok {
		return nil, errors.New("a step of this kind has no rows to show")
	}
	return previewer, nil
}

func takeFirstItem(forEach string, scope *expression.Scope) error {
	if strings.TrimSpace(forEach) == "" {
		return nil
	}
	list, err := expression.Compile(forEach)
	if err != nil {
		return err
	}
	items, err := list.List(scope)
	if len(items) > 0 {
		scope.Root["item"] = items[0]
	}
	return err
}

func firstRowsOf(table expression.Table, more bool, mask *secret.Masker) FirstRows {
	first := FirstRows{Columns: table.Columns, More: more}
	for _, row := range table.List() {
		concealed, _ := secret.Conceal(row)
		var cells []Cell
		for _, name := range table.Columns {
			value, _ := mask.Value(concealed.(map[string]any)[name])
			cells = append(cells, Cell{Text: format.Excerpt(expression.Text(value), longestCell), Null: value == nil, Number: expression.IsNumber(value)})
		}
		first.Rows = append(first.Rows, cells)
	}
	return first
}
