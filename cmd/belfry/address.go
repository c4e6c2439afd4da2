package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"belfry/internal/format"
	"belfry/web/api"
)

type addressCommand struct {
	Flow    string `arg:"" help:"The flow's slug."`
	Trigger string `arg:"" help:"The id of a webhook or a monitor."`
	Rotate  bool   `env:"-" help:"Replace the address first. The old one stops working at once."`
	Catch   bool   `env:"-" help:"Keep the webhook's next delivery as its sample."`
	JSON    bool   `help:"Print the trigger as JSON, with its sample and its refusals."`
	client
}

func (addressCommand) Help() string {
	return `Only the address goes to standard output. Deliveries that were refused of late are listed on standard error.

    curl "$(belfry address orders incoming)" -d '{"order": 42}'`
}

func (c addressCommand) Run(ctx context.Context, terminal *console) error {
	path := flowPath(c.Flow) + "/triggers/" + url.PathEscape(c.Trigger)
	if c.Catch {
		if err := c.call(ctx, http.MethodPost, path+"/sample", nil, nil); err != nil {
			return err
		}
	}
	method := http.MethodGet
	if c.Rotate {
		method = http.MethodPost
		path += "/rotate"
	}
	var trigger api.TriggerDetails
	if err := c.call(ctx, method, path, nil, &trigger); err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(terminal.out, trigger, "  ")
	}
	for _, refused := range trigger.Refusals {
		fmt.Fprintf(terminal.err, "%s refused with %d, the last at %s: %s\n",
			format.Count(refused.Count), refused.Status, format.Exact(refused.LastAt.UTC()), plain(refused.Reason))
	}
	if trigger.URL == "" {
		return fmt.Errorf("this %s trigger has no address that this token may see", trigger.Kind)
	}
	_, err := fmt.Fprintln(terminal.out, trigger.URL)
	return err
}
