package web

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/internal/runner"
	"belfry/templates"
)

func (s *Server) runRoutes() {
	s.get("/runs/:id", access.Read, s.withRun(s.showRun))
	s.get("/runs/:id/steps/:seq", access.Read, s.withRun(s.showRecord))
	s.post("/runs/:id/cancel", access.RunFlow, s.withRun(s.cancelRun))
	s.post("/runs/:id/rerun", access.RunFlow, s.withRun(s.rerun))
	s.post("/runs/:id/resume", access.RunFlow, s.withRun(s.resumeRun))
}

func (s *Server) withRun(handle func(echo.Context, history.Run) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := pathNumber(c, "id")
		if err != nil {
			return err
		}
		run, err := s.app.History.Run(c.Request().Context(), actor(c), id)
		if err != nil {
			return err
		}
		return handle(c, run)
	}
}

func (s *Server) showRun(c echo.Context, run history.Run) error {
	view := templates.RunView{Run: run, Received: runner.Values(run.Document, run.Fire(), nil)}
	first, err := strconv.Atoi(field(c, "from"))
	if err != nil && run.Finished() {
		// A run stops at its last steps.
		first = len(run.Records)
	}
	view.FirstRecord = max(min(first, len(run.Records)-templates.RecordsPerPage), 0)
	if isHTMX(c) {
		return s.render(c, http.StatusOK, templates.RunBody(view))
	}
	return s.render(c, http.StatusOK, templates.RunPage(view))
}

// showRecord gives one attempt to the page, or whole as a download.
func (s *Server) showRecord(c echo.Context, run history.Run) error {
	i := slices.IndexFunc(run.Records, func(record runner.Record) bool { return strconv.Itoa(record.Seq) == c.Param("seq") })
	if i < 0 {
		return errNoSuchAddress
	}
	record := run.Records[i]
	if isHTMX(c) {
		return s.render(c, http.StatusOK, templates.RecordDetails(templates.RunView{Run: run}, record))
	}
	c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="run-%d-step-%d.json"`, run.ID, record.Seq))
	return c.JSON(http.StatusOK, map[string]any{
		"step": record.Step, "input": record.Input, "output": record.Output, "error": record.Error, "log": record.Log,
	})
}

func (s *Server) cancelRun(c echo.Context, run history.Run) error {
	run, err := s.app.Control.CancelRun(c.Request().Context(), actor(c), run.ID)
	// Loading the page afresh would fold what its reader has opened.
	if err == nil && isHTMX(c) {
		return s.withRun(s.showRun)(c)
	}
	return toRun(c, run, err)
}

func (s *Server) resumeRun(c echo.Context, run history.Run) error {
	run, err := s.app.Control.ResumeRun(c.Request().Context(), actor(c), run.ID)
	return toRun(c, run, err)
}

func (s *Server) rerun(c echo.Context, run history.Run) error {
	run, err := s.app.Control.Rerun(c.Request().Context(), actor(c), run.ID)
	return toRun(c, run, err)
}

func toRun(c echo.Context, run history.Run, err error) error {
	if err != nil {
		return err
	}
	return redirect(c, templates.RunURL(run.ID))
}
