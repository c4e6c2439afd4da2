package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/schedule"
	"belfry/web/api"
)

type runCommand struct {
	Flow     string   `arg:"" help:"The flow's slug."`
	Wait     bool     `help:"Follow the run until it ends, and fail unless it succeeds."`
	Trigger  string   `placeholder:"ID" help:"The trigger to run as (default: the first)."`
	Input    []string `placeholder:"NAME=VALUE" sep:"none" help:"A value for one of the flow's inputs. Repeat for more."`
	Key      string   `env:"-" placeholder:"KEY" help:"Makes the command safe to repeat: if this key has started a run of the flow, that run is the answer."`
	Draft    bool     `help:"Run the draft in place of the live version."`
	At       string   `placeholder:"TIME" help:"Start now, but act as if planned for this time: RFC 3339, or a date and time in UTC. A future one needs --draft."`
	Override bool     `env:"-" help:"Run even during a freeze."`
	JSON     bool     `help:"Print the run and its steps as JSON."`
	client
}

func (c runCommand) Run(ctx context.Context, terminal *console) (err error) {
	request := api.RunRequest{Trigger: c.Trigger, Draft: c.Draft}
	request.Override = c.Override
	if c.At != "" {
		if request.At.Time, err = schedule.ParseTime(c.At, time.UTC); err != nil {
			return fmt.Errorf("--at: %w", err)
		}
	}
	if request.Inputs, err = c.inputs(ctx); err != nil {
		return err
	}
	c.idempotencyKey = strings.TrimSpace(c.Key)
	var started api.Run
	if err := c.call(ctx, http.MethodPost, flowPath(c.Flow)+"/run", request, &started); err != nil {
		return err
	}
	if !c.JSON {
		fmt.Fprintf(terminal.out, "Started run %d: %s/runs/%[1]d\n", started.ID, c.address())
	}
	latest := started
	if c.Wait {
		if latest, err = c.follow(ctx, started, terminal.err); err != nil {
			return fmt.Errorf("stopped waiting, and run %d goes on: %w", started.ID, err)
		}
	}
	if c.JSON {
		err = writeJSON(terminal.out, latest, "  ")
	} else if c.Wait && latest.Status == "succeeded" {
		_, err = fmt.Fprintf(terminal.out, "Run %d succeeded in %s.\n", latest.ID, took(latest.StartedAt, latest.FinishedAt))
		if latest.Reason != "" {
			fmt.Fprintln(terminal.err, plain(latest.Reason))
		}
	}
	if c.Wait && latest.Status != "succeeded" {
		return fmt.Errorf("run %d %s", latest.ID, strings.TrimSuffix(string(latest.Status)+": "+plain(latest.Reason), ": "))
	}
	return err
}

// inputs reads each value as the type that the flow declares for it. The server judges the rest.
func (c runCommand) inputs(ctx context.Context) (flow.InputValues, error) {
	if len(c.Input) == 0 {
		return nil, nil
	}
	var stored api.Flow
	if err := c.call(ctx, http.MethodGet, flowPath(c.Flow), nil, &stored); err != nil {
		return nil, err
	}
	declared := stored.Draft.Inputs
	if !c.Draft && stored.Live != nil {
		declared = stored.Live.Inputs
	}
	values := flow.InputValues{}
	for _, pair := range c.Input {
		name, typed, hasValue := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		if !hasValue || name == "" {
			return nil, fmt.Errorf("--input %s: write it as NAME=VALUE", pair)
		}
		if _, repeated := values[name]; repeated {
			return nil, fmt.Errorf("--input %s is given twice", name)
		}
		field, _ := declared.Find(name)
		value, err := field.Read(typed)
		if err != nil {
			return nil, fmt.Errorf("--input %s: %w", name, err)
		}
		values[name] = value
	}
	return values, nil
}

// follow polls until the run ends, telling of each step as it changes. It sits out a restart of the server.
func (c runCommand) follow(ctx context.Context, latest api.Run, w io.Writer) (api.Run, error) {
	// A restart may take the 30 seconds that running steps get, and then a migration.
	const slowest, mostFailures = time.Second, 300
	told := map[int]string{}
	toldQueue := ""
	failures := 0
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, slowest) {
		if words := whyWords(latest.ListedRun); latest.QueuedFor != "" && words != toldQueue {
			toldQueue = words
			fmt.Fprintln(w, "  "+plain(words))
		}
		for i, attempt := range latest.Steps {
			if line := describeAttempt(attempt); told[i] != line {
				told[i] = line
				fmt.Fprintln(w, line)
			}
		}
		if !latest.FinishedAt.IsZero() {
			return latest, nil
		}
		select {
		case <-ctx.Done():
			return latest, ctx.Err()
		case <-time.After(pause):
		}
		var fresh api.Run
		if err := c.call(ctx, http.MethodGet, fmt.Sprint("/runs/", latest.ID), nil, &fresh); err == nil {
			latest = fresh
			failures = 0
		} else if failures++; isRefusal(err) || failures > mostFailures {
			return latest, err
		} else if failures == 1 && ctx.Err() == nil {
			fmt.Fprintf(w, "Trying again for five minutes: %v\n", err)
		}
	}
}

func describeAttempt(attempt api.Attempt) string {
	line := "  " + attempt.Step
	if attempt.Item != nil {
		line += fmt.Sprintf(" (item %d)", *attempt.Item+1)
	}
	if attempt.Attempt > 1 {
		line += fmt.Sprintf(" (attempt %d)", attempt.Attempt)
	}
	line += ": " + string(attempt.Status)
	if !attempt.FinishedAt.IsZero() {
		line += " in " + took(attempt.StartedAt, attempt.FinishedAt)
	}
	if attempt.Note != "" {
		line += ", " + attempt.Note
	}
	if attempt.Error != "" {
		line += ": " + plain(attempt.Error)
	}
	return line
}

func took(from, to api.Time) string {
	if from.IsZero() || to.IsZero() {
		return format.None
	}
	return format.Duration(to.Sub(from.Time))
}
