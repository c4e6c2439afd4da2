package api

import (
	"context"
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/app/access"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/runner"
)

// A ListedRun is a row of the ledger: a run, or planned times that did not run and why.
type ListedRun struct {
	ID            int64         `json:"id"`
	Flow          string        `json:"flow" doc:"The flow's slug."`
	Version       int64         `json:"version" doc:"0 for a run of a draft."`
	Trigger       string        `json:"trigger"`
	Source        ledger.Source `json:"source" enum:"schedule,catch_up,manual,backfill,trial,monitor,after,webhook"`
	Status        ledger.Status `json:"status" enum:"queued,running,waiting,succeeded,failed,canceled,interrupted,skipped,missed"`
	Reason        string        `json:"reason"`
	QueuedFor     string        `json:"queued_for,omitempty" doc:"What the run lacks, such as a command slot, memory or room on the server."`
	QueuedBehind  int64         `json:"queued_behind,omitempty" doc:"The run that holds the lock which this one waits for."`
	WasQueuedFor  string        `json:"was_queued_for,omitempty" doc:"What it last had to wait for, once it no longer does."`
	Count         int64         `json:"count" doc:"How many planned times the row stands for. In a list, those within its range."`
	AtLeast       bool          `json:"at_least,omitempty" doc:"The count is a lower bound."`
	PlannedAt     Time          `json:"planned_at"`
	LastPlannedAt Time          `json:"last_planned_at,omitzero" doc:"The last time, where there are several."`
	StartedAt     Time          `json:"started_at"`
	FinishedAt    Time          `json:"finished_at"`
	Related       int64         `json:"related,omitempty" doc:"The run that was in the way, that this one repeats, or that began its backfill."`
	Actor         string        `json:"actor,omitempty" doc:"Who asked for the run."`
	ResumedBy     string        `json:"resumed_by,omitempty" doc:"Who last resumed it."`
	StandsFor     int64         `json:"stands_for,omitempty" doc:"The row whose time this run makes good if it succeeds."`
	MadeGood      int64         `json:"made_good,omitempty" doc:"How many of its times a later run has made good."`
	MadeGoodBy    int64         `json:"made_good_by,omitempty" doc:"The last run that did so."`
	Afterwards    string        `json:"afterwards,omitempty" doc:"What was done about its times later, in words."`
	Inputs        InputValues   `json:"inputs,omitempty" doc:"The values of the flow's inputs. A list has only those that were given by hand and are not the trigger's own, up to 4 KiB."`
	InputsSummary string        `json:"inputs_summary,omitempty" doc:"In a list, those values on one line, or their size if they are larger."`
}

// A Run is a row of the ledger with its steps.
type Run struct {
	ListedRun
	RanOn    string          `json:"ran_on,omitempty" doc:"The server that last worked on it."`
	Dropped  *DroppedDetails `json:"details_dropped,omitempty" doc:"Present if its steps no longer have their input, output and log. It cannot be resumed then."`
	ExitCode *int            `json:"exit_code,omitempty" doc:"What a monitor's job reported. Its log is that of its one step, job."`
	After    []LinkedRun     `json:"after,omitempty" doc:"The successes of other flows that it was started for."`
	LedTo    []LinkedRun     `json:"led_to,omitempty" doc:"The rows that other flows made for its success."`
	Delivery *Delivery       `json:"delivery,omitempty" doc:"What a webhook was sent."`
	Steps    []Attempt       `json:"steps"`
}

// An Attempt is one attempt at a step, or at one item of its for_each. Secrets are masked.
type Attempt struct {
	Step       string          `json:"step" doc:"The step's id."`
	Item       *int            `json:"item,omitempty"`
	Attempt    int             `json:"attempt"`
	Status     runner.Status   `json:"status"`
	StartedAt  Time            `json:"started_at"`
	FinishedAt Time            `json:"finished_at"`
	WakeAt     Time            `json:"wake_at,omitzero" doc:"When a wait ends or the next attempt is due."`
	QueuedFor  string          `json:"queued_for,omitempty" doc:"What the attempt is waiting for, or last waited for."`
	QueuedMs   int             `json:"queued_ms,omitempty" doc:"How long its waits have lasted. They use none of its timeout."`
	Input      json.RawMessage `json:"input,omitempty"`
	Output     json.RawMessage `json:"output,omitempty"`
	Error      string          `json:"error,omitempty"`
	Log        string          `json:"log,omitempty"`
	Note       string          `json:"note,omitempty" doc:"Why an attempt that succeeded did nothing, as when on_change saw no change."`
	Next       []string        `json:"next,omitempty" doc:"The outcome that it took."`
}

func listedRun(run history.Row, slug string) ListedRun {
	listed := ListedRun{
		ID: run.ID, Flow: slug, Version: run.Version, Trigger: run.TriggerName, Source: run.Source, Status: run.Status,
		Reason: run.Reason, Count: run.Count, AtLeast: run.AtLeast, PlannedAt: at(run.ScheduledAt),
		StartedAt: at(run.StartedAt), FinishedAt: at(run.FinishedAt), Related: run.RelatedID, Actor: run.Actor,
		ResumedBy: run.ResumedBy, StandsFor: run.StandsFor, MadeGood: run.Fate.MadeGood, MadeGoodBy: run.Fate.RunID, Afterwards: run.Afterwards(),
	}
	if run.Queued {
		listed.QueuedFor = run.QueuedFor
	} else {
		listed.WasQueuedFor = run.QueuedFor
	}
	if run.QueuedBehind != 0 {
		listed.QueuedBehind = run.QueuedBehind
		listed.Reason = run.QueueWords()
	}
	if run.Count > 1 {
		listed.LastPlannedAt = at(run.LastPlannedAt)
	}
	return listed
}

