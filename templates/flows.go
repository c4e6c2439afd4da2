package templates

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/problem"
)

// A FlowsView is the flows list.
type FlowsView struct {
	Query    history.FlowQuery
	Tags     []string
	Problems problem.List
	history.FlowPage
	// AllPaused says that everything is paused, whatever each flow says.
	AllPaused bool
	// Rights decides for which drafts Publish is offered.
	Rights authoring.Rights
}

// URL is the page's address with its filters, after setting these pairs of names and values.
func (v FlowsView) URL(changes ...string) string {
	return withQuery("/flows", url.Values{"q": {v.Query.Search}, "tag": {v.Query.Tag}, "state": {v.Query.State}}, changes...)
}

// LiveFromEmpty marks the polls of a list that was opened before there was any flow.
const LiveFromEmpty = "empty"

func (v FlowsView) refreshURL() string {
	if v.isFirstVisit() {
		return v.URL("live", LiveFromEmpty)
	}
	return v.URL("cursor", v.Query.Cursor, "live", "yes")
}

func (v FlowsView) shownIDs() string {
	ids := make([]string, len(v.Flows))
	for i, f := range v.Flows {
		ids[i] = strconv.FormatInt(f.ID, 10)
	}
	return strings.Join(ids, ",")
}

func (v FlowsView) isFirstVisit() bool {
	return len(v.Flows) == 0 && v.Problems == nil && v.URL("cursor", v.Query.Cursor) == "/flows"
}

func (v FlowsView) tagOptions() []Option {
	options := []Option{{"", "Any tag"}}
	for _, tag := range v.Tags {
		options = append(options, Option{tag, tag})
	}
	if v.Query.Tag != "" && !slices.Contains(v.Tags, v.Query.Tag) {
		options = append(options, Option{v.Query.Tag, v.Query.Tag})
	}
	return options
}

var flowStateOptions = []Option{
	{"", "Any state"}, {string(history.InTrouble), "In trouble"}, {string(authoring.StateLive), "Live"},
	{string(authoring.StatePaused), "Paused"}, {string(authoring.StateDraft), "Draft"},
	{string(history.ForOperators), "Open to operators"},
}

// flowSchedule words each trigger, with its zone where that is not the viewer's.
func flowSchedule(f history.ListedFlow, viewer Viewer) string {
	var lines []string
	for _, trigger := range f.Document.Triggers {
		line := trigger.Summary()
		line = markMonitor(trigger, line)
		if zone := history.TriggerZone(f.Document, trigger.ID); zone != nil && zone.String() != viewer.Zone.String() {
			line += " (" + zone.String() + ")"
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return onlyByHand
	}
	return strings.Join(lines, "; ")
}

const onlyByHand = "Only when started by hand"

// TriggersInWords says when a document's first trigger fires, or that it has none.
func TriggersInWords(doc flow.Document) string {
	if len(doc.Triggers) == 0 {
		return onlyByHand
	}
	return doc.Triggers[0].Summary()
}

// offersRunForm is true where running is what the viewer comes for: on a flow that is made for it, or for an operator.
func offersRunForm(ctx context.Context, f history.ListedFlow) bool {
	madeForIt := len(f.Document.Triggers) == 0 || len(f.Document.Inputs) > 0
	runnable := f.LiveVersionID != 0 && !f.Document.OnlyWatches()
	return runnable && ViewerOf(ctx).Rights.Operate(f.Head) == nil && (madeForIt || !Can(ctx, access.EditFlow))
}

// flowLastRun is the latest row that ran or was missed, or else the latest that was skipped.
func flowLastRun(f history.ListedFlow) history.Row {
	return f.Recent[max(slices.IndexFunc(f.Recent, func(run history.Row) bool { return run.Status != ledger.Skipped }), 0)]
}

// An outcomeMark is one row in a strip. Its height tells outcomes apart without colour.
type outcomeMark struct {
	class  string
	height int
}

var outcomeMarks = map[ledger.Status]outcomeMark{
	ledger.Succeeded: {"fill-chart-good", 12},
	ledger.Failed:    {"fill-chart-bad", 19}, ledger.Interrupted: {"fill-chart-bad", 19},
	ledger.Missed:  {"fill-chart-warn", 7},
	ledger.Skipped: {"fill-chart-idle", 4}, ledger.Canceled: {"fill-chart-idle", 4},
	ledger.Queued: {"fill-none stroke-chart-info", 12}, ledger.Running: {"fill-none stroke-chart-info", 12}, ledger.Waiting: {"fill-none stroke-chart-info", 12},
}

func outcomeMarkOf(run history.Row) outcomeMark {
	if run.MadeGood() {
		return outcomeMark{"fill-good", 12}
	}
	return outcomeMarks[run.Status]
}

func outcomeWords(f history.ListedFlow) string {
	words := make([]string, len(f.Recent))
	for i, run := range f.Recent {
		words[i] = strings.ToLower(fateLook(run).Label)
	}
	return "Latest first: " + strings.Join(words, ", ")
}

// markMonitor keeps a monitor's words from passing for those of a schedule that Belfry runs.
func markMonitor(trigger flow.Trigger, words string) string {
	if trigger.Monitor {
		return flow.MonitorKind.Label + ": " + words
	}
	return words
}
