package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/settings"
	"belfry/internal/auth"
	"belfry/internal/connection"
	"belfry/internal/connection/kinds"
	"belfry/internal/problem"
)

// A Connection is all that can be read of one. Its fields depend on its kind.
type Connection map[string]any

// A ConnectionList is every connection.
type ConnectionList struct {
	Connections []Connection `json:"connections"`
}

// A ConnectionRequest is a connection's kind and settings, and whether editors may use it.
type ConnectionRequest map[string]any

// UnmarshalJSON keeps the digits of a number, which may be a password.
func (r *ConnectionRequest) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(r))
}

// A ConnectionTest is what a test found.
type ConnectionTest struct {
	OK      bool   `json:"ok" doc:"Always true, as a test that fails answers 502."`
	Message string `json:"message"`
}

func (s *server) connectionRoutes() {
	s.group("Connections")
	handle(s, op{id: "listConnections", route: "GET /connections", action: access.ManageConnections, summary: "List connections, without their credentials"}, s.listConnections)
	handle(s, op{id: "getConnection", route: "GET /connections/{name}", action: access.ManageConnections, summary: "Get a connection, without its credentials"},
		func(ctx context.Context, who auth.Actor, in *OneName) (*reply[Connection], error) {
			return ok(s.connection(ctx, who, in.Name))
		})
	handle(s, op{
		id: "saveConnection", route: "PUT /connections/{name}", action: access.ManageConnections, summary: "Add or change a connection",
		about: "A credential that is left out stays as it is, and null removes it. A change of server is a 422 unless it gives the credentials again, or removes them. " +
			"Without kind, only the settings that are given change.",
		unchecked: true,
	}, s.saveConnection)
	handle(s, op{
		id: "deleteConnection", route: "DELETE /connections/{name}", action: access.ManageConnections, summary: "Delete a connection",
		about: "The answer is 409 while a live flow names it.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneName
		Force bool `query:"force" doc:"Deletes it although flows use it. Their steps then fail."`
	},
	) (*none, error) {
		return nil, s.App.Settings.DeleteConnection(ctx, who, in.Name, in.Force)
	})
	handle(s, op{
		id: "testConnection", route: "POST /connections/{name}/test", action: access.ManageConnections, summary: "Try a connection",
		about: "The answer is 502, with the cause, if it does not work. That has an offer if a host key waits to be confirmed.",
	}, s.testConnection)
}

func connectionOf(c settings.Connection, unapproved []authoring.Unapproved) Connection {
	view := Connection{}
	if kind := kinds.Named(c.Kind); kind != nil {
		view = kind.JSON(c.Values)
	}
	view["name"] = c.Name
	view["kind"] = c.Kind
	view["editors"] = c.Editors
	view["destination"] = c.Summary
	view["credentials"] = append([]string{}, c.Withheld...)
	view["saved_at"] = at(c.SavedAt)
	view["saved_by"] = c.SavedBy
	view["used_by"] = each(c.UsedBy, func(user settings.FlowName) string { return user.Slug })
	for _, note := range c.Notes {
		view[note.Name] = note.Text
	}
	if c.Trouble != "" {
		view["trouble"] = c.Trouble
	}
	var withheldFrom []string
	for _, version := range unapproved {
		if version.Name == c.Name {
			withheldFrom = append(withheldFrom, version.Slug)
		}
	}
	if withheldFrom != nil {
		view["withheld_from"] = withheldFrom
	}
	return view
}

func (s *server) listConnections(ctx context.Context, who auth.Actor, _ *none) (*reply[ConnectionList], error) {
	unapproved, err := s.App.Flows.UnapprovedForConnections(ctx, who)
	if err != nil {
		return nil, err
	}
	all, err := s.App.Settings.Connections(ctx, who)
	return ok(ConnectionList{each(all, func(c settings.Connection) Connection { return connectionOf(c, unapproved) })}, err)
}

func (s *server) connection(ctx context.Context, who auth.Actor, name string) (Connection, error) {
	unapproved, err := s.App.Flows.UnapprovedForConnections(ctx, who)
	if err != nil {
		return nil, err
	}
	stored, err := s.App.Settings.Connection(ctx, who, name)
	return connectionOf(stored, unapproved), err
}

func (s *server) saveConnection(ctx context.Context, who auth.Actor, in *struct {
	OneName
	Body ConnectionRequest
},
) (*reply[Connection], error) {
	change, problems := in.Body.change()
	if problems != nil {
		return nil, problems
	}
	change.Name = in.Name
	if err := s.App.Settings.SaveConnection(ctx, who, change); err != nil {
		return nil, err
	}
	return ok(s.connection(ctx, who, in.Name))
}

// change passes over the fields that only answers have, so that what GET gave can be sent back.
func (r ConnectionRequest) change() (settings.ConnectionChange, problem.List) {
	var change settings.ConnectionChange
	var problems problem.List
	switch editors := r["editors"].(type) {
	case nil:
	case bool:
		change.Editors = &editors
	default:
		problems.Add("editors", "must be true or false")
	}
	switch kind := r["kind"].(type) {
	case nil:
	case string:
		change.Kind = kind
	default:
		problems.Add("kind", "must be text")
	}
	delete(r, "editors")
	delete(r, "kind")
	for name := range answerFields() {
		delete(r, name)
	}
	edit, unread := connection.ReadJSON(r)
	change.Values = edit.Values
	change.Remove = edit.Remove
	return change, append(problems, unread...)
}

func (s *server) testConnection(ctx context.Context, who auth.Actor, in *OneName) (*reply[ConnectionTest], error) {
	test, err := s.App.Settings.TestConnection(ctx, who, settings.ConnectionChange{Name: in.Name, Existing: true})
	if err == nil && !test.Works {
		failure := errorOf(http.StatusBadGateway, test.Message, nil)
		failure.Offer = test.Offer
		return nil, failure
	}
	return ok(ConnectionTest{OK: true, Message: test.Message}, err)
}
