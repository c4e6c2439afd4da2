package runs

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/flow"
	"belfry/internal/flow/flowform"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/templates"
	"belfry/web/editor"
	"belfry/web/site"
)

func (s *pages) backfillRoutes() {
	s.Get("/flows/:slug/backfill", access.RunFlow, s.backfill)
	s.Post("/flows/:slug/backfill", access.RunFlow, s.backfill)
	s.Get("/flows/:slug/backfill/:id", access.Read, s.showBackfill)
	s.Post("/flows/:slug/backfill/:id/cancel", access.RunFlow, s.cancelBackfill)
}

// backfill counts a range on GET, and starts it on POST.
func (s *pages) backfill(c echo.Context) error {
	ctx := c.Request().Context()
	f, err := s.App.Flows.Flow(ctx, site.Actor(c), c.Param("slug"))
	if err != nil {
		return err
	}
	form := templates.BackfillForm{Flow: f, Trigger: site.Field(c, "trigger"), From: site.Field(c, "from"), To: site.Field(c, "to")}
	for _, kind := range c.Request().Form["include"] {
		form.Include = append(form.Include, control.GapKind(kind))
	}
	if f.Live == nil || len(flow.FiringSchedulesIn(f.Live.Triggers)) == 0 {
		return editor.RenderFlowTab(s.Site, c, "runs", templates.BackfillPage(form))
	}
	if len(c.Request().Form) == 0 {
		form.From = s.Now().In(site.ViewerZone(c)).AddDate(0, 0, -1).Format(time.DateOnly)
	}
	request, err := s.backfillRequest(c, form)
	var result control.BackfillResult
	if err == nil {
		result, err = s.App.Control.Backfill(ctx, site.Actor(c), f.Slug, request)
	}
	status, err := site.ListStatus(err, &form.Problems)
	form.Inputs = backfillInputs(c, form)
	form.Times = result.Times
	form.Optional = result.Optional
	switch {
	case err != nil:
		return err
	case result.ID != 0:
		return site.Redirect(c, templates.BackfillURL(f.Slug, result.ID))
	case site.IsHTMX(c):
		return s.Render(c, status, templates.BackfillRange(form))
	}
	return editor.RenderFlowTab(s.Site, c, "runs", templates.BackfillPage(form))
}

func (s *pages) backfillRequest(c echo.Context, form templates.BackfillForm) (control.BackfillRequest, error) {
	request := control.BackfillRequest{Trigger: form.Trigger, Include: form.Include, To: s.Now(), DryRun: c.Request().Method != http.MethodPost}
	var problems problem.List
	request.Inputs, problems = flowform.ReadOverrides(c.Request().Form, form.Flow.Live.Inputs)
	var err error
	if request.From, err = schedule.ParseTime(form.From, site.ViewerZone(c)); err != nil {
		problems.Add("from", "%v", err)
	}
	if form.To == "" || strings.EqualFold(form.To, "now") {
		return request, problems.Err()
	}
	if request.To, err = history.ParseRangeEnd(form.To, site.ViewerZone(c)); err != nil {
		problems.Add("to", "%v", err)
	}
	return request, problems.Err()
}

func backfillInputs(c echo.Context, form templates.BackfillForm) templates.InputsForm {
	live := form.Flow.Live
	trigger := cmp.Or(form.Trigger, flow.FiringSchedulesIn(live.Triggers)[0].ID)
	return templates.InputsForm{
		ID: "backfill-inputs", Inputs: live.Inputs, Presets: live.Inputs.Presets(live.InputsOf(trigger)), Values: c.Request().Form, Problems: form.Problems,
	}
}

func (s *pages) findBackfill(c echo.Context) (authoring.Flow, *history.BackfillProgress, error) {
	id, err := site.PathNumber(c, "id")
	if err != nil {
		return authoring.Flow{}, nil, err
	}
	f, err := s.App.Flows.Flow(c.Request().Context(), site.Actor(c), c.Param("slug"))
	if err != nil {
		return f, nil, err
	}
	progress, err := s.App.History.BackfillProgress(c.Request().Context(), site.Actor(c), f, id)
	return f, progress, err
}

func (s *pages) showBackfill(c echo.Context) error {
	f, progress, err := s.findBackfill(c)
	if err != nil {
		return err
	}
	pause, err := s.App.GlobalPause(c.Request().Context())
	if err != nil {
		return err
	}
	_, frozen := f.Freezes.At(s.App.Instant())
	held := frozen || pause.Until != 0 || f.Pause.Until != 0 || f.Triggers[progress.First.TriggerName].Pause.Until != 0
	card := templates.BackfillProgress(f.Slug, progress, held)
	if site.IsHTMX(c) {
		return s.Render(c, http.StatusOK, card)
	}
	return editor.RenderFlowTab(s.Site, c, "runs", card)
}

func (s *pages) cancelBackfill(c echo.Context) error {
	f, progress, err := s.findBackfill(c)
	if err != nil {
		return err
	}
	if err := s.App.Control.CancelBackfill(c.Request().Context(), site.Actor(c), progress.First.ID); err != nil {
		return err
	}
	return site.Redirect(c, templates.BackfillURL(f.Slug, progress.First.ID))
}
