package editor

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/history"
	"belfry/internal/app/settings"
	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/templates"
)

// Bounds on the list of values, which is read by eye.
const (
	pathsInGroup = 60
	pathsInAll   = 1000
	shownOfValue = 60
	shownOfData  = 20_000
)

// valuesSource returns the address of a step's side column, and a key that changes when the column would.
// The column reads a whole run, which is too much to do at every keystroke.
func (r *flowRequest) valuesSource(index int, run *history.Run) (address, key string) {
	doc := &r.flow.Draft
	query := url.Values{"node": {string(r.node)}}
	before := doc.Graph().Before(index)
	inputs := []any{r.node, doc.Steps[index].ForEach, before, doc.Inputs, doc.Remembered()}
	for i := range doc.Steps {
		if before[i] && len(doc.Steps[i].OnError) > 0 {
			inputs = append(inputs, doc.Arrival(i, index, before))
		}
	}
	if run != nil {
		query.Set("watch", strconv.FormatInt(run.ID, 10))
		inputs = append(inputs, run.ID, run.Status, len(run.Records))
	}
	return "/flows/" + r.flow.Slug + "/values?" + query.Encode(), fingerprint(inputs...)
}

func (s *pages) showStepValues(c echo.Context) error {
	r, err := s.openFlow(c, editorTab)
	if err != nil {
		return err
	}
	index := r.node.Step(&r.flow.Draft)
	if index < 0 {
		// The step has had another id since, and that column is on its way.
		return c.NoContent(http.StatusNoContent)
	}
	run, err := r.sampleRun()
	if err != nil {
		return err
	}
	secrets, err := s.App.Settings.Secrets(r.ctx, r.who)
	if err != nil {
		return err
	}
	rights := s.App.Flows.Rights(r.ctx, r.who)
	secrets = slices.DeleteFunc(secrets, func(secret *settings.Secret) bool { return !rights.UseSecret(secret.Name) })
	sample, err := r.sampleFor(run)
	if err != nil {
		return err
	}
	kept, err := r.keptValueGroups()
	if err != nil {
		return err
	}
	view := templates.StepValues{Groups: valueGroups(&r.flow.Draft, index, r.sampleValues(run, sample), kept, secrets)}
	if run != nil {
		view.RunID = run.ID
		view.RunAt = run.PlannedAt.Time()
		for i, record := range run.Records {
			if edit.StepNode(record.Step) == r.node {
				view.Record = &run.Records[i]
				view.Records = view.Records + 1
			}
		}
	}
	if view.Record != nil {
		view.Input = laidOut(view.Record.Input)
		view.Output = laidOut(view.Record.Output)
	}
	return s.Render(c, http.StatusOK, templates.StepSide(view))
}

func laidOut(data json.RawMessage) string {
	if len(data) > shownOfData {
		return format.Excerpt(string(data), shownOfData)
	}
	return format.Excerpt(format.IndentJSON(data), shownOfData)
}

// sampleRun is the run that the page watches, or else the latest, or nil.
func (r *flowRequest) sampleRun() (*history.Run, error) {
	run, err := r.watchedRun()
	if run == nil && err == nil {
		return r.App.History.LatestRun(r.ctx, r.who, r.flow)
	}
	return run, err
}

// sampleValues returns $ as the run saw it, but with the draft's input; without a run, as one begun now would.
// A webhook's sample, if one is given, takes the place of what the run received.
func (r *flowRequest) sampleValues(run *history.Run, sample runner.Fire) map[string]any {
	doc := r.flow.Draft
	fire := runner.Fire{Source: string(ledger.Manual), ScheduledAt: r.App.Now()}
	var records []runner.Record
	name := runner.Name{RunID: 1, Slug: r.flow.Slug}
	if run != nil {
		name.RunID = run.ID
		fire = run.Fire()
		records = run.Records
	}
	if sample.Request != "" {
		fire.Input = sample.Input
		fire.Request = sample.Request
	}
	if len(doc.Triggers) > 0 && edit.TriggerNode(fire.Trigger).Trigger(&doc) < 0 {
		fire.Trigger = doc.Triggers[0].ID
	}
	root := runner.Values(doc, fire, records)
	name.AddTo(root, doc.Name, r.Origin(r.c))
	return root
}

