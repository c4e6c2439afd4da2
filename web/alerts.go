package web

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
)

const (
	alertsPath     = "/settings/alerts"
	incidentsShown = 50
)

func (s *Server) alertRoutes() {
	s.get(alertsPath, access.ManageAlerts, s.showAlerts)
	s.post(alertsPath, access.ManageAlerts, s.setDefaultAlerts)
	s.post(alertsPath+"/heartbeat", access.ManageAlerts, s.setHeartbeat)
	s.post(alertsPath+"/heartbeat/off", access.ManageAlerts, s.stopHeartbeat)
}

func (s *Server) showAlerts(c echo.Context) error {
	ctx, who := c.Request().Context(), actor(c)
	defaults, defaultsErr := s.app.Settings.DefaultAlerts(ctx, who)
	channels, channelsErr := s.app.Settings.Channels(ctx, who)
	heartbeat, heartbeatErr := s.heartbeatForm(c)
	withoutChannel, withoutErr := s.app.Settings.AlertsWithoutChannel(ctx, who)
	incidents, err := s.app.Settings.Incidents(ctx, who, incidentsShown+1)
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
	return s.render(c, http.StatusOK, templates.AlertsPage(view))
}

func (s *Server) setDefaultAlerts(c echo.Context) error {
	ctx, who := c.Request().Context(), actor(c)
	form := templates.DefaultAlertsForm{Channel: field(c, "channel"), Rows: templates.DefaultAlertRows()}
	defaults := alert.Defaults{Channel: form.Channel}
	stored, err := s.app.Settings.DefaultAlerts(ctx, who)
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
		if row.On, row.After = field(c, row.When) != "", field(c, row.When+"_after"); row.On {
			chosen, defaults.Alerts = append(chosen, row), append(defaults.Alerts, flow.Alert{When: row.When, After: row.After})
		}
	}
	defaults.Alerts = append(defaults.Alerts, form.Extras...)
	err = s.app.Settings.SetDefaultAlerts(ctx, who, defaults)
	if problems, ok := problemsIn(err); ok {
		for i, row := range chosen {
			row.Error = problems.At(fmt.Sprintf("alerts[%d]", i))
		}
		if form.Channels, err = s.app.Settings.Channels(ctx, who); err != nil {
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

func (s *Server) heartbeatForm(c echo.Context) (templates.HeartbeatForm, error) {
	host, hostErr := s.app.Settings.HeartbeatHost(c.Request().Context(), actor(c))
	failures, err := s.app.Settings.HeartbeatFailures(c.Request().Context(), actor(c))
	return templates.HeartbeatForm{Host: host, Failures: failures}, errors.Join(hostErr, err)
}

func (s *Server) setHeartbeat(c echo.Context) error {
	ctx, who := c.Request().Context(), actor(c)
	form, err := s.heartbeatForm(c)
	if err != nil {
		return err
	}
	form.URL = field(c, "url")
	form.Error = "give the address that your monitor made for Belfry"
	if form.URL != "" {
		err := s.app.Settings.SetHeartbeat(ctx, who, form.URL)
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
	return s.render(c, http.StatusUnprocessableEntity, templates.HeartbeatFields(form))
}

func (s *Server) stopHeartbeat(c echo.Context) error {
	if err := s.app.Settings.SetHeartbeat(c.Request().Context(), actor(c), ""); err != nil {
		return err
	}
	toast(c, "Heartbeat turned off")
	return redirect(c, alertsPath)
}
