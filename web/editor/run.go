package editor

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/refusal"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/zone"
	"belfry/templates"
	"belfry/web/site"
)

// answerDialog ends a dialog's operation. If the fault is in one of its fields, reopen shows it again.
func (r *flowRequest) answerDialog(err error, reopen func(problem.List), fields ...string) error {
	problems, _ := site.ProblemsIn(err)
	if !slices.ContainsFunc(fields, func(field string) bool { return problems.At(field) != "" }) {
		return r.answerAfter(err)
	}
	r.status = http.StatusUnprocessableEntity
	reopen(problems)
	return r.answer()
}

// answerAfter ends an operation that has changed the flow's state.
func (r *flowRequest) answerAfter(err error) error {
	if err == nil {
		err = r.refresh()
	}
	if err != nil {
		return err
	}
	return r.answer()
}

// refresh reads the flow again, and notices if its draft has moved on meanwhile.
func (r *flowRequest) refresh() error {
	revision := r.flow.Revision
	err := r.reload()
	if r.flow.Revision != revision {
		r.stale = true
		r.panel = panel{}
	}
	return err
}

// watchedRun returns the run whose steps are lit, if it is this flow's and is still kept.
func (r *flowRequest) watchedRun() (*history.Run, error) {
	if r.watch == 0 {
		return nil, nil
	}
	run, err := r.App.History.Run(r.ctx, r.who, r.watch)
	if errors.Is(err, refusal.ErrNotFound) || err == nil && run.Flow.ID != r.flow.ID {
		return nil, nil
	}
	return &run, err
}

// watchSetback opens a flow that is in trouble on the run that says why.
func (r *flowRequest) watchSetback() error {
	if r.watch != 0 || r.tab != editorTab || r.flow.Live == nil {
		return nil
	}
	listed, err := r.App.History.RefreshFlows(r.ctx, r.who, []int64{r.flow.ID})
	for _, f := range listed {
		if f.Setback != nil {
			r.watch = f.Setback.ID
		}
	}
	return err
}

func (r *flowRequest) run() error {
	request := control.RunRequest{Trigger: r.argument("trigger"), Draft: r.argument("draft") != ""}
	if i := r.node.Trigger(&r.flow.Draft); request.Draft && request.Trigger == "" && i >= 0 {
		request.Trigger = r.flow.Draft.Triggers[i].ID
	}
	if request.Draft && r.argument("at") != "" {
		return r.runAs()
	}
	return r.askOrStart(request)
}

func (r *flowRequest) askOrStart(request control.RunRequest) error {
	if len(r.documentToRun(request).Inputs) > 0 {
		return r.startWithInputs(request)
	}
	return r.start(request)
}

func (r *flowRequest) start(request control.RunRequest) error {
	if request.Draft && r.stale {
		site.Toast(r.c, "%s has changed the draft in the meantime. Look it over, then run it.", r.flow.SavedBy)
		return r.answer()
	}
	run, err := r.App.Control.RunNow(control.WithOverride(r.ctx, r.argument("override") != ""), r.who, r.flow.Slug, request)
	if frozen, is := errors.AsType[control.Frozen](err); is {
		return r.askRunAnyway(frozen)
	}
	if problems, invalid := site.ProblemsIn(err); invalid && request.Draft {
		return r.answerProblems("Fix this to run the draft", problems)
	}
	r.watch = run.ID
	if r.tab != editorTab {
		r.tab = editorTab
		r.panel = panel{}
	}
	return r.answerAfter(err)
}

// askRunAs offers the next planned time, since that is the run that people want to rehearse.
func (r *flowRequest) askRunAs() error {
	input := r.typed(nil)
	at := r.App.Now().UTC()
	if triggers := r.flow.Draft.Triggers; len(triggers) > 0 {
		trigger := triggers[max(0, r.node.Trigger(&r.flow.Draft))]
		input.Values.Set("trigger", trigger.ID)
		if plan, _ := schedule.CompileDraft(trigger.Schedule, r.App.Flows.ScheduleEnv(r.ctx, r.flow, trigger.ID)); plan != nil {
			at = at.In(plan.Location())
			for next := range plan.Runs(at) {
				at = next.At.In(plan.Location())
				break
			}
		}
	}
	input.Values.Set("at", at.Format("2006-01-02T15:04"))
	r.showRunAs(input)
	return r.answer()
}

func (r *flowRequest) showRunAs(input templates.DialogInput) {
	var triggers []templates.Option
	for _, trigger := range r.flow.Draft.Triggers {
		triggers = append(triggers, templates.Option{Value: trigger.ID, Label: trigger.Title() + " · " + cmp.Or(trigger.Timezone, "UTC")})
	}
	r.dialog = templates.RunAsDialog(triggers, input)
}

func (r *flowRequest) runAs() error {
	request := control.RunRequest{Trigger: r.argument("trigger"), Draft: true}
	loc := time.UTC
	if i := slices.IndexFunc(r.flow.Draft.Triggers, func(t flow.Trigger) bool { return t.ID == request.Trigger }); i >= 0 {
		if known, err := zone.Load(r.flow.Draft.Triggers[i].Timezone); err == nil {
			loc = known
		}
	}
	var err error
	if request.At, err = schedule.ParseTime(r.argument("at"), loc); err != nil {
		return r.answerDialog(problem.New("at", "%v", err), func(problems problem.List) { r.showRunAs(r.typed(problems, "at", "trigger")) }, "at")
	}
	return r.askOrStart(request)
}

func (r *flowRequest) cancelRun() error {
	_, err := r.App.Control.CancelRun(r.ctx, r.who, r.watch)
	return r.answerAfter(err)
}

func (r *flowRequest) unwatch() error {
	r.watch = 0
	return r.answer()
}

func (r *flowRequest) setTrial() error {
	err := r.App.Flows.SetTrial(r.ctx, r.who, r.flow.Slug, r.argument("on") == "true")
	if problems, invalid := site.ProblemsIn(err); invalid {
		return r.answerProblems("Fix this to start a trial", problems)
	}
	return r.answerAfter(err)
}

func (r *flowRequest) askPause() error {
	r.showPause(nil)
	return r.answer()
}

func (r *flowRequest) showPause(problems problem.List) {
	subject := r.title()
	if r.argument("trigger") != "" {
		subject = "this trigger"
	}
	r.dialog = templates.FlowPauseDialog(subject, r.typed(problems, "trigger", "note", "until"))
}

func (r *flowRequest) pause() (err error) {
	request := control.PauseRequest{Note: r.argument("note")}
	if until := r.argument("until"); until != "" {
		if request.Until, err = schedule.ParseTime(until, site.ViewerZone(r.c)); err != nil {
			err = problem.New("until", "%v", err)
		}
	}
	if err == nil {
		err = r.App.Control.Pause(r.ctx, r.who, r.flow.Slug, r.argument("trigger"), request)
	}
	return r.answerDialog(err, r.showPause, "note", "until")
}

func (r *flowRequest) resume() error {
	return r.answerAfter(r.App.Control.Resume(r.ctx, r.who, r.flow.Slug, r.argument("trigger")))
}
