package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"belfry/internal/app/authoring"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/web/api"
)

type applyCommand struct {
	Paths   []string `arg:"" name:"file" help:"Flow files in YAML or JSON, folders of them, or - for standard input."`
	Publish bool     `help:"Also publish each flow. Nothing is stored if any has errors."`
	Note    string   `placeholder:"TEXT" help:"A note for the versions that are published."`
	DryRun  bool     `help:"Store nothing, and show what publishing would change."`
	JSON    bool     `help:"Print what happened to each flow as JSON."`
	client
}

func (applyCommand) Help() string {
	return `A file's name is its flow's slug: order-sync.yaml is the flow order-sync. Without --publish only
drafts change, and nothing fires differently. Applying twice changes nothing, and flows that have
no file are left alone.

    belfry apply flows/ --dry-run
    belfry apply flows/ --publish --note "Move the sync to 09:00"`
}

func (c applyCommand) Run(ctx context.Context, terminal *console) error {
	files, err := readFlowFiles(c.Paths, terminal.in)
	if err != nil {
		return err
	}
	if faulty := printProblems(terminal.err, files); faulty > 0 {
		return fmt.Errorf("nothing was applied: %s cannot be read as a flow", format.Plural(faulty, "file"))
	}
	if c.Publish && !c.DryRun {
		if err := c.check(ctx, terminal, files); err != nil {
			return err
		}
	}
	results, err := c.apply(ctx, terminal, files)
	if results == nil {
		return err
	}
	faulty := printProblems(terminal.err, files)
	if c.JSON {
		if err := writeJSON(terminal.out, api.ApplyResult{Flows: results}, "  "); err != nil {
			return err
		}
	} else {
		c.report(terminal.out, results)
	}
	if err == nil && faulty > 0 && c.Publish {
		return fmt.Errorf("%s with errors would stop this", format.Plural(faulty, "file"))
	}
	return err
}

// check has the server validate every file first, so that a mistake in the last stops the first too.
func (c applyCommand) check(ctx context.Context, terminal *console, files []*flowFile) error {
	meter := progress{w: terminal.err, doing: "Checked", total: len(files)}
	for batch, request := range batches(files) {
		var answer api.CheckResult
		if err := c.call(ctx, http.MethodPost, "/check", request, &answer); err != nil {
			return err
		}
		for i, checked := range answer.Flows[:min(len(answer.Flows), len(batch))] {
			batch[i].blame(checked.Problems)
		}
		meter.add(len(batch))
	}
	if faulty := printProblems(terminal.err, files); faulty > 0 {
		return fmt.Errorf("nothing was applied: errors in %s", format.Plural(faulty, "file"))
	}
	return nil
}

// apply returns what was done even with an error, which may have come part of the way through.
func (c applyCommand) apply(ctx context.Context, terminal *console, files []*flowFile) (results []api.AppliedFlow, err error) {
	meter := progress{w: terminal.err, doing: "Compared", total: len(files)}
	if !c.DryRun {
		meter.doing = "Applied"
	}
	for batch, flows := range batches(files) {
		var answer api.ApplyResult
		request := api.ApplyRequest{CheckRequest: flows, Publish: c.Publish, Note: c.Note, DryRun: c.DryRun}
		if err := c.call(ctx, http.MethodPost, "/apply", request, &answer); err != nil {
			return results, err
		}
		for i, applied := range answer.Flows[:min(len(answer.Flows), len(batch))] {
			batch[i].blame(applied.Problems)
		}
		results = append(results, answer.Flows...)
		meter.add(len(batch))
	}
	return results, nil
}

// batches cuts files into requests that are within the API's limits and quick enough to show progress.
func batches(files []*flowFile) iter.Seq2[[]*flowFile, api.CheckRequest] {
	const mostFlows, mostBytes = 250, api.MaxFilesBytes - 2*flow.MaxBytes
	return func(yield func([]*flowFile, api.CheckRequest) bool) {
		for len(files) > 0 {
			var request api.CheckRequest
			n := 0
			for size := 0; n < min(len(files), mostFlows) && size < mostBytes; n++ {
				document := files[n].document.JSON()
				request.Flows = append(request.Flows, api.FlowFile{Slug: files[n].Slug, Document: api.RawDocument{RawMessage: document}})
				size += len(document)
			}
			if !yield(files[:n], request) {
				return
			}
			files = files[n:]
		}
	}
}

func (c applyCommand) report(w io.Writer, results []api.AppliedFlow) {
	counts := map[authoring.DraftOutcome]int{}
	published := 0
	for _, result := range results {
		counts[result.Draft]++
		line := fmt.Sprintf("%s: draft %s", result.Slug, result.Draft)
		if result.Published {
			published++
			if !c.DryRun {
				line += fmt.Sprintf(", published as version %d", result.Version)
			}
		}
		if result.Published || result.Draft != authoring.DraftUnchanged || result.Review != nil {
			fmt.Fprintln(w, line)
		}
		if result.ReplacedDraft != nil {
			fmt.Fprintln(w, "  "+c.replacedWords(result.Slug, result.ReplacedDraft))
		}
		for _, warning := range result.Warnings {
			fmt.Fprintln(w, "  "+plain(warning))
		}
		if result.Review != nil {
			printReview(w, *result.Review)
		}
	}
	var totals []string
	for _, outcome := range []authoring.DraftOutcome{authoring.DraftCreated, authoring.DraftChanged, authoring.DraftUnchanged} {
		totals = append(totals, format.Count(counts[outcome])+" "+string(outcome))
	}
	if c.Publish {
		totals = append(totals, format.Count(published)+" published")
	}
	switch summary := strings.Join(totals, ", "); {
	case c.DryRun:
		fmt.Fprintf(w, "Dry run, so nothing was stored. Otherwise: %s.\n", summary)
	case !c.Publish && counts[authoring.DraftUnchanged] < len(results):
		fmt.Fprintf(w, "%s. Drafts do not fire; add --publish to make them live.\n", summary)
	default:
		fmt.Fprintf(w, "%s.\n", summary)
	}
}

func (c applyCommand) replacedWords(slug string, draft *api.ReplacedDraft) string {
	edits := fmt.Sprintf("the unpublished draft that %s saved on %s UTC", plain(draft.SavedBy), draft.SavedAt.UTC().Format(reviewedTime))
	if c.DryRun {
		return "This would replace " + edits + ", and keep it where it can be restored."
	}
	return fmt.Sprintf("This replaced %s. It is kept, and can be restored at %s/flows/%s/versions?node=draft-%d", edits, c.address(), slug, draft.ID)
}
