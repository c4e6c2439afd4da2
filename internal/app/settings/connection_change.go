package settings

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"strings"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/connection"
	"belfry/internal/connection/kinds"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/internal/store"
)

var connectionName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)

// A ConnectionChange adds a connection or changes one.
type ConnectionChange struct {
	Name string
	// Kind is left out to change only the settings that are mentioned.
	Kind   string
	Values connection.Values
	// Remove lists the paths of stored values to forget, since a credential that is left empty is kept.
	Remove []string
	// Editors stays as it is if nil, and a new connection is closed to editors.
	Editors *bool
	// New refuses to replace a connection, and Existing to add one.
	New, Existing bool
}

// An editedConnection is what a change comes to.
type editedConnection struct {
	// row is as it is stored, but for its kind.
	row  store.Connection
	spec connection.Spec
	// old is nil unless the connection has readable settings of the same kind.
	old connection.Spec
}

func (s *Service) editConnection(r *store.Reader, change ConnectionChange) (*editedConnection, error) {
	stored, err := r.Connection(change.Name)
	switch {
	case errors.Is(err, store.ErrNotFound) && !change.Existing:
		stored = &store.Connection{Name: change.Name}
	case err != nil:
		return nil, refusal.IfMissing(err, "connection %q", change.Name)
	case change.New:
		return nil, problem.New("name", "there is a connection named %s already", change.Name)
	}
	kind, err := kindAfter(r, stored, change.Kind)
	if err != nil {
		return nil, err
	}
	edited := &editedConnection{row: *stored}
	edited.row.Kind = kind.Name
	if stored.Kind == kind.Name {
		// One that cannot be read is mended by giving all of it again.
		_, edited.old, _ = s.vault.ReadConnection(stored)
	}
	var problems problem.List
	edit := connection.Edit{Values: change.Values, Remove: change.Remove, Partial: change.Kind == ""}
	edited.spec, problems = edit.Apply(kind, edited.old)
	return edited, problems.Err()
}

// kindAfter returns the kind that a connection is to have, given the one that was asked for, if any.
func kindAfter(r *store.Reader, stored *store.Connection, asked string) (*connection.Kind, error) {
	if asked == "" {
		asked = stored.Kind
	}
	kind := kinds.Named(strings.ToLower(strings.TrimSpace(asked)))
	if kind == nil {
		return nil, problem.New("kind", "must be %s", format.Joined(kinds.Names(), "or"))
	}
	if stored.Kind == "" || stored.Kind == kind.Name {
		return kind, nil
	}
	users, err := flowsUsing(r, stored.Name)
	if len(users) > 0 {
		return nil, problem.New("kind", "it must stay %s while it is %s", stored.Kind, usedBy(users))
	}
	return kind, err
}

// SaveConnection makes a change. Steps use it from their next attempt on, on every replica.
func (s *Service) SaveConnection(ctx context.Context, who auth.Actor, change ConnectionChange) error {
	if err := access.Authorize(who, access.ManageConnections, access.Any); err != nil {
		return err
	}
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.LockConnections(); err != nil {
			return err
		}
		edited, err := s.editConnection(&tx.Reader, change)
		problems, invalid := errors.AsType[problem.List](err)
		if !connectionName.MatchString(change.Name) && (err == nil || invalid) {
			return append(problem.New("name", "use up to 64 letters, digits, _ . and -, as in shop-api"), problems...)
		}
		if err != nil {
			return err
		}
		return s.storeConnection(tx, who, edited, change.Editors)
	})
	if err != nil {
		return err
	}
	return s.vault.CloseChangedConnections(context.WithoutCancel(ctx))
}

func (s *Service) storeConnection(tx *store.Tx, who auth.Actor, edited *editedConnection, editors *bool) error {
	if completer, ok := edited.spec.(connection.Completer); ok {
		if err := completer.Complete(); err != nil {
			return err
		}
	}
	row := &edited.row
	if editors != nil && *editors != row.Editors {
		row.Editors = *editors
		action := "closed connection"
		if row.Editors {
			action = "opened connection"
		}
		if err := s.Audit(tx, who, action, row.Name, "to editors"); err != nil {
			return err
		}
	}
	same := edited.old != nil && maps.Equal(connection.ValuesOf(edited.old), connection.ValuesOf(edited.spec))
	row.Opened = row.Editors || row.Opened && same
	if same {
		// Sealing it again would close its pool and drop its token.
		return tx.SaveConnection(row)
	}
	row.SavedAt = s.Instant()
	row.SavedBy = who.Name
	if err := s.vault.SaveConnection(tx, *row, edited.spec); err != nil {
		return err
	}
	return s.Audit(tx, who, "saved connection", row.Name, edited.describe())
}

// describe says where the connection leads, and which of its settings have changed.
func (e *editedConnection) describe() string {
	words := e.row.Kind + ", " + e.spec.Summary()
	if e.old == nil {
		return words
	}
	before := connection.ValuesOf(e.old)
	var changed []string
	for _, field := range e.spec.Fields() {
		if before[field.Path] != *field.Value {
			changed = append(changed, field.Path)
		}
	}
	return words + "; changed " + format.Joined(changed, "and")
}

// A ConnectionTest is what came of trying a connection.
type ConnectionTest struct {
	Works bool
	// Message says what was found, or what is wrong.
	Message string
	// Offer is set if an admin can mend that by confirming a value.
	Offer *connection.Offer
}

// TestConnection tries a connection from this server, as it would be after a change. It stores nothing.
func (s *Service) TestConnection(ctx context.Context, who auth.Actor, change ConnectionChange) (ConnectionTest, error) {
	if err := access.Authorize(who, access.ManageConnections, access.Any); err != nil {
		return ConnectionTest{}, err
	}
	edited, err := s.editConnection(s.store.Read(ctx), change)
	if err != nil {
		return ConnectionTest{}, err
	}
	found, err := s.tryConnection(ctx, change.Name, edited.spec)
	if err == nil {
		return ConnectionTest{Works: true, Message: found}, nil
	}
	offer, _ := errors.AsType[*connection.Offer](err)
	return ConnectionTest{Message: connection.MaskOf(edited.spec).Text(err.Error()), Offer: offer}, nil
}

func (s *Service) tryConnection(ctx context.Context, name string, spec connection.Spec) (string, error) {
	live, err := spec.Open(s.vault.ConnectionEnv(name))
	if err != nil {
		return "", err
	}
	defer live.Close()
	ctx, cancel := context.WithTimeout(ctx, connection.TestTimeout)
	defer cancel()
	return live.Test(ctx)
}
