package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/web/api"
)

type exportCommand struct {
	Flows []string `arg:"" optional:"" name:"flow" help:"Slugs of flows. With --dir and none, every flow."`
	Dir   string   `placeholder:"DIR" xor:"output" help:"Write SLUG.yaml files into this folder, in place of any that are there."`
	Live  bool     `help:"Export the live version in place of the draft."`
	JSON  bool     `xor:"output" help:"Print JSON in place of YAML."`
	client
}

func (exportCommand) Help() string {
	return `The anchors of every-N rules are written out, so that a flow fires at the same times wherever it
is applied. Applying an export to the server that it came from changes nothing.

    belfry export order-sync > order-sync.yaml
    belfry export --dir flows/`
}

func (c exportCommand) Run(ctx context.Context, terminal *console) (err error) {
	if c.Dir == "" {
		return c.print(ctx, terminal)
	}
	if c.Flows == nil {
		if c.Flows, err = c.allSlugs(ctx); err != nil {
			return err
		}
	}
	if err := c.writeAll(ctx, &progress{w: terminal.err, doing: "Exported", total: len(c.Flows)}); err != nil {
		return err
	}
	_, err = fmt.Fprintf(terminal.out, "Wrote %s to %s.\n", format.Plural(len(c.Flows), "flow"), c.Dir)
	return err
}

// writeAll keeps several requests going, or a distant server's round trips would add up to minutes.
func (c exportCommand) writeAll(ctx context.Context, meter *progress) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	var writing sync.Mutex
	for _, slug := range c.Flows {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			document, err := c.fetch(failed, slug)
			if err != nil {
				return err
			}
			writing.Lock()
			defer writing.Unlock()
			meter.add(1)
			return writeFlowFile(c.Dir, slug, document)
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (c exportCommand) print(ctx context.Context, terminal *console) error {
	if len(c.Flows) != 1 {
		return errors.New("name one flow to print, or give --dir to write several")
	}
	document, err := c.fetch(ctx, c.Flows[0])
	if err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(terminal.out, document, "  ")
	}
	_, err = terminal.out.Write(document.YAML())
	return err
}

func (c exportCommand) fetch(ctx context.Context, slug string) (document flow.Document, err error) {
	path := withQuery(flowPath(slug)+"/export", "format", "json", "live", strconv.FormatBool(c.Live))
	err = c.call(ctx, http.MethodGet, path, nil, &document)
	return document, err
}

func (c exportCommand) allSlugs(ctx context.Context) (slugs []string, err error) {
	for cursor := ""; ; {
		var page api.FlowPage
		if err := c.call(ctx, http.MethodGet, withQuery("/flows", "limit", "1000", "cursor", cursor), nil, &page); err != nil {
			return nil, err
		}
		for _, listed := range page.Flows {
			if listed.Version > 0 || !c.Live {
				slugs = append(slugs, listed.Slug)
			}
		}
		cursor = string(page.NextCursor)
		if cursor == "" {
			return slugs, nil
		}
	}
}
