package web

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/alert"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/templates"
)

const (
	alertsPath     = "/settings/alerts"
	incidentsShown = 50
)

func (s *Server) alertRoutes() {
	s.get(alertsPath, auth.Admin, s.showAlerts)
	s.post(alertsPath, auth.Admin, s.setDefaultAlerts)
	s.post(alertsPath+"/heartbeat", auth.Admin, s.setHeartbeat)
	s.post(alertsPath+"/heartbeat/off", auth.Admin, s.stopHeartbeat)
}

func (s *Server) showAlerts(c echo.Context) error {
	ctx, who := c.Request().Context(), actor(c)
	defaults, defaultsErr := s.app.DefaultAlerts(ctx, who)
	channels, channelsErr := s.app.Channels(ctx, who)
	host, hostErr := s.app.HeartbeatHost(ctx, who)
	incidents, err := s.app.Incidents(ctx, who, incidentsShown+1)
	if err = errors.Join(err, defaultsErr, channelsErr, hostErr); err != nil {
		return err
	}
	view := templates.AlertSettings{
		Defaults:  templates.DefaultAlertsForm{Channel: defaults.Channel, Channels: channels, Rows: templates.DefaultAlertRows()},
		Heartbeat: templates.HeartbeatForm{Host: host},
		Incidents: incidents[:min(len(incidents), incidentsShown)], MoreIncidents: len(incidents) > incidentsShown,
	}
	for _, one := range defaults.Alerts {
		for i := range view.Defaults.Rows {
			if row := &view.Defaults.Rows[i]; row.When == one.When {
				row.On, row.After = true, one.After
			}
		}
	}
	return s.render(c, http.StatusOK, templates.AlertsPage(view))
}

func (s *Server) setDefaultAlerts(c echo.Context) error {
	ctx, who := c.Request().Context(), actor(c)
	form := templates.DefaultAlertsForm{Channel: field(c, "channel"), Rows: templates.DefaultAlertRows()}
	defaults := alert.Defaults{Channel: form.Channel}
	var chosen []*templates.DefaultAlertRow
	for i := range form.Rows {
		row := &form.Rows[i]
		if row.On, row.After = field(c, row.When) != "", field(c, row.When+"_after"); row.On {
			chosen, defaults.Alerts = append(chosen, row), append(defaults.Alerts, flow.Alert{When: row.When, After: row.After})
		}
	}
	err := s.app.SetDefaultAlerts(ctx, who, defaults)
	if problems, ok := problemsIn(err); ok {
		for i, row := range chosen {
			row.Error = problems.At(fmt.Sprintf("alerts[%d]", i))
		}
		if form.Channels, err = s.app.Channels(ctx, who); err != nil {
			return err
		}
		form.ChannelError = problems.At("channel")
		return s.render(c, http.StatusUnprocessableEntity, templates.DefaultAlertsFields(form))
	}
	if err != nil {
		return err
	}
	toast(c, "Default alerts saved")
	return redirect(c, alertsPath)
}

func (s *Server) setHeartbeat(c echo.Context) error {
	ctx, who := c.Request().Context(), actor(c)
	form := templates.HeartbeatForm{URL: field(c, "url"), Error: "give the address that your monitor made for Belfry"}
	if form.URL != "" {
		err := s.app.SetHeartbeat(ctx, who, form.URL)
		if err == nil {
			toast(c, "The monitor answered, and will be called every minute")
			return redirect(c, alertsPath)
		}
		problems, ok := problemsIn(err)
		if !ok {
			return err
		}
		form.Error = problems.At("url")
	}
	var err error
	if form.Host, err = s.app.HeartbeatHost(ctx, who); err != nil {
		return err
	}
	return s.render(c, http.StatusUnprocessableEntity, templates.HeartbeatFields(form))
}

func (s *Server) stopHeartbeat(c echo.Context) error {
	if err := s.app.SetHeartbeat(c.Request().Context(), actor(c), ""); err != nil {
		return err
	}
	toast(c, "Heartbeat turned off")
	return redirect(c, alertsPath)
}
