package runs

import (
	"errors"
	"maps"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/control"
	"belfry/internal/app/refusal"
	"belfry/internal/flow"
	"belfry/internal/flow/flowform"
	"belfry/internal/problem"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) runFormRoutes() {
	s.Get("/flows/:slug/run", access.OperateFlow, s.showRunForm)
	s.Post("/flows/:slug/run", access.OperateFlow, s.submitRunForm)
}

// openRunForm returns the form with its defaults in it, if the caller may run the flow.
func (s *pages) openRunForm(c echo.Context) (templates.RunForm, error) {
	ctx := c.Request().Context()
	f, err := s.App.Flows.Flow(ctx, site.Actor(c), c.Param("slug"))
	if err != nil {
		return templates.RunForm{}, err
	}
	form := templates.RunForm{Flow: f}
	if f.Live != nil {
		inputs := f.Live.Inputs
		presets := inputs.Presets(nil)
		form.InputsForm = templates.InputsForm{ID: "run", Inputs: inputs, Presets: presets, Values: flowform.InputValues(inputs, presets)}
	}
	return form, s.App.Flows.Rights(ctx, site.Actor(c)).Operate(f.Head)
}

// showRunForm fills in the values of the run named by from, and those in the address, as in ?inputs.customer=42.
func (s *pages) showRunForm(c echo.Context) error {
	form, err := s.openRunForm(c)
	if err != nil {
		return err
	}
	if len(form.Inputs) == 0 {
		return s.Render(c, http.StatusOK, templates.RunFormPage(form))
	}
	if err := s.fillFromRun(c, &form); err != nil {
		return err
	}
	for _, input := range form.Inputs {
		path := flow.InputPath(input.Name)
		if !c.QueryParams().Has(path) {
			continue
		}
		typed := c.QueryParam(path)
		if value, err := input.Read(typed); err == nil {
			typed = input.Typed(value)
		} else {
			form.Problems.Add(path, "%v", err)
		}
		form.Values.Set(path, typed)
	}
	return s.Render(c, http.StatusOK, templates.RunFormPage(form))
}

// fillFromRun leaves the form alone if that run is gone, or is another flow's.
func (s *pages) fillFromRun(c echo.Context, form *templates.RunForm) error {
	id, _ := strconv.ParseInt(site.Field(c, "from"), 10, 64) // anything else names no run
	if id == 0 {
		return nil
	}
	run, err := s.App.History.Run(c.Request().Context(), site.Actor(c), id)
	if errors.Is(err, refusal.ErrNotFound) || err == nil && run.Flow.ID != form.Flow.ID {
		return nil
	}
	if values := form.Inputs.Declared(run.InputValues()); len(values) > 0 {
		form.From = run.ID
		maps.Copy(form.Values, flowform.InputValues(form.Inputs, values))
	}
	return err
}

func (s *pages) submitRunForm(c echo.Context) error {
	form, err := s.openRunForm(c)
	if err != nil {
		return err
	}
	posted := c.Request().PostForm
	values, problems := flowform.ReadRun(posted, form.Inputs, nil)
	if form.Flow.Live != nil && site.Field(c, "version") != strconv.FormatInt(form.Flow.LiveNumber, 10) {
		// The form may have lacked a box that is ticked by default, so the defaults stay beneath what was typed.
		maps.Copy(form.Values, posted)
		return s.answerRunForm(c, form, problem.New("", "%s", templates.ChangedMeanwhile))
	}
	form.Values = posted
	if problems != nil {
		return s.answerRunForm(c, form, problems)
	}
	run, err := s.App.Control.RunNow(overriding(c), site.Actor(c), form.Flow.Slug, control.RunRequest{Inputs: values})
	if problems, invalid := site.ProblemsIn(err); invalid {
		return s.answerRunForm(c, form, problems)
	}
	return s.toRunOrAsk(c, run, err)
}

func (s *pages) answerRunForm(c echo.Context, form templates.RunForm, problems problem.List) error {
	form.Problems = problems
	if site.IsHTMX(c) {
		return s.Render(c, http.StatusUnprocessableEntity, templates.RunFormFields(form))
	}
	return s.Render(c, http.StatusUnprocessableEntity, templates.RunFormPage(form))
}
