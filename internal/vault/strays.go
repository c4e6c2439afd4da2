package vault

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"belfry/internal/secret"
)

// strays is a masker of all secrets. Every run asks for it, so it is kept ready.
type strays struct {
	mask atomic.Pointer[secret.Masker]
	// reading keeps an older reading from replacing a newer, and guards values.
	reading sync.Mutex
	values  []string
}

// Strays hides the secrets as they were at the last ReadStrays, in runs that do not name them.
func (v *Vault) Strays() *secret.Masker { return v.strays.mask.Load() }

// ReadStrays brings Strays up to date.
func (v *Vault) ReadStrays(ctx context.Context) error {
	v.strays.reading.Lock()
	defer v.strays.reading.Unlock()
	rows, err := v.store.Read(ctx).AllSealedSecrets()
	if err != nil {
		return err
	}
	// One that cannot be opened fails the flows that name it, and no others.
	opened, _ := v.openSecrets(rows)
	if values := slices.Sorted(maps.Values(opened)); !slices.Equal(values, v.strays.values) {
		v.strays.values = values
		v.strays.mask.Store(secret.ForStrays(values))
	}
	return nil
}
