package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"belfry/internal/alert"
	"belfry/internal/app"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/notify"
)

// A Channel is where messages go. Its settings leave out addresses, tokens and passwords.
type Channel struct {
	Name        string         `json:"name"`
	Settings    notify.Channel `json:"settings" doc:"Without url, token and password."`
	Destination string         `json:"destination"`
	Default     bool           `json:"default" doc:"Alerts go here unless they name another."`
	Waiting     int64          `json:"waiting" doc:"How many alerts it has yet to take."`
	Trouble     string         `json:"trouble,omitempty" doc:"Why it refused the last."`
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

func (s *server) channelRoutes() {
	handle(s, op{id: "listChannels", route: "GET /channels", role: auth.Admin, summary: "List channels"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[ChannelList], error) {
			channels, err := s.App.Channels(ctx, who)
			return ok(ChannelList{each(channels, func(c app.Channel) Channel { return Channel(c) })}, err)
		})
	handle(s, op{
		id: "saveChannel", route: "PUT /channels/{name}", role: auth.Admin, summary: "Add or change a channel",
		about: "In a change, a url, token or password that is left out stays as it is.",
	}, s.saveChannel)
	handle(s, op{id: "deleteChannel", route: "DELETE /channels/{name}", role: auth.Admin, summary: "Delete a channel that no live flow names"},
		byName(s.App.DeleteChannel))
	handle(s, op{
		id: "testChannel", route: "POST /channels/{name}/test", role: auth.Admin, summary: "Send a test message",
		about: "The answer is 502, with the cause, if the channel does not take it.",
	}, byName(s.testChannel))
}

func (s *server) hasChannel(ctx context.Context, who auth.Actor, name string) (bool, error) {
	channels, err := s.App.Channels(ctx, who)
	return slices.ContainsFunc(channels, func(c app.Channel) bool { return c.Name == name }), err
}

func (s *server) testChannel(ctx context.Context, who auth.Actor, name string) error {
	if exists, err := s.hasChannel(ctx, who, name); err != nil {
		return err
	} else if !exists {
		return newError(http.StatusNotFound, fmt.Sprintf("There is no channel %q.", name))
	}
	err := s.App.TestChannel(ctx, who, app.ChannelRequest{Name: name, Existing: true})
	if rejection, ok := errors.AsType[*notify.Rejection](err); ok {
		return newError(http.StatusBadGateway, rejection.Error())
	}
	return err
}

func (s *server) saveChannel(ctx context.Context, who auth.Actor, in *struct {
	OneName
	Body notify.Channel
},
) (*none, error) {
	existing, err := s.hasChannel(ctx, who, in.Name)
	if err != nil {
		return nil, err
	}
	return nil, s.App.SaveChannel(ctx, who, app.ChannelRequest{Name: in.Name, Settings: in.Body, Existing: existing})
}

func (s *server) alertRoutes() {
	defaults := func(ctx context.Context, who auth.Actor, _ *none) (*reply[DefaultAlerts], error) {
		stored, err := s.App.DefaultAlerts(ctx, who)
		return ok(DefaultAlerts{Channel: stored.Channel, Alerts: append([]flow.Alert{}, stored.Alerts...)}, err)
	}
	handle(s, op{id: "getDefaultAlerts", route: "GET /default-alerts", role: auth.Viewer, summary: "Get the default alerts"}, defaults)
	handle(s, op{id: "saveDefaultAlerts", route: "PUT /default-alerts", role: auth.Admin, summary: "Change the default alerts"},
		func(ctx context.Context, who auth.Actor, in *struct{ Body DefaultAlerts }) (*reply[DefaultAlerts], error) {
			if err := s.App.SetDefaultAlerts(ctx, who, alert.Defaults{Channel: in.Body.Channel, Alerts: in.Body.Alerts}); err != nil {
				return nil, err
			}
			return defaults(ctx, who, nil)
		})
	handle(s, op{id: "listIncidents", route: "GET /incidents", role: auth.Viewer, summary: "List the alerts that have not recovered"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[IncidentList], error) {
			incidents, err := s.App.Incidents(ctx, who, app.MaxPageSize)
			return ok(IncidentList{each(incidents, func(i app.Incident) Incident {
				return Incident{i.Slug, i.Trouble, i.Reason, Time{i.Since}, i.RunID}
			})}, err)
		})
}
