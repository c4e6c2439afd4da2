package vault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"belfry/internal/connection"
	"belfry/internal/connection/kinds"
	"belfry/internal/store"
)

func connectionLabel(row *store.Connection) string { return "connection " + row.Kind + " " + row.Name }

// SaveConnection stores a connection with its settings.
func (v *Vault) SaveConnection(tx *store.Tx, row store.Connection, spec connection.Spec) error {
	encoded, err := json.Marshal(connection.ValuesOf(spec))
	if err = errors.Join(err, v.checkKey(tx)); err != nil {
		return err
	}
	row.Sealed = v.box.Seal(connectionLabel(&row), encoded)
	return tx.SaveConnection(&row)
}

// ReadConnection decrypts a stored connection.
func (v *Vault) ReadConnection(row *store.Connection) (*connection.Kind, connection.Spec, error) {
	kind := kinds.Named(row.Kind)
	if kind == nil {
		return nil, nil, fmt.Errorf("the connection %q is of the kind %s, which this Belfry does not know", row.Name, row.Kind)
	}
	var values connection.Values
	encoded, err := v.box.Open(connectionLabel(row), row.Sealed)
	if err == nil {
		err = json.Unmarshal(encoded, &values)
	}
	if err != nil {
		return kind, nil, fmt.Errorf("the connection %q cannot be read: %w", row.Name, err)
	}
	return kind, kind.Spec(values), nil
}

// ConnectionEnv is what the connection of that name is opened with.
func (v *Vault) ConnectionEnv(name string) connection.Env {
	return connection.Env{Name: name, Guard: v.guard, Now: v.store.Now}
}

// UseConnection is a connection.Finder. As with a secret, what an editor published gets no settings that editors never had.
func (v *Vault) UseConnection(ctx context.Context, version int64, name string) (*connection.Use, error) {
	ctx = context.WithoutCancel(ctx)
	return v.UseConnectionIf(ctx, name, func(row *store.Connection) error {
		if row.Opened {
			return nil
		}
		byEditor, err := v.store.Read(ctx).IsByEditor(version)
		if err != nil {
			return fmt.Errorf("%w: %w", connection.ErrUnread, err)
		}
		if byEditor {
			return fmt.Errorf("the connection %s is not open to editors, and this version is an editor's; an admin can approve it under Settings, Connections", name)
		}
		return nil
	})
}

// UseConnectionIf opens the connection of that name, unless allowed says why not.
func (v *Vault) UseConnectionIf(ctx context.Context, name string, allowed func(*store.Connection) error) (*connection.Use, error) {
	row, err := v.store.Read(ctx).Connection(name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("there is no connection named %q", name)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", connection.ErrUnread, err)
	}
	if err := allowed(row); err != nil {
		return nil, err
	}
	return v.open.Use(v.ConnectionEnv(name), string(row.Sealed), func() (*connection.Kind, connection.Spec, error) { return v.ReadConnection(row) })
}

// CloseChangedConnections closes what is still open of connections that have since been changed or deleted.
func (v *Vault) CloseChangedConnections(ctx context.Context) error {
	rows, err := v.store.Read(ctx).Connections()
	if err != nil {
		return err
	}
	editions := make(map[string]string, len(rows))
	for _, row := range rows {
		editions[row.Name] = string(row.Sealed)
	}
	v.open.KeepOnly(editions)
	return nil
}
