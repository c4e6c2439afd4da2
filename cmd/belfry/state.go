package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"belfry/web/api"
)

type stateCommand struct {
	Show   stateShowCommand   `cmd:"" default:"withargs" help:"Print what a flow remembers, or one value of it."`
	Set    stateSetCommand    `cmd:"" help:"Set one value."`
	Remove stateRemoveCommand `cmd:"" help:"Remove one value."`
	Clear  stateClearCommand  `cmd:"" help:"Remove all values."`
}

// A stateTarget is the flow whose state a command is about.
type stateTarget struct {
	Flow string `arg:"" help:"The flow's slug."`
	client
}

func (t stateTarget) path() string { return flowPath(t.Flow) + "/state" }

type stateShowCommand struct {
	stateTarget
	Name string `arg:"" optional:"" help:"Print only this value."`
}

type stateRemoveCommand struct {
	stateTarget
	Name string `arg:"" help:"The value's name."`
}

type stateSetCommand struct {
	stateTarget
	Name string `arg:"" help:"The value's name."`
	typedValue
}

type stateClearCommand struct{ stateTarget }

func (c stateShowCommand) Run(ctx context.Context, terminal *console) error {
	var state map[string]json.RawMessage
	if err := c.call(ctx, http.MethodGet, c.path(), nil, &state); err != nil {
		return err
	}
	if c.Name == "" {
		return writeJSON(terminal.out, state, "  ")
	}
	if state[c.Name] == nil {
		return fmt.Errorf("%s remembers nothing named %q", c.Flow, c.Name)
	}
	return printValue(terminal, state[c.Name])
}

func (c stateSetCommand) Run(ctx context.Context, terminal *console) error {
	value, err := c.read(terminal)
	if err != nil {
		return err
	}
	request := api.StateValueRequest{Value: api.Value{RawMessage: value}}
	if err := c.call(ctx, http.MethodPut, c.path()+"/"+url.PathEscape(c.Name), request, nil); err != nil {
		return err
	}
	_, err = fmt.Fprintf(terminal.out, "Saved %s.\n", c.Name)
	return err
}

func (c stateRemoveCommand) Run(ctx context.Context, terminal *console) error {
	if err := c.call(ctx, http.MethodDelete, c.path()+"/"+url.PathEscape(c.Name), nil, nil); err != nil {
		return err
	}
	_, err := fmt.Fprintf(terminal.out, "Removed %s.\n", c.Name)
	return err
}

func (c stateClearCommand) Run(ctx context.Context, terminal *console) error {
	if err := c.call(ctx, http.MethodPut, c.path(), []byte("{}"), nil); err != nil {
		return err
	}
	_, err := fmt.Fprintf(terminal.out, "Cleared the state of %s.\n", c.Flow)
	return err
}
