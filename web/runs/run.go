package runs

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
	"belfry/web/site"
)

func (s *pages) runRoutes() {
	s.Get("/runs/:id", access.Read, s.withRun(s.showRun))
	s.Get("/runs/:id/steps/:seq", access.Read, s.withRun(s.showRecord))
	s.Post("/runs/:id/cancel", access.OperateFlow, s.withRun(s.cancelRun))
	s.Post("/runs/:id/rerun", access.OperateFlow, s.withRun(s.rerun))
	s.Post("/runs/:id/resume", access.OperateFlow, s.withRun(s.resumeRun))
}

func (s *pages) withRun(handle func(echo.Context, history.Run) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := site.PathNumber(c, "id")
		if err != nil {
			return err
		}
		run, err := s.App.History.Run(c.Request().Context(), site.Actor(c), id)
		if err != nil {
			return err
		}
		return handle(c, run)
	}
}

func (s *pages) showRun(c echo.Context, run history.Run) error {
	view := templates.RunView{Run: run, Received: runner.Values(run.Document, run.Fire(), nil)}
	first, err := strconv.Atoi(site.Field(c, "from"))
	if err != nil && run.Finished() {
		// A run stops at its last steps.
		first = len(run.Records)
	}
	view.FirstRecord = max(min(first, len(run.Records)-templates.RecordsPerPage), 0)
	if site.IsHTMX(c) {
		return s.Render(c, http.StatusOK, templates.RunBody(view))
	}
	return s.Render(c, http.StatusOK, templates.RunPage(view))
}

// showRecord gives one attempt to the page, or whole as a download.
func (s *pages) showRecord(c echo.Context, run history.Run) error {
	i := slices.IndexFunc(run.Records, func(record runner.Record) bool { return strconv.Itoa(record.Seq) == c.Param("seq") })
	if i < 0 {
		return site.ErrNoSuchAddress
	}
	record := run.Records[i]
	if site.IsHTMX(c) {
		return s.Render(c, http.StatusOK, templates.RecordDetails(templates.RunView{Run: run}, record))
	}
	c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="run-%d-step-%d.json"`, run.ID, record.Seq))
	return c.JSON(http.StatusOK, map[string]any{
		"step": record.Step, "input": record.Input, "output": record.Output, "error": record.Error, "log": record.Log,
	})
}

func (s *pages) cancelRun(c echo.Context, run history.Run) error {
	run, err := s.App.Control.CancelRun(c.Request().Context(), site.Actor(c), run.ID)
	// Loading the page afresh would fold what its reader has opened.
	if err == nil && site.IsHTMX(c) {
		return s.withRun(s.showRun)(c)
	}
	return toRun(c, run, err)
}

func (s *pages) resumeRun(c echo.Context, run history.Run) error {
	run, err := s.App.Control.ResumeRun(overriding(c), site.Actor(c), run.ID)
	return s.toRunOrAsk(c, run, err)
}

func (s *pages) rerun(c echo.Context, run history.Run) error {
	run, err := s.App.Control.Rerun(overriding(c), site.Actor(c), run.ID)
	return s.toRunOrAsk(c, run, err)
}

func toRun(c echo.Context, run history.Run, err error) error {
	if err != nil {
		return err
	}
	return site.Redirect(c, templates.RunURL(run.ID))
}
