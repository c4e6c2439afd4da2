package web

import (
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/settings"
	"belfry/internal/notify"
	"belfry/templates"
)

const channelsPath = "/settings/channels"

func (s *Server) channelRoutes() {
	s.get(channelsPath, access.ManageAlerts, s.showChannels)
	s.get(channelsPath+"/form", access.ManageAlerts, s.askChannel)
	s.post(channelsPath, access.ManageAlerts, s.saveChannel)
	s.post(channelsPath+"/form", access.ManageAlerts, s.changeChannelKind)
	s.post(channelsPath+"/form/test", access.ManageAlerts, s.testChannelForm)
	s.post(channelsPath+"/test", access.ManageAlerts, s.testChannel)
	s.post(channelsPath+"/delete", access.ManageAlerts, s.deleteChannel)
}

func (s *Server) showChannels(c echo.Context) error {
	channels, err := s.app.Settings.Channels(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	inUse, err := s.app.Settings.ChannelsInUse(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.ChannelsPage(channels, inUse))
}

func (s *Server) storedChannel(c echo.Context, name string) (settings.Channel, error) {
	channels, err := s.app.Settings.Channels(c.Request().Context(), actor(c))
	if err != nil {
		return settings.Channel{}, err
	}
	i := slices.IndexFunc(channels, func(channel settings.Channel) bool { return channel.Name == name })
	if i < 0 {
		return settings.Channel{}, echo.NewHTTPError(http.StatusNotFound, "That channel has been deleted.")
	}
	return channels[i], nil
}

func (s *Server) askChannel(c echo.Context) error {
	var form templates.ChannelForm
	form.Settings.Kind = notify.SMTP
	if name := c.QueryParam("name"); name != "" {
		stored, err := s.storedChannel(c, name)
		if err != nil {
			return err
		}
		form = templates.ChannelForm{ChannelRequest: settings.ChannelRequest{Name: name, Settings: stored.Settings, Existing: true}, Stored: stored}
	}
	return s.render(c, http.StatusOK, templates.ChannelDialog(form))
}

func (s *Server) postedChannel(c echo.Context) (form templates.ChannelForm, err error) {
	form.ChannelRequest = settings.ChannelRequest{
		Name: field(c, "name"), Existing: field(c, "existing") != "",
		Settings: notify.Channel{
			Kind: field(c, "kind"), URL: field(c, "url"), Token: field(c, "token"),
			Host: field(c, "host"), Port: field(c, "port"), Security: field(c, "security"),
			Username: field(c, "username"), Password: c.FormValue("password"), From: field(c, "from"), To: field(c, "to"),
		},
		Remove: notify.Removal{Token: field(c, "remove_token") != "", Password: field(c, "remove_password") != ""},
	}
	if form.Existing {
		form.Stored, err = s.storedChannel(c, form.Name)
	}
	return form, err
}

func (s *Server) changeChannelKind(c echo.Context) error {
	form, err := s.postedChannel(c)
	if err != nil {
		return err
	}
	// The other kinds' forms do not carry a mail channel's settings, so coming back to it restores them.
	if form.Settings.Kind == notify.SMTP && form.Stored.Settings.Kind == notify.SMTP {
		form.Settings = form.Stored.Settings
	}
	return s.render(c, http.StatusOK, templates.ChannelFields(form))
}

func (s *Server) saveChannel(c echo.Context) error {
	form, err := s.postedChannel(c)
	if err != nil {
		return err
	}
	err = s.app.Settings.SaveChannel(c.Request().Context(), actor(c), form.ChannelRequest)
	if problems, ok := problemsIn(err); ok {
		form.Problems = problems
		return s.render(c, http.StatusUnprocessableEntity, templates.ChannelFields(form))
	}
	if err != nil {
		return err
	}
	toast(c, "Saved %s", form.Name)
	return redirect(c, channelsPath)
}

// tryChannel returns what a channel said as a result to show, and any other failure as an error.
func (s *Server) tryChannel(c echo.Context, request settings.ChannelRequest) (*templates.ChannelTest, error) {
	err := s.app.Settings.TestChannel(c.Request().Context(), actor(c), request)
	if rejection, ok := errors.AsType[*notify.Rejection](err); ok {
		return &templates.ChannelTest{Name: request.Name, Failure: rejection.Reason}, nil
	}
	if err != nil {
		return nil, err
	}
	return &templates.ChannelTest{Name: request.Name}, nil
}

func (s *Server) testChannelForm(c echo.Context) error {
	form, err := s.postedChannel(c)
	if err != nil {
		return err
	}
	form.Test, err = s.tryChannel(c, form.ChannelRequest)
	if problems, ok := problemsIn(err); ok {
		form.Problems = problems
		return s.render(c, http.StatusUnprocessableEntity, templates.ChannelFields(form))
	}
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.ChannelFields(form))
}

func (s *Server) testChannel(c echo.Context) error {
	test, err := s.tryChannel(c, settings.ChannelRequest{Name: field(c, "name")})
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.ChannelTestResult(test))
}

func (s *Server) deleteChannel(c echo.Context) error {
	if err := s.app.Settings.DeleteChannel(c.Request().Context(), actor(c), field(c, "name")); err != nil {
		return err
	}
	toast(c, "Deleted %s", field(c, "name"))
	return redirect(c, channelsPath)
}
