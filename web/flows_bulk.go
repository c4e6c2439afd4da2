package web

import (
	"errors"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app"
	"belfry/internal/format"
	"belfry/internal/problem"
)

// A bulkAction is what a button does to each selected flow.
type bulkAction struct {
	done, passedOver string
	applies          func(app.Flow) bool
	apply            func(*Server, echo.Context, app.Flow) error
}

var bulkActions = map[string]bulkAction{
	// A flow that is already paused keeps its own note and end.
	"pause": {"Paused", "needed no change", func(f app.Flow) bool { return f.Pause.Until == 0 }, func(s *Server, c echo.Context, f app.Flow) error {
		return s.app.Pause(c.Request().Context(), actor(c), f.Slug, "", app.PauseRequest{})
	}},
	"resume": {"Resumed", "needed no change", func(f app.Flow) bool { return f.Pause.Until != 0 }, func(s *Server, c echo.Context, f app.Flow) error {
		return s.app.Resume(c.Request().Context(), actor(c), f.Slug, "")
	}},
	// Changes to what is live go through their review.
	"publish": {"Published", "already live and left alone", func(f app.Flow) bool { return f.Live == nil }, func(s *Server, c echo.Context, f app.Flow) error {
		_, err := s.app.Publish(c.Request().Context(), actor(c), f.Slug, "", f.Revision)
		return err
	}},
}

func (s *Server) changeFlows(c echo.Context) error {
	slugs := c.Request().Form["flow"]
	action, known := bulkActions[field(c, "action")]
	switch {
	case !known:
		return problem.New("action", "Choose pause, resume or publish.")
	case len(slugs) == 0 || len(slugs) > app.PageSize:
		return problem.New("flow", "Select from 1 to %d flows.", app.PageSize)
	}
	changed, refused := 0, []string{}
	for _, slug := range slugs {
		f, err := s.app.Flow(c.Request().Context(), actor(c), slug)
		if err == nil {
			if !action.applies(f) {
				continue
			}
			err = action.apply(s, c, f)
		}
		switch _, invalid := problemsIn(err); {
		case err == nil:
			changed++
		case invalid || errors.Is(err, app.ErrForbidden) || errors.Is(err, app.ErrConflict) || errors.Is(err, app.ErrNotFound):
			refused = append(refused, slug)
		default:
			return err
		}
	}
	message := action.done + " " + format.Plural(changed, "flow")
	if rest := len(slugs) - changed - len(refused); rest > 0 {
		message += "; " + format.Count(rest) + " " + action.passedOver
	}
	if len(refused) > 0 {
		message += "; " + format.Count(len(refused)) + " refused, open to see why: " + excerpt(strings.Join(refused, ", "), 120)
	}
	toast(c, "%s", message)
	// A list of drafts would no longer hold what was published.
	if !isHTMX(c) || field(c, "action") == "publish" {
		return redirect(c, "/flows")
	}
	return refresh(c)
}
