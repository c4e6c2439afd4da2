package editor

import (
	"maps"
	"net/http"
	"net/url"
	"strings"

	"belfry/internal/app/control"
	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/flow/flowform"
	"belfry/internal/problem"
	"belfry/templates"
	"belfry/web/site"
)

// editAnyTrigger applies the posted panel to a trigger of any kind, with the values that it gives.
func (r *flowRequest) editAnyTrigger(p *panel, inputs flow.Inputs, t *flow.Trigger) (err error) {
	posted := p.Form
	if t.IsSchedule() {
		err = r.editTrigger(p, &t.Schedule)
	} else {
		editSpecTrigger(p, t)
	}
	for _, unsaved := range flowform.ReadTriggerInputs(posted, inputs, t) {
		p.Unsaved = append(p.Unsaved, unsaved)
		p.Form[unsaved.Path] = posted[unsaved.Path]
	}
	return err
}

// triggerInputs is the part of a trigger's panel that gives values.
func triggerInputs(p *panel, t flow.Trigger) templates.InputsForm {
	inputs := flowform.TriggerInputs(p.Doc.Inputs, t)
	form := templates.InputsForm{
		ID: "t-inputs", Inputs: inputs, Presets: inputs.Presets(nil), Values: flowform.InputValues(inputs, t.Inputs), Problems: p.Problems,
	}
	for _, unsaved := range p.Unsaved {
		form.Values[unsaved.Path] = p.Form[unsaved.Path]
	}
	return form
}

// documentToRun is the zero Document for the live version of a flow that has none.
func (r *flowRequest) documentToRun(request control.RunRequest) flow.Document {
	if request.Draft {
		return r.flow.Draft
	}
	if r.flow.Live == nil {
		return flow.Document{}
	}
	return *r.flow.Live
}

// presetForm is a run's form as it opens. A draft is tried again and again, so its form has the values of the run in view.
func (r *flowRequest) presetForm(request control.RunRequest) (templates.InputsForm, error) {
	doc := r.documentToRun(request)
	presets := doc.Inputs.Presets(doc.InputsOf(request.Trigger))
	form := templates.InputsForm{ID: "dialog-inputs", Inputs: doc.Inputs, Presets: presets, Values: flowform.InputValues(doc.Inputs, presets)}
	if !request.Draft {
		return form, nil
	}
	last, err := r.watchedRun()
	if last != nil && err == nil {
		maps.Copy(form.Values, flowform.InputValues(doc.Inputs, doc.Inputs.Declared(last.InputValues())))
	}
	return form, err
}

// typedInputs returns the fields of a dialog's form, which come as the operation's arguments.
func (r *flowRequest) typedInputs() url.Values {
	typed := url.Values{}
	for name, values := range r.c.Request().Form {
		if path, isArgument := strings.CutPrefix(name, "op."); isArgument {
			typed[path] = values
		}
	}
	return typed
}

// startWithInputs asks for a run's inputs, and starts it once the dialog has come back with good ones.
func (r *flowRequest) startWithInputs(request control.RunRequest) error {
	if request.Draft {
		if err := r.barred(); err != nil {
			return err
		}
		if problems := r.App.Flows.ValidateSteps(r.ctx, r.flow.Draft); problems != nil {
			return r.answerProblems("Fix this to run the draft", problems)
		}
	}
	form, err := r.presetForm(request)
	if err != nil {
		return err
	}
	asked := fingerprint(form.Inputs, form.Presets)
	switch answered := r.argument("asked"); {
	case answered == "":
	case answered == asked && (!request.Draft || !r.stale):
		form.Values = r.typedInputs()
		request.Inputs, form.Problems = flowform.ReadRun(form.Values, form.Inputs, r.documentToRun(request).InputsOf(request.Trigger))
		if form.Problems == nil {
			return r.start(request)
		}
	default:
		maps.Copy(form.Values, r.typedInputs())
		form.Problems = problem.New("", "%s", templates.ChangedMeanwhile)
	}
	if form.Problems != nil {
		r.status = http.StatusUnprocessableEntity
	}
	title := "Run " + r.title()
	draft := ""
	if request.Draft {
		title = "Run the draft"
		draft = "true"
	}
	r.dialog = templates.RunDialog(title, form, "asked", asked, "trigger", request.Trigger, "draft", draft, "at", r.argument("at"))
	return r.answer()
}

// removeTriggers makes a flow one that is only started by hand.
func (r *flowRequest) removeTriggers() error {
	return r.answerChange(func(doc *flow.Document) error {
		r.tab = editorTab
		r.node = settingsNode
		if err := edit.DeleteTriggers(doc); err != nil {
			return err
		}
		site.Toast(r.c, "Once you publish, it runs only when it is started by hand. Undo brings its triggers back.")
		return nil
	})
}
