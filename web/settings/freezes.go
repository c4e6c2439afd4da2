package settings

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/control"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) freezeRoutes() {
	s.Get(templates.FreezesPath, access.Read, s.showFreezes)
	s.Get(templates.FreezesPath+"/form", access.PauseAll, s.askFreeze)
	s.Post(templates.FreezesPath, access.PauseAll, s.saveFreeze)
	s.Post(templates.FreezesPath+"/:name/delete", access.PauseAll, s.deleteFreeze)
}

func (s *pages) showFreezes(c echo.Context) error {
	freezes, err := s.App.Control.Freezes(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.FreezesPage(freezes))
}

func (s *pages) askFreeze(c echo.Context) error {
	form := templates.FreezeForm{Timezone: site.ViewerZone(c).String(), Stops: "all"}
	if name := c.QueryParam("name"); name != "" {
		freeze, err := s.App.Control.Freeze(c.Request().Context(), site.Actor(c), name)
		if err != nil {
			return err
		}
		form = formOfFreeze(freeze)
	}
	return s.Render(c, http.StatusOK, templates.FreezeDialog(form))
}

func formOfFreeze(f control.Freeze) templates.FreezeForm {
	form := templates.FreezeForm{Existing: true, Name: f.Name, Timezone: f.Zone.String(), Stops: "all", Tags: strings.Join(f.Tags, ", "), Note: f.Note}
	if len(f.Tags) > 0 {
		form.Stops = "tags"
	}
	form.From = dayAndTime(f.From, f.From, f.Zone)
	form.Until = dayAndTime(f.Until, f.Until-1, f.Zone)
	return form
}

// dayAndTime gives an edge at midnight as a whole day alone: the one that has the instant within.
func dayAndTime(edge, within ledger.Millis, loc *time.Location) templates.DayAndTime {
	if schedule.DayOf(edge.Time(), loc).From.Equal(edge.Time()) {
		return templates.DayAndTime{Day: within.Time().In(loc).Format(time.DateOnly)}
	}
	day, clock, _ := strings.Cut(schedule.FormatTime(edge.Time().Truncate(time.Second), loc), "T")
	return templates.DayAndTime{Day: day, Time: clock}
}

func postedDayAndTime(c echo.Context, name string) templates.DayAndTime {
	return templates.DayAndTime{Day: site.Field(c, name), Time: site.Field(c, name+"_time")}
}

func (s *pages) saveFreeze(c echo.Context) error {
	form := templates.FreezeForm{
		Existing: site.Field(c, "existing") != "", Name: site.Field(c, "name"), Note: site.Field(c, "note"),
		From: postedDayAndTime(c, "from"), Until: postedDayAndTime(c, "until"), Timezone: site.Field(c, "timezone"),
		Stops: site.Field(c, "stops"), Tags: site.Field(c, "tags"),
	}
	err := s.putFreeze(c, form)
	if problems, invalid := site.ProblemsIn(err); invalid {
		form.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.FreezeFields(form))
	}
	if err != nil {
		return err
	}
	site.Toast(c, "Saved the freeze %s", form.Name)
	return site.Redirect(c, templates.FreezesPath)
}

func (s *pages) putFreeze(c echo.Context, form templates.FreezeForm) error {
	request := control.FreezeRequest{
		Name: form.Name, From: form.From.String(), Until: form.Until.String(), Timezone: form.Timezone, Note: form.Note, OnlyNew: !form.Existing,
	}
	if form.Stops != "all" {
		request.Tags = slices.DeleteFunc(strings.Split(form.Tags, ","), func(tag string) bool { return strings.TrimSpace(tag) == "" })
		if len(request.Tags) == 0 {
			return problem.New("tags", "name a tag, or choose All flows")
		}
	}
	_, err := s.App.Control.SaveFreeze(c.Request().Context(), site.Actor(c), request)
	return err
}

func (s *pages) deleteFreeze(c echo.Context) error {
	if err := s.App.Control.DeleteFreeze(c.Request().Context(), site.Actor(c), c.Param("name")); err != nil {
		return err
	}
	site.Toast(c, "Deleted the freeze %s", c.Param("name"))
	return site.Redirect(c, templates.FreezesPath)
}
