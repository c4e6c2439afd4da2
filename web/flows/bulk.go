package flows

import (
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/templates"
	"belfry/web/site"
)

// A bulkAction is what a button does to each selected flow.
type bulkAction struct {
	done string
	// apply reports whether the flow needed the change.
	apply func(*pages, echo.Context, authoring.Flow) (bool, error)
}

var bulkActions = map[string]bulkAction{
	"pause":  {"Paused", (*pages).pauseSelected},
	"resume": {"Resumed", (*pages).resumeSelected},
}

// pauseSelected leaves a flow that is already paused its own note and end.
func (s *pages) pauseSelected(c echo.Context, f authoring.Flow) (bool, error) {
	if f.Pause.Until != 0 {
		return false, nil
	}
	_, request := readPause(c)
	return true, s.App.Control.Pause(c.Request().Context(), site.Actor(c), f.Slug, "", request)
}

func (s *pages) resumeSelected(c echo.Context, f authoring.Flow) (bool, error) {
	return s.App.Control.ResumeWithTriggers(c.Request().Context(), site.Actor(c), f.Slug)
}

func selectedFlows(c echo.Context) ([]string, error) {
	slugs := c.Request().Form["flow"]
	if len(slugs) == 0 || len(slugs) > usecase.PageSize {
		return nil, problem.New("flow", "Select from 1 to %d flows.", usecase.PageSize)
	}
	return slugs, nil
}

func (s *pages) askPauseFlows(c echo.Context) error {
	slugs, err := selectedFlows(c)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.PauseFlowsDialog(slugs))
}

// postedPause returns the note and end as typed, with what is wrong with them.
func (s *pages) postedPause(c echo.Context) templates.PauseValues {
	values, request := readPause(c)
	if values.Problems == nil {
		values.Problems, _ = site.ProblemsIn(s.App.Control.CheckPause(request))
	}
	return values
}

func (s *pages) changeFlows(c echo.Context) error {
	action, known := bulkActions[site.Field(c, "action")]
	if !known {
		return problem.New("action", "Choose pause or resume.")
	}
	slugs, err := selectedFlows(c)
	if err != nil {
		return err
	}
	if values := s.postedPause(c); values.Problems != nil {
		return s.Render(c, http.StatusUnprocessableEntity, templates.PauseFlowsFields(slugs, values))
	}
	changed := 0
	refused := []string{}
	for _, slug := range slugs {
		f, err := s.App.Flows.Flow(c.Request().Context(), site.Actor(c), slug)
		needed := false
		if err == nil {
			needed, err = action.apply(s, c, f)
		}
		switch _, invalid := site.ProblemsIn(err); {
		case err == nil && !needed:
		case err == nil:
			changed++
		case invalid || errors.Is(err, refusal.ErrForbidden) || errors.Is(err, refusal.ErrConflict) || errors.Is(err, refusal.ErrNotFound):
			refused = append(refused, slug)
		default:
			return err
		}
	}
	message := action.done + " " + format.Plural(changed, "flow")
	if rest := len(slugs) - changed - len(refused); rest > 0 {
		message += "; " + format.Count(rest) + " needed no change"
	}
	if len(refused) > 0 {
		message += "; " + format.Count(len(refused)) + " refused, open to see why: " + format.Excerpt(strings.Join(refused, ", "), 120)
	}
	site.Toast(c, "%s", message)
	if !site.IsHTMX(c) {
		return site.Redirect(c, "/flows")
	}
	return site.Refresh(c)
}
