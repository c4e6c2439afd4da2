package templates

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/internal/app/history"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/step"
)

const (
	// RecordsPerPage keeps the page of a long for_each small.
	RecordsPerPage = 100
	// Past this many records, details are fetched as they are opened.
	inlineRecords = 10
)

// A RunView is a run's page.
type RunView struct {
	history.Run
	// Received is the run's $, with secrets masked.
	Received map[string]any
	// FirstRecord is the index of the first record shown.
	FirstRecord int
}

// A waterfallRow is one attempt, placed along the run's length.
type waterfallRow struct {
	runner.Record
	Title, Detail, Took string
	X, Width            string
	Open, Inline        bool
}

func (v RunView) step(id string) flow.Step {
	if i := slices.IndexFunc(v.Document.Steps, func(step flow.Step) bool { return step.ID == id }); i >= 0 {
		return v.Document.Steps[i]
	}
	return flow.Step{ID: id}
}

var endingNames = map[string]string{flow.ResolveSuccess: "end as a success", flow.ResolveError: "end as a failure"}

func (v RunView) stepNames(ids []string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = cmp.Or(endingNames[id], v.step(id).Name, id)
	}
	return format.Joined(names, "and")
}

// recordEnd is now for an attempt that is still going, and the run's end for one that was cut off.
func (v RunView) recordEnd(record runner.Record, now time.Time) time.Time {
	return cmp.Or(record.FinishedAt, v.FinishedAt.Time(), now)
}

func (v RunView) waterfall(now time.Time) (rows []waterfallRow, length time.Duration) {
	var first, last time.Time
	for _, record := range v.Records {
		if record.StartedAt.IsZero() {
			continue
		}
		if first.IsZero() || record.StartedAt.Before(first) {
			first = record.StartedAt
		}
		if end := v.recordEnd(record, now); end.After(last) {
			last = end
		}
	}
	length = max(last.Sub(first), time.Millisecond)
	for i, record := range v.Records[v.FirstRecord:min(v.FirstRecord+RecordsPerPage, len(v.Records))] {
		end := v.recordEnd(record, now)
		start := cmp.Or(record.StartedAt, end)
		took := max(end.Sub(start), 0)
		width := min(max(float64(took)/float64(length), 0.008), 1)
		row := waterfallRow{
			Record: record, Title: cmp.Or(v.step(record.Step).Name, record.Step), Detail: cmp.Or(v.itemTally(record), attemptWords(record)), Took: format.Duration(took),
			X: chartPercent(min(float64(start.Sub(first))/float64(length), 1-width)), Width: chartPercent(width),
		}
		// What stopped the run, or is going on in it, is what people come for.
		onlyStep := len(v.Document.Steps) == 1 && len(v.Records) == 1
		watched := (record.FinishedAt.IsZero() || record.Status == runner.Canceled) && v.step(record.Step).Kind().LiveLog
		passedOverItems := record.Status == runner.Succeeded && record.Error != ""
		row.Open = onlyStep || watched || hasStopped(record) || passedOverItems
		row.Inline = i < inlineRecords || record.FinishedAt.IsZero()
		rows = append(rows, row)
	}
	return rows, length
}

func hasStopped(record runner.Record) bool {
	return record.Status == runner.Failed && record.WakeAt.IsZero() || record.Status == runner.Interrupted
}

// recordID names a part of an attempt's fold. A refresh leaves a fold open or closed as it was unless every
// id in it is new, so they all change when the attempt stops the run.
func recordID(part string, record runner.Record) string {
	if hasStopped(record) {
		return fmt.Sprint(part, "-", record.Seq, "-stopped")
	}
	return fmt.Sprint(part, "-", record.Seq)
}

func attemptStatus(record runner.Record) string {
	if record.Queued() {
		return string(ledger.Queued)
	}
	return string(record.Status)
}

func attemptWords(record runner.Record) string {
	var words []string
	if record.Queued() {
		words = append(words, "for "+record.QueuedFor)
	}
	if record.Item != nil {
		words = append(words, "item "+format.Count(*record.Item+1))
	}
	if record.Attempt > 1 || record.Status == runner.Failed && !record.WakeAt.IsZero() {
		words = append(words, "attempt "+format.Count(record.Attempt))
	}
	if record.Note != "" {
		words = append(words, record.Note)
	}
	return strings.Join(words, ", ")
}

// unreachedSteps names the steps that have no record.
func (v RunView) unreachedSteps() string {
	reached := map[string]bool{}
	for _, record := range v.Records {
		reached[record.Step] = true
	}
	var names []string
	for _, step := range v.Document.Steps {
		if !reached[step.ID] {
			names = append(names, cmp.Or(step.Name, step.ID))
		}
	}
	return strings.Join(names, ", ")
}

var waterfallFills = map[runner.Status]string{
	runner.Running: "fill-chart-info", runner.Waiting: "fill-chart-info opacity-50", runner.Succeeded: "fill-chart-good",
	runner.Failed: "fill-chart-bad", runner.Interrupted: "fill-chart-bad", runner.Canceled: "fill-chart-idle",
}

// A recordPart is one block of text about an attempt.
type recordPart struct {
	step.Section
	Cut bool
}

// recordParts shows what went into an attempt and what came out.
func recordParts(s flow.Step, record runner.Record) []recordPart {
	if record.Input == nil && record.Output == nil {
		return nil
	}
	var parts []recordPart
	for _, section := range recordSections(s, record) {
		part := recordPart{Section: section, Cut: len(section.Text) > step.LongestSection}
		if part.Cut {
			part.Text = strings.ToValidUTF8(part.Text[:step.LongestSection], "")
		}
		if part.Text != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func recordSections(s flow.Step, record runner.Record) []step.Section {
	holdsItems := s.ForEach != "" && record.Item == nil
	// A sensitive step's input and output only say that they are not shown.
	if presenter, ok := s.Spec.(step.Presenter); ok && !holdsItems && !s.Sensitive {
		return presenter.Present(record.Input, record.Output)
	}
	input := step.Section{Title: "Input", Text: step.JSONText(record.Input)}
	if holdsItems {
		input.Title = "Items"
	}
	return []step.Section{input, {Title: "Output", Text: step.JSONText(record.Output)}}
}

func receivedText(value any) string {
	data, _ := json.Marshal(value) // it was decoded from JSON
	if _, isText := value.(string); isText {
		return string(data)
	}
	return step.JSONText(data)
}
