package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/control"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/templates"
)

func (s *Server) pauseAllRoutes() {
	s.get("/pause", access.Pause, s.askPauseAll)
	s.post("/pause", access.Pause, s.pauseAll)
	s.post("/resume", access.Pause, s.resumeAll)
}

// readPause reads what templates.PauseInputs posts.
func readPause(c echo.Context) (templates.PauseValues, control.PauseRequest) {
	values := templates.PauseValues{Note: field(c, "note"), Until: field(c, "until")}
	request := control.PauseRequest{Note: values.Note}
	if values.Until != "" {
		var err error
		if request.Until, err = schedule.ParseTime(values.Until, viewerZone(c)); err != nil {
			values.Problems = problem.New("until", "%v", err)
		}
	}
	return values, request
}

func (s *Server) askPauseAll(c echo.Context) error {
	return s.render(c, http.StatusOK, templates.PauseAllDialog())
}

func (s *Server) pauseAll(c echo.Context) error {
	values, request := readPause(c)
	err := values.Problems.Err()
	if err == nil {
		err = s.app.Control.PauseAll(c.Request().Context(), actor(c), request)
	}
	if problems, ok := problemsIn(err); ok {
		values.Problems = problems
		return s.render(c, http.StatusUnprocessableEntity, templates.PauseAllFields(values))
	}
	if err != nil {
		return err
	}
	return refresh(c)
}

func (s *Server) resumeAll(c echo.Context) error {
	if err := s.app.Control.ResumeAll(c.Request().Context(), actor(c)); err != nil {
		return err
	}
	toast(c, "Resumed")
	return refresh(c)
}
