package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"text/tabwriter"

	"belfry/internal/app/values"
	"belfry/internal/expression"
	"belfry/internal/flowstate"
	"belfry/internal/format"
	"belfry/web/api"
)

type varCommand struct {
	List   varListCommand   `cmd:"" help:"List the variables, and the flows that use them."`
	Get    varGetCommand    `cmd:"" help:"Print a variable's value."`
	Set    varSetCommand    `cmd:"" help:"Add or replace a variable."`
	Delete varDeleteCommand `cmd:"" help:"Delete a variable."`
}

type varListCommand struct {
	JSON bool `help:"Print JSON."`
	client
}

// A namedVariable is the variable that a command is about.
type namedVariable struct {
	Name string `arg:"" help:"The variable's name."`
	client
}

func (v namedVariable) path() string { return "/vars/" + url.PathEscape(strings.TrimSpace(v.Name)) }

type varGetCommand struct{ namedVariable }

type varSetCommand struct {
	namedVariable
	typedValue
}

type varDeleteCommand struct{ namedVariable }

// A typedValue is a value on the command line.
type typedValue struct {
	Value string `arg:"" help:"Text, or JSON such as 5 or [1,2]. With -, it is read from standard input. Put -- before a negative number."`
	Text  bool   `help:"Take the value as text even if it reads as JSON."`
}

func (v typedValue) read(terminal *console) (json.RawMessage, error) {
	typed := v.Value
	if typed == "-" {
		// Past the limit, the server names it.
		input, err := readInput("-", terminal.in, 2*flowstate.MaxBytes)
		if err != nil {
			return nil, err
		}
		typed = string(input)
	}
	if v.Text {
		return expression.AppendString(nil, typed), nil
	}
	return values.FromText(typed), nil
}

func (c varListCommand) Run(ctx context.Context, terminal *console) error {
	const listedOfValue = 60
	var list api.VariableList
	if err := c.call(ctx, http.MethodGet, "/vars", nil, &list); err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(terminal.out, list, "  ")
	}
	table := tabwriter.NewWriter(terminal.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tVALUE\tUSED BY")
	for _, variable := range list.Vars {
		value := format.Excerpt(values.ToText(variable.Value.RawMessage), listedOfValue)
		fmt.Fprintf(table, "%s\t%s\t%s\n", variable.Name, plain(value), strings.Join(variable.UsedBy, ", "))
	}
	return table.Flush()
}

func (c varGetCommand) Run(ctx context.Context, terminal *console) error {
	var variable api.Variable
	if err := c.call(ctx, http.MethodGet, c.path(), nil, &variable); err != nil {
		return err
	}
	return printValue(terminal, variable.Value.RawMessage)
}

// printValue prints text as it is, for scripts, and anything else as JSON.
func printValue(terminal *console, encoded json.RawMessage) error {
	value, err := expression.FromExactJSON(encoded)
	if err != nil {
		return err
	}
	text := expression.Text(value)
	if isTerminal(terminal.out) {
		text = format.WithoutTerminalCodes(text)
	}
	_, err = fmt.Fprintln(terminal.out, text)
	return err
}

func (c varSetCommand) Run(ctx context.Context, terminal *console) error {
	value, err := c.read(terminal)
	if err != nil {
		return err
	}
	if err := c.call(ctx, http.MethodPut, c.path(), api.VariableRequest{Value: api.Value{RawMessage: value}}, nil); err != nil {
		return err
	}
	_, err = fmt.Fprintf(terminal.out, "Saved %s.\n", c.Name)
	return err
}

func (c varDeleteCommand) Run(ctx context.Context, terminal *console) error {
	if err := c.call(ctx, http.MethodDelete, c.path(), nil, nil); err != nil {
		return err
	}
	_, err := fmt.Fprintf(terminal.out, "Deleted %s.\n", c.Name)
	return err
}
