package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"belfry/internal/alert"
	"belfry/internal/app/access"
	"belfry/internal/app/settings"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/notify"
)

// A Channel is where messages go. Its settings leave out addresses, tokens and passwords.
type Channel struct {
	Name            string         `json:"name"`
	Settings        notify.Channel `json:"settings" doc:"Without url, token, password and client_secret."`
	Destination     string         `json:"destination"`
	Default         bool           `json:"default" doc:"Alerts go here unless they name another."`
	Waiting         int64          `json:"waiting" doc:"How many alerts it has yet to take."`
	Trouble         string         `json:"trouble,omitempty" doc:"Why it refused the last, or which recipients did."`
	HeldUntil       Time           `json:"held_until" doc:"When the rate limit lets the waiting alerts through, if it holds them."`
	HasToken        bool           `json:"has_token"`
	HasPassword     bool           `json:"has_password"`
	HasClientSecret bool           `json:"has_client_secret"`
}

func channelOf(c settings.Channel) Channel {
	return Channel{
		Name: c.Name, Settings: c.Settings, Destination: c.Destination, Default: c.Default, Waiting: c.Waiting, Trouble: c.Trouble,
		HeldUntil: Time{c.HeldUntil}, HasToken: c.HasToken, HasPassword: c.HasPassword, HasClientSecret: c.HasClientSecret,
	}
}

// A ChannelRequest is a channel's settings, and what a change takes away.
type ChannelRequest struct {
	notify.Channel
	RemoveToken    bool `json:"remove_token,omitempty" doc:"Forgets the stored token."`
	RemovePassword bool `json:"remove_password,omitempty" doc:"Forgets the stored password."`
}

// A ChannelList is every channel.
type ChannelList struct {
	Channels []Channel `json:"channels"`
}

// DefaultAlerts apply to flows without alerts of their own.
type DefaultAlerts struct {
	Channel string       `json:"channel" doc:"Where alerts go unless they name another. Empty is nowhere."`
	Alerts  []flow.Alert `json:"alerts"`
}

// An Incident is trouble that has raised an alert and is not over.
type Incident struct {
	Flow    string `json:"flow"`
	Trouble string `json:"trouble"`
	Reason  string `json:"reason"`
	Since   Time   `json:"since"`
	Run     int64  `json:"run,omitempty"`
}

// An IncidentList is the newest open incidents.
type IncidentList struct {
	Incidents []Incident `json:"incidents"`
}

// A HeartbeatFailure says that a server's calls to the outside monitor fail.
type HeartbeatFailure struct {
	Server string `json:"server"`
	Since  Time   `json:"since"`
	Reason string `json:"reason"`
}

// A Heartbeat is how the calls to the outside monitor stand.
type Heartbeat struct {
	Failures []HeartbeatFailure `json:"failures" doc:"Empty while all calls succeed, or there is no monitor."`
}

func (s *server) channelRoutes() {
	handle(s, op{id: "listChannels", route: "GET /channels", action: access.ManageAlerts, summary: "List channels"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[ChannelList], error) {
			channels, err := s.App.Settings.Channels(ctx, who)
			return ok(ChannelList{each(channels, channelOf)}, err)
		})
	handle(s, op{
		id: "saveChannel", route: "PUT /channels/{name}", action: access.ManageAlerts, summary: "Add or change a channel",
		about: "In a change, a url, token, password or client_secret that is left out stays as it is. " +
			"A change of server is a 422 unless it gives the token or password again, or removes it.",
	}, s.saveChannel)
	handle(s, op{id: "deleteChannel", route: "DELETE /channels/{name}", action: access.ManageAlerts, summary: "Delete a channel that no live flow or default alert names"},
		byName(s.App.Settings.DeleteChannel))
	handle(s, op{
		id: "testChannel", route: "POST /channels/{name}/test", action: access.ManageAlerts, summary: "Send a test message",
		about: "The answer is 502, with the cause, if the channel does not take it.",
	}, byName(s.testChannel))
}

func (s *server) hasChannel(ctx context.Context, who auth.Actor, name string) (bool, error) {
	channels, err := s.App.Settings.Channels(ctx, who)
	return slices.ContainsFunc(channels, func(c settings.Channel) bool { return c.Name == name }), err
}

func (s *server) testChannel(ctx context.Context, who auth.Actor, name string) error {
	if exists, err := s.hasChannel(ctx, who, name); err != nil {
		return err
	} else if !exists {
		return newError(http.StatusNotFound, fmt.Sprintf("There is no channel %q.", name))
	}
	err := s.App.Settings.TestChannel(ctx, who, settings.ChannelRequest{Name: name, Existing: true})
	if rejection, ok := errors.AsType[*notify.Rejection](err); ok {
		return newError(http.StatusBadGateway, rejection.Error())
	}
	return err
}

func (s *server) saveChannel(ctx context.Context, who auth.Actor, in *struct {
	OneName
	Body ChannelRequest
},
) (*none, error) {
	existing, err := s.hasChannel(ctx, who, in.Name)
	if err != nil {
		return nil, err
	}
	return nil, s.App.Settings.SaveChannel(ctx, who, settings.ChannelRequest{
		Name: in.Name, Settings: in.Body.Channel, Existing: existing,
		Remove: notify.Removal{Token: in.Body.RemoveToken, Password: in.Body.RemovePassword},
	})
}

func (s *server) alertRoutes() {
	defaults := func(ctx context.Context, who auth.Actor, _ *none) (*reply[DefaultAlerts], error) {
		stored, err := s.App.Settings.DefaultAlerts(ctx, who)
		return ok(DefaultAlerts{Channel: stored.Channel, Alerts: append([]flow.Alert{}, stored.Alerts...)}, err)
	}
	handle(s, op{id: "getDefaultAlerts", route: "GET /default-alerts", action: access.Read, summary: "Get the default alerts"}, defaults)
	handle(s, op{id: "saveDefaultAlerts", route: "PUT /default-alerts", action: access.ManageAlerts, summary: "Change the default alerts"},
		func(ctx context.Context, who auth.Actor, in *struct{ Body DefaultAlerts }) (*reply[DefaultAlerts], error) {
			if err := s.App.Settings.SetDefaultAlerts(ctx, who, alert.Defaults{Channel: in.Body.Channel, Alerts: in.Body.Alerts}); err != nil {
				return nil, err
			}
			return defaults(ctx, who, nil)
		})
	handle(s, op{id: "getHeartbeat", route: "GET /heartbeat", action: access.ManageAlerts, summary: "See whether heartbeats fail"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[Heartbeat], error) {
			failures, err := s.App.Settings.HeartbeatFailures(ctx, who)
			return ok(Heartbeat{each(failures, func(f settings.HeartbeatFailure) HeartbeatFailure {
				return HeartbeatFailure{Server: f.Server, Since: at(f.Since), Reason: f.Reason}
			})}, err)
		})
	handle(s, op{id: "listIncidents", route: "GET /incidents", action: access.Read, narrow: access.ByUseCase, summary: "List the alerts that have not recovered"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[IncidentList], error) {
			incidents, err := s.App.Settings.Incidents(ctx, who, usecase.MaxPageSize)
			return ok(IncidentList{each(incidents, func(i settings.Incident) Incident {
				return Incident{i.Slug, i.Trouble, i.Reason, Time{i.Since}, i.RunID}
			})}, err)
		})
}
