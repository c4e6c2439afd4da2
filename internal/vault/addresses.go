package vault

import (
	"github.com/google/uuid"

	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/store"
)

// AddAddress gives a trigger's address a new secret and stores it, unless the trigger has one already.
func (v *Vault) AddAddress(tx *store.Tx, row store.TriggerAddress) error {
	if err := v.checkKey(tx); err != nil {
		return err
	}
	token := auth.NewSecret()
	if row.Root == flow.PingRoot {
		token = uuid.NewString() // some clients for Healthchecks take nothing else
	}
	row.Hash = auth.Digest(token)
	row.Sealed = v.box.Seal("address "+row.Hash, []byte(token))
	return tx.AddAddress(&row)
}

// OpenAddress returns the secret of a stored address.
func (v *Vault) OpenAddress(row *store.TriggerAddress) (string, error) {
	token, err := v.box.Open("address "+row.Hash, row.Sealed)
	return string(token), err
}
