package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"

	"belfry/internal/connection"
	"belfry/internal/connection/kinds"
	"belfry/web/api"
)

type connectionCommand struct {
	List   connectionListCommand   `cmd:"" help:"List connections, and the flows that use them."`
	Set    connectionSetCommand    `cmd:"" help:"Add a connection, or change some of its settings."`
	Test   connectionTestCommand   `cmd:"" help:"Try a connection from the server."`
	Delete connectionDeleteCommand `cmd:"" help:"Delete a connection."`
}

type oneConnection struct {
	Name string `arg:"" help:"The connection's name."`
	client
}

func (c oneConnection) path() string {
	return "/connections/" + url.PathEscape(strings.TrimSpace(c.Name))
}

type connectionListCommand struct {
	JSON bool `help:"Print them as JSON."`
	client
}

func (c connectionListCommand) Run(ctx context.Context, terminal *console) error {
	var list api.ConnectionList
	if err := c.call(ctx, http.MethodGet, "/connections", nil, &list); err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(terminal.out, list, "  ")
	}
	table := tabwriter.NewWriter(terminal.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tKIND\tLEADS TO\tEDITORS\tUSED BY")
	for _, each := range list.Connections {
		users := strings.Trim(fmt.Sprint(each["used_by"]), "[]")
		fmt.Fprintf(table, "%s\t%s\t%s\t%v\t%s\n", each["name"], each["kind"], plain(fmt.Sprint(each["destination"])), each["editors"], users)
	}
	return table.Flush()
}

type connectionSetCommand struct {
	oneConnection
	Settings []string `arg:"" optional:"" sep:"none" help:"Each as FIELD=VALUE. FIELD=@FILE reads a file, FIELD=@- standard input, and FIELD= removes one."`
	Editors  *bool    `negatable:"" help:"Let editors use it, or stop them."`
	JSON     bool     `help:"Print the connection as JSON."`
}

func (connectionSetCommand) Help() string {
	return `Give credentials in a file or on standard input, since other users of a machine can see a command's arguments.
With kind=, the other settings replace those that are stored, apart from credentials.

    belfry connection set shop kind=http base_url=https://shop.example/v1 auth.type=bearer auth.token=@-
    belfry connection set shop ca=@ca.pem --editors`
}

func (c connectionSetCommand) Run(ctx context.Context, terminal *console) error {
	request := api.ConnectionRequest{}
	for _, setting := range c.Settings {
		field, text, named := strings.Cut(setting, "=")
		if !named {
			return errors.New("write each setting as FIELD=VALUE, as in kind=http")
		}
		value, err := settingValue(text, terminal.in)
		if err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
		request[field] = value
	}
	if c.Editors != nil {
		request["editors"] = *c.Editors
	}
	var saved api.Connection
	if err := c.call(ctx, http.MethodPut, c.path(), request, &saved); err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(terminal.out, saved, "  ")
	}
	fmt.Fprintf(terminal.out, "Saved %s, which leads to %s.\n", c.Name, plain(fmt.Sprint(saved["destination"])))
	printNotes(terminal.out, saved)
	return nil
}

// settingValue is nil for a setting that is to be removed.
func settingValue(text string, stdin io.Reader) (any, error) {
	path, fromFile := strings.CutPrefix(text, "@")
	var content []byte
	var err error
	switch {
	case text == "":
		return nil, nil
	case !fromFile:
		return text, nil
	case path == "-":
		content, err = io.ReadAll(stdin)
	default:
		content, err = os.ReadFile(path)
	}
	// An empty credential would keep the stored one, and so pass for a change.
	if err == nil && strings.TrimSpace(string(content)) == "" {
		err = errors.New("what was read is empty")
	}
	return string(content), err
}

// printNotes prints what must be copied to the other side.
func printNotes(out io.Writer, saved api.Connection) {
	kind := kinds.Named(fmt.Sprint(saved["kind"]))
	if kind == nil {
		return
	}
	informer, ok := kind.New().(connection.Informer)
	if !ok {
		return
	}
	for _, note := range informer.Notes() {
		if text, _ := saved[note.Name].(string); text != "" {
			fmt.Fprintf(out, "%s:\n%s\n", note.Label, plain(text))
		}
	}
}

type connectionTestCommand struct {
	oneConnection
	Trust string `placeholder:"FINGERPRINT" help:"Confirm the host key that the test finds, if it has this fingerprint."`
	JSON  bool   `help:"Print what it found as JSON."`
}

func (c connectionTestCommand) Run(ctx context.Context, terminal *console) error {
	var test api.ConnectionTest
	err := c.call(ctx, http.MethodPost, c.path()+"/test", nil, &test)
	if failure, ok := errors.AsType[*api.Error](err); ok && failure.Offer != nil {
		if err := c.confirm(ctx, failure); err != nil {
			return err
		}
		err = c.call(ctx, http.MethodPost, c.path()+"/test", nil, &test)
	}
	if err != nil {
		return errors.New(plain(err.Error()))
	}
	if c.JSON {
		return writeJSON(terminal.out, test, "  ")
	}
	_, err = fmt.Fprintln(terminal.out, plain(test.Message))
	return err
}

func (c connectionTestCommand) confirm(ctx context.Context, failure *api.Error) error {
	offer := failure.Offer
	switch trusted := strings.TrimSpace(c.Trust); {
	case trusted == "":
		return fmt.Errorf("%s\nIf that is right, test again with: --trust %s", plain(failure.Detail), plain(offer.Fingerprint))
	case trusted != offer.Fingerprint:
		return fmt.Errorf("the server's fingerprint is %s, not the one given with --trust, so nothing was confirmed", plain(offer.Fingerprint))
	}
	return c.call(ctx, http.MethodPut, c.path(), api.ConnectionRequest{offer.Field: offer.Value}, nil)
}

type connectionDeleteCommand struct {
	oneConnection
	Force bool `help:"Delete it although published flows use it. Their steps then fail."`
}

func (c connectionDeleteCommand) Run(ctx context.Context, terminal *console) error {
	if err := c.call(ctx, http.MethodDelete, withQuery(c.path(), "force", fmt.Sprint(c.Force)), nil, nil); err != nil {
		return err
	}
	_, err := fmt.Fprintf(terminal.out, "Deleted %s.\n", c.Name)
	return err
}
