package settings

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/alert"
	"belfry/internal/app/access"
	"belfry/internal/flow"
	"belfry/templates"
	"belfry/web/site"
)

const (
	alertsPath     = "/settings/alerts"
	incidentsShown = 50
)

func (s *pages) alertRoutes() {
	s.Get(alertsPath, access.ManageAlerts, s.showAlerts)
	s.Post(alertsPath, access.ManageAlerts, s.setDefaultAlerts)
	s.Post(alertsPath+"/heartbeat", access.ManageAlerts, s.setHeartbeat)
	s.Post(alertsPath+"/heartbeat/off", access.ManageAlerts, s.stopHeartbeat)
}

func (s *pages) showAlerts(c echo.Context) error {
	ctx := c.Request().Context()
	who := site.Actor(c)
	defaults, defaultsErr := s.App.Settings.DefaultAlerts(ctx, who)
	channels, channelsErr := s.App.Settings.Channels(ctx, who)
	heartbeat, heartbeatErr := s.heartbeatForm(c)
	withoutChannel, withoutErr := s.App.Settings.AlertsWithoutChannel(ctx, who)
	incidents, err := s.App.Settings.Incidents(ctx, who, incidentsShown+1)
	if err = errors.Join(err, defaultsErr, channelsErr, heartbeatErr, withoutErr); err != nil {
		return err
	}
	view := templates.AlertSettings{
		Defaults:  templates.DefaultAlertsForm{Channel: defaults.Channel, Channels: channels, Rows: templates.DefaultAlertRows()},
		Heartbeat: heartbeat, WithoutChannel: withoutChannel,
		Incidents: incidents[:min(len(incidents), incidentsShown)], MoreIncidents: len(incidents) > incidentsShown,
	}
	for _, one := range defaults.Alerts {
		rows := view.Defaults.Rows
		i := slices.IndexFunc(rows, func(row templates.DefaultAlertRow) bool { return row.When == one.When && !row.On })
		if i < 0 || one.Channel != "" {
			view.Defaults.Extras = append(view.Defaults.Extras, one)
			continue
		}
		rows[i].On = true
		rows[i].After = one.After
	}
	return s.Render(c, http.StatusOK, templates.AlertsPage(view))
}

func (s *pages) setDefaultAlerts(c echo.Context) error {
	ctx := c.Request().Context()
	who := site.Actor(c)
	form := templates.DefaultAlertsForm{Channel: site.Field(c, "channel"), Rows: templates.DefaultAlertRows()}
	defaults := alert.Defaults{Channel: form.Channel}
	stored, err := s.App.Settings.DefaultAlerts(ctx, who)
	if err != nil {
		return err
	}
	for _, one := range stored.Alerts {
		if slices.Contains(c.Request().Form["extra"], templates.ExtraAlertKey(one)) && !slices.Contains(form.Extras, one) {
			form.Extras = append(form.Extras, one)
		}
	}
	var chosen []*templates.DefaultAlertRow
	for i := range form.Rows {
		row := &form.Rows[i]
		row.On = site.Field(c, row.When) != ""
		row.After = site.Field(c, row.When+"_after")
		if row.On {
			chosen = append(chosen, row)
			defaults.Alerts = append(defaults.Alerts, flow.Alert{When: row.When, After: row.After})
		}
	}
	defaults.Alerts = append(defaults.Alerts, form.Extras...)
	err = s.App.Settings.SetDefaultAlerts(ctx, who, defaults)
	if problems, ok := site.ProblemsIn(err); ok {
		for i, row := range chosen {
			row.Error = problems.At(fmt.Sprintf("alerts[%d]", i))
		}
		if form.Channels, err = s.App.Settings.Channels(ctx, who); err != nil {
			return err
		}
		form.ChannelError = problems.At("channel")
		return s.Render(c, http.StatusUnprocessableEntity, templates.DefaultAlertsFields(form))
	}
	if err != nil {
		return err
	}
	site.Toast(c, "Default alerts saved")
	return site.Redirect(c, alertsPath)
}

func (s *pages) heartbeatForm(c echo.Context) (templates.HeartbeatForm, error) {
	host, hostErr := s.App.Settings.HeartbeatHost(c.Request().Context(), site.Actor(c))
	failures, err := s.App.Settings.HeartbeatFailures(c.Request().Context(), site.Actor(c))
	return templates.HeartbeatForm{Host: host, Failures: failures}, errors.Join(hostErr, err)
}

func (s *pages) setHeartbeat(c echo.Context) error {
	ctx := c.Request().Context()
	who := site.Actor(c)
	form, err := s.heartbeatForm(c)
	if err != nil {
		return err
	}
	form.URL = site.Field(c, "url")
	form.Error = "give the address that your monitor made for Belfry"
	if form.URL != "" {
		err := s.App.Settings.SetHeartbeat(ctx, who, form.URL)
		if err == nil {
			site.Toast(c, "The monitor answered, and will be called every minute")
			return site.Redirect(c, alertsPath)
		}
		problems, ok := site.ProblemsIn(err)
		if !ok {
			return err
		}
		form.Error = problems.At("url")
	}
	return s.Render(c, http.StatusUnprocessableEntity, templates.HeartbeatFields(form))
}

func (s *pages) stopHeartbeat(c echo.Context) error {
	if err := s.App.Settings.SetHeartbeat(c.Request().Context(), site.Actor(c), ""); err != nil {
		return err
	}
	site.Toast(c, "Heartbeat turned off")
	return site.Redirect(c, alertsPath)
}
