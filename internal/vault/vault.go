// Package vault keeps secrets, channels, connections and the heartbeat address encrypted in the store.
// It reads them afresh for each use, so a change applies on every replica at once.
package vault

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"belfry/internal/connection"
	"belfry/internal/notify"
	"belfry/internal/outbound"
	"belfry/internal/secret"
	"belfry/internal/store"
)

const (
	// KeyCheck is a setting that only the right key opens.
	KeyCheck  = "secret_key_check"
	heartbeat = "heartbeat_url"
)

// A Vault is of use once it is unlocked.
type Vault struct {
	*notify.Sender
	store *store.Store
	box   secret.Box

	guard outbound.Guard

	strays strays
	open   connection.Shared
}

// New returns a locked vault.
func New(s *store.Store, guard outbound.Guard) *Vault {
	return &Vault{Sender: notify.NewSender(guard), store: s, guard: guard}
}

// Close closes the connections that are open.
func (v *Vault) Close() {
	v.Sender.Close()
	v.open.KeepOnly(nil)
}

// Box is what the vault encrypts with, once it is unlocked.
func (v *Vault) Box() *secret.Box { return &v.box }

// Unlock takes the given key, or the data folder's. The first key that a database sees is its key,
// and another is refused, unless reset says to delete what the first one encrypted.
func (v *Vault) Unlock(ctx context.Context, given, folder string, reset bool) error {
	check, err := v.store.Read(ctx).Setting(KeyCheck)
	if err != nil {
		return err
	}
	const advice = "give the right one as BELFRY_SECRET_KEY or in %s; if it is lost, --reset-secret-key deletes all secrets, channels and connections"
	path := filepath.Join(folder, secret.KeyFile)
	key, err := secret.LoadKey(given, folder, check == "" || reset)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the secret key of this database is missing: "+advice, path)
	} else if err != nil {
		return err
	}
	v.box = *secret.NewBox(key)
	if _, err := v.openText(KeyCheck, check); err == nil {
		return nil
	}
	return v.store.Write(ctx, func(tx *store.Tx) error {
		own := v.sealText(KeyCheck, "")
		if reset {
			return errors.Join(tx.DeleteSealed(), tx.SetSetting(heartbeat, ""), tx.SetSetting(KeyCheck, own))
		}
		check, err := tx.SettingOr(KeyCheck, own)
		if err != nil {
			return err
		}
		if _, err := v.openText(KeyCheck, check); err != nil {
			return fmt.Errorf("wrong secret key for this database: "+advice, path)
		}
		return nil
	})
}

// KeyFits reports whether key is that of the database whose KeyCheck setting is check.
func KeyFits(key, check string) bool {
	_, err := (&Vault{box: *secret.NewBox(key)}).openText(KeyCheck, check)
	return err == nil
}

func (v *Vault) sealText(label, text string) string {
	return base64.StdEncoding.EncodeToString(v.box.Seal(label, []byte(text)))
}

func (v *Vault) openText(label, sealed string) (string, error) {
	// Text that is not base64 then fails to open.
	decoded, _ := base64.StdEncoding.DecodeString(sealed)
	text, err := v.box.Open(label, decoded)
	return string(text), err
}

// checkKey keeps a server that is locked, or whose key another has reset, from storing what none could read.
func (v *Vault) checkKey(tx *store.Tx) error {
	check, err := tx.Setting(KeyCheck)
	if err == nil {
		_, err = v.openText(KeyCheck, check)
	}
	return err
}

// SaveChannel stores a channel.
func (v *Vault) SaveChannel(tx *store.Tx, name string, channel notify.Channel) error {
	encoded, err := json.Marshal(channel)
	if err = errors.Join(err, v.checkKey(tx)); err != nil {
		return err
	}
	return tx.SaveChannel(name, v.box.Seal("channel "+name, encoded), channel.AllowedTo != "")
}

// OpenChannel decrypts a stored channel.
func (v *Vault) OpenChannel(row *store.Channel) (channel notify.Channel, err error) {
	encoded, err := v.box.Open("channel "+row.Name, row.Sealed)
	if err == nil {
		err = json.Unmarshal(encoded, &channel)
	}
	if err != nil {
		return channel, &notify.Rejection{Reason: fmt.Sprintf("the channel %q cannot be read: %v", row.Name, err)}
	}
	return channel, nil
}

// Notify delivers a message to a stored channel.
func (v *Vault) Notify(ctx context.Context, name string, message notify.Message) error {
	row, err := v.store.Read(ctx).Channel(name)
	if errors.Is(err, store.ErrNotFound) {
		return &notify.Rejection{Reason: fmt.Sprintf("there is no channel named %q", name)}
	} else if err != nil {
		return err
	}
	channel, err := v.OpenChannel(row)
	if err == nil {
		err = v.mayAddress(ctx, row, message)
	}
	if err != nil {
		return err
	}
	return v.Send(ctx, channel, message)
}

// Heartbeat returns the heartbeat address, or "".
func (v *Vault) Heartbeat(ctx context.Context) (string, error) {
	sealed, err := v.store.Read(ctx).Setting(heartbeat)
	if err != nil || sealed == "" {
		return "", err
	}
	return v.openText(heartbeat, sealed)
}

// SaveHeartbeat stores the heartbeat address; "" turns it off.
func (v *Vault) SaveHeartbeat(tx *store.Tx, address string) error {
	if err := v.checkKey(tx); err != nil {
		return err
	}
	return tx.SetSetting(heartbeat, v.sealText(heartbeat, address))
}
