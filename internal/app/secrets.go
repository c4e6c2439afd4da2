package app

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
)

const secretLimit = 64 << 10

var secretName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$`)

// Secrets lists the secrets, without their values. Their names are no secret: flows show them.
func (a *App) Secrets(ctx context.Context, who auth.Actor) ([]*store.Secret, error) {
	if err := require(who, auth.Viewer); err != nil {
		return nil, err
	}
	return a.store.Read(ctx).Secrets()
}

// PutSecret adds or replaces a secret. Nothing ever gives its value back.
func (a *App) PutSecret(ctx context.Context, who auth.Actor, name, value string) error {
	if err := a.storeSecret(ctx, who, name, value); err != nil {
		return err
	}
	return a.vault.ReadStrays(context.WithoutCancel(ctx))
}

func (a *App) storeSecret(ctx context.Context, who auth.Actor, name, value string) error {
	if err := require(who, auth.Admin); err != nil {
		return err
	}
	var problems problem.List
	if !secretName.MatchString(name) {
		problems.Add("name", "use up to 64 letters, digits, _ and -, as in API_TOKEN")
	}
	switch {
	case strings.TrimSpace(value) == "":
		problems.Add("value", "give a value")
	case len(value) > secretLimit:
		problems.Add("value", "is larger than the limit of 64 KiB")
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		problems.Add("value", "must be text; give binary data as base64")
	}
	if problems != nil {
		return problems
	}
	return a.store.Write(ctx, func(tx *store.Tx) error {
		if err := a.vault.SaveSecret(tx, store.Secret{Name: name, SavedAt: a.now(), SavedBy: who.Name}, value); err != nil {
			return err
		}
		return a.audit(tx, who, "saved secret", name, "")
	})
}

// DeleteSecret removes a secret, even one in use: it may have leaked. Steps that read it then fail.
func (a *App) DeleteSecret(ctx context.Context, who auth.Actor, name string) error {
	if err := require(who, auth.Admin); err != nil {
		return err
	}
	err := a.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DeleteSecret(name); err != nil {
			return missing(err, "secret %q", name)
		}
		return a.audit(tx, who, "deleted secret", name, "")
	})
	if err != nil {
		return err
	}
	return a.vault.ReadStrays(context.WithoutCancel(ctx))
}

// among makes a lookup for validation that lists the names once, and only if it is asked.
// A database that fails here fails the publishing too, so a name is not called missing for that.
func among(list func() ([]string, error)) func(string) bool {
	once := sync.OnceValues(list)
	return func(name string) bool {
		names, err := once()
		return err != nil || slices.Contains(names, name)
	}
}
