package values

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/values"
	"belfry/internal/flowstate"
	"belfry/templates"
	"belfry/web/editor"
	"belfry/web/site"
)

func (s *pages) stateRoutes() {
	s.Get("/flows/:slug/state", access.Read, s.showState)
	s.Get("/flows/:slug/state/form", access.EditFlow, s.askStateValue)
	s.Post("/flows/:slug/state", access.EditFlow, s.saveStateValue).BodyLimit = 4 * flowstate.MaxBytes
	s.Post("/flows/:slug/state/remove", access.EditFlow, s.removeStateValue)
	s.Post("/flows/:slug/state/clear", access.EditFlow, s.clearState)
}

func statePath(c echo.Context) string { return templates.FlowURL(c.Param("slug"), "state", "") }

func (s *pages) state(c echo.Context) (flowstate.State, error) {
	return s.App.Values.State(c.Request().Context(), site.Actor(c), c.Param("slug"))
}

func (s *pages) changeState(c echo.Context, change values.StateChange) error {
	change.Revision = new(postedRevision(c))
	_, err := s.App.Values.ChangeState(c.Request().Context(), site.Actor(c), c.Param("slug"), change)
	return err
}

func (s *pages) showState(c echo.Context) error {
	ctx := c.Request().Context()
	f, err := s.App.Flows.Flow(ctx, site.Actor(c), c.Param("slug"))
	if err != nil {
		return err
	}
	view := templates.StateView{Path: statePath(c), ReadOnly: s.App.Flows.Rights(ctx, site.Actor(c)).Change(f) != nil}
	view.State, err = s.state(c)
	if errors.Is(err, values.ErrDamagedState) {
		view.Damage = err
	} else if err != nil {
		return err
	}
	if site.IsHTMX(c) {
		return s.Render(c, http.StatusOK, templates.StateTab(view))
	}
	return editor.RenderFlowTab(s.Site, c, "state", templates.StateTab(view))
}

func (s *pages) askStateValue(c echo.Context) error {
	state, err := s.state(c)
	if err != nil {
		return err
	}
	// A new name has no revision, so that it replaces nothing unasked.
	form := templates.ValueForm{Action: statePath(c), Name: c.QueryParam("name")}
	if entry := state.Entries[form.Name]; !entry.Removed() {
		form.Value = values.ToText(entry.Shown)
		form.Revision = state.Revision
		form.Existing = true
	}
	return s.Render(c, http.StatusOK, templates.ValueDialog(form))
}

func (s *pages) saveStateValue(c echo.Context) error {
	form := postedForm(c, statePath(c))
	err := s.changeState(c, values.StateChange{Values: map[string]json.RawMessage{form.Name: values.FromText(form.Value)}})
	problems, _ := site.ProblemsIn(err)
	for _, each := range problems {
		if form.Name == "" {
			form.Problems.Add("name", "%s", each.Message)
		} else {
			form.Problems.Add("value", "%s", each.Message)
		}
	}
	return s.answerSaved(c, form, err, func() int64 {
		state, _ := s.state(c) // at worst, the next Save asks again
		return state.Revision
	})
}

func (s *pages) removeStateValue(c echo.Context) error {
	name := c.FormValue("name")
	return answerRemoved(c, s.changeState(c, values.StateChange{Values: map[string]json.RawMessage{name: nil}}), "Removed the value")
}

func (s *pages) clearState(c echo.Context) error {
	return answerRemoved(c, s.changeState(c, values.StateChange{Whole: true}), "Cleared the state")
}

func answerRemoved(c echo.Context, err error, done string) error {
	switch {
	case errors.Is(err, refusal.ErrConflict), errors.Is(err, refusal.ErrNotFound):
		site.Toast(c, "Nothing was removed. %v", err)
	case err != nil:
		return err
	default:
		site.Toast(c, "%s", done)
	}
	return site.Redirect(c, statePath(c))
}
