package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/templates"
)

func (s *Server) backfillRoutes() {
	s.get("/flows/:slug/backfill", access.RunFlow, s.backfill)
	s.post("/flows/:slug/backfill", access.RunFlow, s.backfill)
	s.get("/flows/:slug/backfill/:id", access.Read, s.showBackfill)
	s.post("/flows/:slug/backfill/:id/cancel", access.RunFlow, s.cancelBackfill)
}

// backfill counts a range on GET, and starts it on POST.
func (s *Server) backfill(c echo.Context) error {
	ctx := c.Request().Context()
	f, err := s.app.Flows.Flow(ctx, actor(c), c.Param("slug"))
	if err != nil {
		return err
	}
	form := templates.BackfillForm{Flow: f, Trigger: field(c, "trigger"), From: field(c, "from"), To: field(c, "to")}
	for _, kind := range c.Request().Form["include"] {
		form.Include = append(form.Include, control.GapKind(kind))
	}
	if f.Live == nil || len(f.Live.Triggers) == 0 {
		return s.renderFlowTab(c, "runs", templates.BackfillPage(form))
	}
	if len(c.Request().Form) == 0 {
		form.From = s.now().In(viewerZone(c)).AddDate(0, 0, -1).Format(time.DateOnly)
	}
	request, err := s.backfillRequest(c, form)
	var result control.BackfillResult
	if err == nil {
		result, err = s.app.Control.Backfill(ctx, actor(c), f.Slug, request)
	}
	status, err := listStatus(err, &form.Problems)
	form.Times = result.Times
	form.Optional = result.Optional
	switch {
	case err != nil:
		return err
	case result.ID != 0:
		return redirect(c, templates.BackfillURL(f.Slug, result.ID))
	case isHTMX(c):
		return s.render(c, status, templates.BackfillRange(form))
	}
	return s.renderFlowTab(c, "runs", templates.BackfillPage(form))
}

func (s *Server) backfillRequest(c echo.Context, form templates.BackfillForm) (control.BackfillRequest, error) {
	request := control.BackfillRequest{Trigger: form.Trigger, Include: form.Include, To: s.now(), DryRun: c.Request().Method != http.MethodPost}
	var problems problem.List
	var err error
	if request.From, err = schedule.ParseTime(form.From, viewerZone(c)); err != nil {
		problems.Add("from", "%v", err)
	}
	if form.To == "" || strings.EqualFold(form.To, "now") {
		return request, problems.Err()
	}
	if request.To, err = history.ParseRangeEnd(form.To, viewerZone(c)); err != nil {
		problems.Add("to", "%v", err)
	}
	return request, problems.Err()
}

func (s *Server) findBackfill(c echo.Context) (authoring.Flow, *history.BackfillProgress, error) {
	id, err := pathNumber(c, "id")
	if err != nil {
		return authoring.Flow{}, nil, err
	}
	f, err := s.app.Flows.Flow(c.Request().Context(), actor(c), c.Param("slug"))
	if err != nil {
		return f, nil, err
	}
	progress, err := s.app.History.BackfillProgress(c.Request().Context(), actor(c), f, id)
	return f, progress, err
}

func (s *Server) showBackfill(c echo.Context) error {
	f, progress, err := s.findBackfill(c)
	if err != nil {
		return err
	}
	pause, err := s.app.GlobalPause(c.Request().Context())
	if err != nil {
		return err
	}
	held := pause.Until != 0 || f.Pause.Until != 0 || f.Triggers[progress.First.TriggerName].Pause.Until != 0
	card := templates.BackfillProgress(f.Slug, progress, held)
	if isHTMX(c) {
		return s.render(c, http.StatusOK, card)
	}
	return s.renderFlowTab(c, "runs", card)
}

func (s *Server) cancelBackfill(c echo.Context) error {
	f, progress, err := s.findBackfill(c)
	if err != nil {
		return err
	}
	if err := s.app.Control.CancelBackfill(c.Request().Context(), actor(c), progress.First.ID); err != nil {
		return err
	}
	return redirect(c, templates.BackfillURL(f.Slug, progress.First.ID))
}