// rowOfList is listedRun with what only a list has.
func rowOfList(run history.ListedRun) ListedRun {
	listed := listedRun(run.Row, run.Flow.Slug)
	listed.Inputs, _ = flow.DecodeInputs(run.Inputs.JSON) // The list has read it already.
	listed.InputsSummary = run.Inputs.Summary
	return listed
}

func runAnswer(run history.Run, err error) (*reply[Run], error) {
	steps := each(run.Records, func(r runner.Record) Attempt {
		return Attempt{
			Step: r.Step, Item: r.Item, Attempt: r.Attempt, Status: r.Status, StartedAt: Time{r.StartedAt},
			FinishedAt: Time{r.FinishedAt}, WakeAt: Time{r.WakeAt}, Input: r.Input, Output: r.Output,
			Error: r.Error, Log: r.Log, Note: r.Note, Next: r.Next, QueuedFor: r.QueuedFor, QueuedMs: r.QueuedMs,
		}
	})
	listed := listedRun(run.Row, run.Flow.Slug)
	listed.Inputs = run.InputValues()
	return ok(Run{
		ListedRun: listed, RanOn: run.RanOn, Dropped: droppedDetails(run.Dropped),
		ExitCode: run.ExitCode(), After: each(run.After, linkedRun), LedTo: each(run.LedTo, linkedRun), Delivery: deliveryOf(run.Fire()), Steps: steps,
	}, err)
}

// A RunRequest says what to run by hand.
type RunRequest struct {
	OverrideRequest
	Trigger string      `json:"trigger,omitempty" doc:"A trigger's id; by default the first that is no monitor. Only one that is named lends its values to the inputs."`
	Inputs  InputValues `json:"inputs,omitempty" doc:"Values for the flow's inputs, by name, each of its own JSON type. Up to 256 KiB in all."`
	Draft   bool        `json:"draft,omitempty" doc:"Run the draft in place of the live version."`
	At      Time        `json:"at,omitzero" doc:"Start now, but act as if planned for this time. Only a draft takes a time in the future."`
}

// OneID is the path of an operation on something that has a number.
type OneID struct {
	ID int64 `path:"id"`
}

func (s *server) runRoutes() {
	s.group("Runs")
	handle(s, op{
		id: "listRuns", route: "GET /runs", action: access.Read, narrow: access.ByUseCase, summary: "List runs, and planned times that did not run",
	}, s.listRuns)
	answersWith(handle(s, op{
		id: "exportRuns", route: "GET /runs.csv", action: access.Read, narrow: access.ByUseCase, summary: "Get every matching run as CSV",
		about: "The file of the runs page: UTF-8 with a byte order mark, newest first, times in UTC.",
	}, s.exportRuns), "text/csv", &huma.Schema{Type: huma.TypeString})
	handle(s, op{
		id: "getStats", route: "GET /stats", action: access.Read, narrow: access.ByUseCase, summary: "Sum up runs and their delays",
		about: "By default for the last 30 days.",
	}, s.stats)
	handle(s, op{
		id: "runFlow", route: "POST /flows/{slug}/run", action: access.OperateFlow, narrow: access.BySlug, summary: "Run a flow now",
		ownKeys: true,
		about:   "It starts even while paused, and during a freeze with override. The answer does not wait for it to end.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneFlow
		Key  string `header:"Idempotency-Key" doc:"While the flow has a run that was started with this key, that run is the answer. With other values it is a 422."`
		Body *RunRequest
	},
	) (*reply[Run], error) {
		body := orZero(in.Body)
		request := control.RunRequest{Trigger: body.Trigger, Draft: body.Draft, At: body.At.Time, Inputs: body.Inputs, Key: in.Key}
		return runAnswer(s.App.Control.RunNow(control.WithOverride(ctx, body.Override), who, in.Slug, request))
	})
	onRun := func(o op, act func(context.Context, auth.Actor, int64) (history.Run, error)) {
		handle(s, o, func(ctx context.Context, who auth.Actor, in *OneID) (*reply[Run], error) {
			return runAnswer(act(ctx, who, in.ID))
		})
	}
	onRun(op{id: "getRun", route: "GET /runs/{id}", action: access.Read, narrow: access.ByUseCase, summary: "Get a run with its steps"}, s.App.History.Run)
	onRun(op{
		id: "cancelRun", route: "POST /runs/{id}/cancel", action: access.OperateFlow, narrow: access.ByUseCase, summary: "Cancel a run",
		about: "A run with a step in flight shows as canceled a moment later.",
	}, s.App.Control.CancelRun)
	onRepeat := func(o op, act func(context.Context, auth.Actor, int64) (history.Run, error)) {
		handle(s, o, func(ctx context.Context, who auth.Actor, in *struct {
			OneID
			Body *OverrideRequest
		},
		) (*reply[Run], error) {
			return runAnswer(act(control.WithOverride(ctx, orZero(in.Body).Override), who, in.ID))
		})
	}
	onRepeat(op{
		id: "rerun", route: "POST /runs/{id}/rerun", action: access.OperateFlow, narrow: access.ByUseCase, summary: "Run again",
		about: "Answers with a new run that has the same version and inputs. One skipped or missed time runs on the live version, unless it was made good.",
	}, s.App.Control.Rerun)
	onRepeat(op{id: "resumeRun", route: "POST /runs/{id}/resume", action: access.OperateFlow, narrow: access.ByUseCase, summary: "Go on from the step that stopped"}, s.App.Control.ResumeRun)
	s.backfillRoutes()
}