// valueGroups lists what a step can read, beginning with the steps nearest to it.
func valueGroups(doc *flow.Document, index int, root map[string]any, kept []templates.ValueGroup, secrets []*settings.Secret) []templates.ValueGroup {
	var groups []templates.ValueGroup
	listed := 0
	add := func(title string, values []templates.PathValue) {
		if len(values) > 0 {
			groups = append(groups, templates.ValueGroup{Title: title, Values: values})
			listed = listed + len(values)
		}
	}
	if doc.Steps[index].ForEach != "" {
		add("This item", []templates.PathValue{{Path: "$.item"}})
	}
	graph := doc.Graph()
	before := graph.Before(index)
	outputs, _ := root["steps"].(map[string]any)
	for _, i := range slices.Backward(graph.Order()) {
		step := &doc.Steps[i]
		if !before[i] {
			continue
		}
		arrival := doc.Arrival(i, index, before)
		if !arrival.AfterFailure && step.Kind().NoOutput {
			continue
		}
		output := outputs[step.ID]
		if listed > pathsInAll || !couldArrive(step, output, arrival) {
			output = nil
		}
		add(stepTitle(step), outputPaths(step, output, arrival))
	}
	add("Inputs", inputPaths(doc.Inputs, root["inputs"]))
	add("Trigger input", pathsIn("$.trigger", root["trigger"]))
	if doc.TakesRequests() {
		add("The request", pathsIn("$.request", root["request"])[1:])
	}
	groups = append(groups, kept...)
	add("This fire", pathsIn("$.fire", root["fire"])[1:])
	add("The planned time", pathsIn("$.planned", root["planned"])[1:])
	add("This run", slices.Concat(pathsIn("$.run", root["run"])[1:], pathsIn("$.flow", root["flow"])[1:]))
	var hidden []templates.PathValue
	for _, secret := range secrets {
		hidden = append(hidden, templates.PathValue{Path: expression.Path("secrets", secret.Name), Value: "••••••"})
	}
	add("Secrets", hidden)
	return groups
}

// inputPaths lists the inputs that the draft declares, with the values of the sample run where it has them.
func inputPaths(inputs flow.Inputs, sample any) []templates.PathValue {
	values, _ := sample.(map[string]any)
	var paths []templates.PathValue
	for _, input := range inputs {
		path := expression.Path("inputs", input.Name)
		if value := values[input.Name]; value != nil {
			paths = append(paths, pathsIn(path, value)...)
		} else {
			paths = append(paths, templates.PathValue{Path: path, Value: input.Kind()})
		}
	}
	return paths
}

// couldArrive reports whether the later step could meet an output such as the sample run's.
func couldArrive(step *flow.Step, output any, arrival flow.Arrival) bool {
	fields, _ := output.(map[string]any)
	_, hasError := fields[flow.ErrorField]
	if hasError && !slices.Contains(step.OutputFields(), flow.ErrorField) {
		return arrival.AfterFailure
	}
	return arrival.AfterSuccess
}

// outputPaths lists a step's output as it last was, and the fields that it has in any case.
func outputPaths(step *flow.Step, output any, arrival flow.Arrival) []templates.PathValue {
	values := []templates.PathValue{{Path: expression.Path("steps", step.ID)}}
	if output != nil {
		values = pathsIn(values[0].Path, output)
	}
	for _, name := range arrival.Fields(step) {
		path := expression.Path("steps", step.ID, name)
		if !slices.ContainsFunc(values, func(v templates.PathValue) bool { return v.Path == path }) {
			values = append(values, templates.PathValue{Path: path})
		}
	}
	return values
}

// pathsIn lists a value and what is in it, leaving out the deepest if there is too much. A list shows its first item.
func pathsIn(path string, value any) []templates.PathValue {
	type entry struct {
		path  string
		value any
	}
	var values []templates.PathValue
	for queue := []entry{{path, value}}; len(queue) > 0 && len(values) < pathsInGroup; queue = queue[1:] {
		at := queue[0]
		shown := ""
		switch value := at.value.(type) {
		case map[string]any:
			shown = format.Plural(len(value), "field")
			for _, name := range slices.Sorted(maps.Keys(value)) {
				queue = append(queue, entry{at.path + expression.Path(name)[1:], value[name]})
			}
		case []any:
			shown = format.Plural(len(value), "item")
			if len(value) > 0 {
				queue = append(queue, entry{at.path + "[0]", value[0]})
			}
		case string:
			shown = `"` + format.Excerpt(value, shownOfValue) + `"`
		default:
			shown = string(expression.AppendJSON(nil, value))
		}
		values = append(values, templates.PathValue{Path: at.path, Value: shown})
	}
	slices.SortFunc(values, func(a, b templates.PathValue) int { return strings.Compare(a.Path, b.Path) })
	return values
}
