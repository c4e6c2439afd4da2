package settings

import (
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/settings"
	"belfry/internal/notify"
	"belfry/templates"
	"belfry/web/site"
)

const channelsPath = "/settings/channels"

func (s *pages) channelRoutes() {
	s.Get(channelsPath, access.ManageAlerts, s.showChannels)
	s.Get(channelsPath+"/form", access.ManageAlerts, s.askChannel)
	s.Post(channelsPath, access.ManageAlerts, s.saveChannel)
	s.Post(channelsPath+"/form", access.ManageAlerts, s.changeChannelKind)
	s.Post(channelsPath+"/form/test", access.ManageAlerts, s.testChannelForm)
	s.Post(channelsPath+"/test", access.ManageAlerts, s.testChannel)
	s.Post(channelsPath+"/delete", access.ManageAlerts, s.deleteChannel)
}

func (s *pages) showChannels(c echo.Context) error {
	channels, err := s.App.Settings.Channels(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	inUse, err := s.App.Settings.ChannelsInUse(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.ChannelsPage(channels, inUse))
}

func (s *pages) storedChannel(c echo.Context, name string) (settings.Channel, error) {
	channels, err := s.App.Settings.Channels(c.Request().Context(), site.Actor(c))
	if err != nil {
		return settings.Channel{}, err
	}
	i := slices.IndexFunc(channels, func(channel settings.Channel) bool { return channel.Name == name })
	if i < 0 {
		return settings.Channel{}, echo.NewHTTPError(http.StatusNotFound, "That channel has been deleted.")
	}
	return channels[i], nil
}

func (s *pages) askChannel(c echo.Context) error {
	var form templates.ChannelForm
	form.Settings.Kind = notify.SMTP
	if name := c.QueryParam("name"); name != "" {
		stored, err := s.storedChannel(c, name)
		if err != nil {
			return err
		}
		form = templates.ChannelForm{ChannelRequest: settings.ChannelRequest{Name: name, Settings: stored.Settings, Existing: true}, Stored: stored}
	}
	return s.Render(c, http.StatusOK, templates.ChannelDialog(form))
}

func (s *pages) postedChannel(c echo.Context) (form templates.ChannelForm, err error) {
	form.ChannelRequest = settings.ChannelRequest{
		Name: site.Field(c, "name"), Existing: site.Field(c, "existing") != "",
		Settings: notify.Channel{
			Kind: site.Field(c, "kind"), URL: site.Field(c, "url"), Token: site.Field(c, "token"),
			Host: site.Field(c, "host"), Port: site.Field(c, "port"), Security: site.Field(c, "security"),
			Username: site.Field(c, "username"), Password: c.FormValue("password"), From: site.Field(c, "from"), To: site.Field(c, "to"),
			AllowedTo: site.Field(c, "allowed_to"), TokenURL: site.Field(c, "token_url"), ClientID: site.Field(c, "client_id"),
			ClientSecret: site.Field(c, "client_secret"), Scope: site.Field(c, "scope"),
		},
		Remove: notify.Removal{Token: site.Field(c, "remove_token") != "", Password: site.Field(c, "remove_password") != ""},
	}
	if form.Existing {
		form.Stored, err = s.storedChannel(c, form.Name)
	}
	return form, err
}

func (s *pages) changeChannelKind(c echo.Context) error {
	form, err := s.postedChannel(c)
	if err != nil {
		return err
	}
	// The other kinds' forms do not carry a mail channel's settings, so coming back to it restores them.
	if form.Settings.Kind == notify.SMTP && form.Stored.Settings.Kind == notify.SMTP {
		form.Settings = form.Stored.Settings
	}
	return s.Render(c, http.StatusOK, templates.ChannelFields(form))
}

func (s *pages) saveChannel(c echo.Context) error {
	form, err := s.postedChannel(c)
	if err != nil {
		return err
	}
	err = s.App.Settings.SaveChannel(c.Request().Context(), site.Actor(c), form.ChannelRequest)
	if problems, ok := site.ProblemsIn(err); ok {
		form.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.ChannelFields(form))
	}
	if err != nil {
		return err
	}
	site.Toast(c, "Saved %s", form.Name)
	return site.Redirect(c, channelsPath)
}

// tryChannel returns what a channel said as a result to show, and any other failure as an error.
func (s *pages) tryChannel(c echo.Context, request settings.ChannelRequest) (*templates.ChannelTest, error) {
	err := s.App.Settings.TestChannel(c.Request().Context(), site.Actor(c), request)
	if rejection, ok := errors.AsType[*notify.Rejection](err); ok {
		return &templates.ChannelTest{Name: request.Name, Failure: rejection.Reason}, nil
	}
	if err != nil {
		return nil, err
	}
	return &templates.ChannelTest{Name: request.Name}, nil
}

func (s *pages) testChannelForm(c echo.Context) error {
	form, err := s.postedChannel(c)
	if err != nil {
		return err
	}
	form.Test, err = s.tryChannel(c, form.ChannelRequest)
	if problems, ok := site.ProblemsIn(err); ok {
		form.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.ChannelFields(form))
	}
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.ChannelFields(form))
}

func (s *pages) testChannel(c echo.Context) error {
	test, err := s.tryChannel(c, settings.ChannelRequest{Name: site.Field(c, "name")})
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.ChannelTestResult(test))
}

func (s *pages) deleteChannel(c echo.Context) error {
	if err := s.App.Settings.DeleteChannel(c.Request().Context(), site.Actor(c), site.Field(c, "name")); err != nil {
		return err
	}
	site.Toast(c, "Deleted %s", site.Field(c, "name"))
	return site.Redirect(c, channelsPath)
}
