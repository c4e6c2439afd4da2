package editor

import (
	"errors"

	"belfry/internal/expression"
	"belfry/internal/flow/edit"
	"belfry/internal/zone"
	"belfry/templates"
)

// previewStep shows a step's first rows, worked out with the values that the side column lists.
func (r *flowRequest) previewStep() error {
	i := r.target().Step(&r.flow.Draft)
	if i < 0 {
		return edit.ErrGone
	}
	run, err := r.sampleRun()
	if err != nil {
		return err
	}
	received, receivedErr := r.sampleFor(run)
	state, variables, err := r.keptValues()
	if err := errors.Join(receivedErr, err); err != nil {
		return err
	}
	sample := expression.Scope{Root: r.sampleValues(run, received), Now: r.App.Now()}
	sample.Root["state"] = state
	sample.Root["vars"] = variables
	fire, _ := sample.Root["fire"].(map[string]any)
	if location, err := zone.Load(expression.Text(fire["timezone"])); err == nil {
		sample.Now = sample.Now.In(location)
	}
	rows, err := r.App.Flows.PreviewStep(r.ctx, r.who, r.flow, r.flow.Draft.Steps[i].ID, sample)
	if err != nil {
		return err
	}
	r.dialog = templates.FirstRowsDialog(rows)
	return r.answer()
}
