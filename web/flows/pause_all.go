package flows

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/control"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) pauseAllRoutes() {
	s.Get("/pause", access.PauseAll, s.askPauseAll)
	s.Post("/pause", access.PauseAll, s.pauseAll)
	s.Post("/resume", access.PauseAll, s.resumeAll)
}

// readPause reads what templates.PauseInputs posts.
func readPause(c echo.Context) (templates.PauseValues, control.PauseRequest) {
	values := templates.PauseValues{Note: site.Field(c, "note"), Until: site.Field(c, "until")}
	request := control.PauseRequest{Note: values.Note}
	if values.Until != "" {
		var err error
		if request.Until, err = schedule.ParseTime(values.Until, site.ViewerZone(c)); err != nil {
			values.Problems = problem.New("until", "%v", err)
		}
	}
	return values, request
}

func (s *pages) askPauseAll(c echo.Context) error {
	return s.Render(c, http.StatusOK, templates.PauseAllDialog())
}

func (s *pages) pauseAll(c echo.Context) error {
	values, request := readPause(c)
	err := values.Problems.Err()
	if err == nil {
		err = s.App.Control.PauseAll(c.Request().Context(), site.Actor(c), request)
	}
	if problems, ok := site.ProblemsIn(err); ok {
		values.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.PauseAllFields(values))
	}
	if err != nil {
		return err
	}
	return site.Refresh(c)
}

func (s *pages) resumeAll(c echo.Context) error {
	if err := s.App.Control.ResumeAll(c.Request().Context(), site.Actor(c)); err != nil {
		return err
	}
	site.Toast(c, "Resumed")
	return site.Refresh(c)
}
