package settings

import (
	"context"
	"slices"
	"strconv"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/connection"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A ConnectionName is what everyone may know of a connection, as flows show it.
type ConnectionName struct {
	Name, Kind string
	// Editors says that editors may use it.
	Editors bool
}

func connectionNameOf(row *store.Connection) ConnectionName {
	return ConnectionName{Name: row.Name, Kind: row.Kind, Editors: row.Editors}
}

// A Connection is all that an admin can read of one.
type Connection struct {
	ConnectionName
	SavedAt ledger.Millis
	SavedBy string
	Summary string
	// Values leaves out the credentials. Withheld has the paths of those that are stored.
	Values   connection.Values
	Withheld []string
	Notes    []connection.Note
	// UsedBy lists the flows whose live version names it.
	UsedBy []FlowName
	// Trouble says why its settings cannot be read, if so.
	Trouble string
}

// A FlowName is a flow as a link shows it.
type FlowName struct{ Slug, Name string }

// ConnectionNames lists the connections, for choosing one.
func (s *Service) ConnectionNames(ctx context.Context, who auth.Actor) ([]ConnectionName, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	rows, err := s.store.Read(ctx).Connections()
	return usecase.Views(rows, connectionNameOf), err
}

// Connections lists the connections by name.
func (s *Service) Connections(ctx context.Context, who auth.Actor) ([]Connection, error) {
	if err := access.Authorize(who, access.ManageConnections, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	rows, err := r.Connections()
	if err != nil {
		return nil, err
	}
	views := make([]Connection, len(rows))
	for i, row := range rows {
		views[i], err = s.connectionOf(r, row)
		if err != nil {
			return nil, err
		}
	}
	return views, nil
}

// Connection returns the connection of that name.
func (s *Service) Connection(ctx context.Context, who auth.Actor, name string) (Connection, error) {
	if err := access.Authorize(who, access.ManageConnections, access.Any); err != nil {
		return Connection{}, err
	}
	r := s.store.Read(ctx)
	row, err := r.Connection(name)
	if err != nil {
		return Connection{}, refusal.IfMissing(err, "connection %q", name)
	}
	return s.connectionOf(r, row)
}

func (s *Service) connectionOf(r *store.Reader, row *store.Connection) (Connection, error) {
	users, err := flowsUsing(r, row.Name)
	view := Connection{ConnectionName: connectionNameOf(row), SavedAt: row.SavedAt, SavedBy: row.SavedBy, UsedBy: users}
	_, spec, unreadable := s.vault.ReadConnection(row)
	if unreadable != nil {
		view.Trouble = unreadable.Error()
		return view, err
	}
	view.Summary = spec.Summary()
	view.Values, view.Withheld = connection.Public(spec)
	if informer, ok := spec.(connection.Informer); ok {
		view.Notes = informer.Notes()
	}
	return view, err
}

// flowsUsing lists the flows whose live version names a connection.
func flowsUsing(r *store.Reader, name string) ([]FlowName, error) {
	versions, err := r.LiveVersionsWith(":" + strconv.Quote(name))
	if err != nil {
		return nil, err
	}
	var ids []int64
	names := map[int64]string{}
	for _, version := range versions {
		doc, _ := flow.Decode([]byte(version.Document)) // One that cannot be read names nothing.
		if slices.Contains(doc.Connections(), name) {
			ids = append(ids, version.FlowID)
			names[version.FlowID] = doc.Name
		}
	}
	slices.Sort(ids)
	var users []FlowName
	for _, id := range ids {
		owner, err := r.FlowByID(id)
		if err != nil {
			return nil, err
		}
		users = append(users, FlowName{Slug: owner.Slug, Name: names[id]})
	}
	return users, nil
}

func usedBy(users []FlowName) string {
	return "used by " + format.Plural(len(users), "published flow") + ", such as “" + users[0].Name + "”"
}

// DeleteConnection removes a connection. One that a live flow names goes only by force, as when it has leaked.
func (s *Service) DeleteConnection(ctx context.Context, who auth.Actor, name string, force bool) error {
	if err := access.Authorize(who, access.ManageConnections, access.Any); err != nil {
		return err
	}
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DeleteConnection(name); err != nil {
			return refusal.IfMissing(err, "connection %q", name)
		}
		users, err := flowsUsing(&tx.Reader, name)
		if err != nil {
			return err
		}
		if len(users) > 0 && !force {
			return refusal.New(refusal.ErrConflict, "“%s” is %s. Change and publish those first, or delete it by force.", name, usedBy(users))
		}
		return s.Audit(tx, who, "deleted connection", name, "")
	})
	if err != nil {
		return err
	}
	return s.vault.CloseChangedConnections(context.WithoutCancel(ctx))
}
