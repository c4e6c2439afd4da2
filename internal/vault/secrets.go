package vault

import (
	"context"
	"fmt"
	"slices"

	"belfry/internal/store"
)

// SaveSecret stores a secret with its value.
func (v *Vault) SaveSecret(tx *store.Tx, row store.Secret, value string) error {
	if err := v.checkKey(tx); err != nil {
		return err
	}
	row.Sealed = v.box.Seal("secret "+row.Name, []byte(value))
	return tx.SaveSecret(&row)
}

// Holds reports whether a stored secret has that value.
func (v *Vault) Holds(row *store.Secret, value string) bool {
	values, err := v.openSecrets([]*store.Secret{row})
	return err == nil && values[row.Name] == value
}

// Secrets returns the values of those of the named secrets that exist, for a run of a version. What an editor
// published gets no value that editors never had: the secret may have been made, or closed and replaced, since.
func (v *Vault) Secrets(ctx context.Context, version int64, names []string) (map[string]string, error) {
	r := v.store.Read(context.WithoutCancel(ctx))
	return v.secretsFor(r, names, func() (bool, error) { return r.IsByEditor(version) })
}

// SecretsForSample is Secrets for whoever waits for a sample of a trigger that is only in the draft.
func (v *Vault) SecretsForSample(ctx context.Context, flowID int64, trigger string, names []string) (map[string]string, error) {
	r := v.store.Read(ctx)
	return v.secretsFor(r, names, func() (bool, error) {
		sample, err := r.WebhookSample(flowID, trigger)
		return sample.ByEditor, err
	})
}

func (v *Vault) secretsFor(r *store.Reader, names []string, isByEditor func() (bool, error)) (map[string]string, error) {
	rows, err := r.SealedSecrets(names)
	if err != nil {
		return nil, err
	}
	closed := slices.IndexFunc(rows, func(row *store.Secret) bool { return !row.ValueOpened })
	if closed < 0 {
		return v.openSecrets(rows)
	}
	byEditor, err := isByEditor()
	if err != nil {
		return nil, err
	}
	if byEditor {
		return nil, fmt.Errorf("%s is not open to editors, and this version is an editor's; an admin can approve it under Settings, Secrets", rows[closed].Name)
	}
	return v.openSecrets(rows)
}

// openSecrets returns those that open, beside any error.
func (v *Vault) openSecrets(rows []*store.Secret) (values map[string]string, failure error) {
	values = make(map[string]string, len(rows))
	for _, row := range rows {
		if value, err := v.box.Open("secret "+row.Name, row.Sealed); err != nil {
			failure = fmt.Errorf("%s: %w", row.Name, err)
		} else {
			values[row.Name] = string(value)
		}
	}
	return values, failure
}
