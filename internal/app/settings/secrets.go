package settings

import (
	"context"
	"regexp"
	"strings"
	"unicode/utf8"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
)

const secretLimit = 64 << 10

var secretName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$`)

// A Secret is all that can be read of one.
type Secret struct {
	Name    string
	SavedAt ledger.Millis
	SavedBy string
	// Editors says that editors may use it.
	Editors bool
}

func secretOf(row *store.Secret) *Secret {
	return &Secret{Name: row.Name, SavedAt: row.SavedAt, SavedBy: row.SavedBy, Editors: row.Editors}
}

// Secrets lists the secrets, without their values. Their names are no secret: flows show them.
func (s *Service) Secrets(ctx context.Context, who auth.Actor) ([]*Secret, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	rows, err := s.store.Read(ctx).Secrets()
	return usecase.Views(rows, secretOf), err
}

// A SecretChange adds a secret or changes one. What is nil stays as it is, and a new secret is closed to editors.
type SecretChange struct {
	Name    string
	Value   *string
	Editors *bool
}

// SaveSecret makes a change. Nothing ever gives a value back.
func (s *Service) SaveSecret(ctx context.Context, who auth.Actor, change SecretChange) error {
	if err := s.changeSecret(ctx, who, change); err != nil {
		return err
	}
	return s.vault.ReadStrays(context.WithoutCancel(ctx))
}

// PutSecret is SaveSecret for a value alone.
func (s *Service) PutSecret(ctx context.Context, who auth.Actor, name, value string) error {
	return s.SaveSecret(ctx, who, SecretChange{Name: name, Value: &value})
}

// trimSecret drops the spaces and line end that a pasted token brings with it. A key of several lines needs its last one.
func trimSecret(value string) string {
	trimmed := strings.TrimSpace(value)
	if strings.Contains(trimmed, "\n") {
		return value
	}
	return trimmed
}

// Check returns what is wrong with the change.
func (change SecretChange) Check() error {
	var problems problem.List
	if !secretName.MatchString(change.Name) {
		problems.Add("name", "use up to 64 letters, digits, _ and -, as in API_TOKEN")
	}
	switch value := change.Value; {
	case value == nil && change.Editors != nil:
	case value == nil || strings.TrimSpace(*value) == "":
		problems.Add("value", "give a value")
	case len(*value) > secretLimit:
		problems.Add("value", "is larger than the limit of 64 KiB")
	case !utf8.ValidString(*value) || strings.ContainsRune(*value, 0):
		problems.Add("value", "must be text; give binary data as base64")
	}
	return problems.Err()
}

func (s *Service) changeSecret(ctx context.Context, who auth.Actor, change SecretChange) error {
	if err := access.Authorize(who, access.ManageSecrets, access.Any); err != nil {
		return err
	}
	if change.Value != nil {
		change.Value = new(trimSecret(*change.Value))
	}
	if err := change.Check(); err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.LockSecrets(); err != nil {
			return err
		}
		found, err := tx.SealedSecrets([]string{change.Name})
		if err != nil {
			return err
		}
		row := &store.Secret{Name: change.Name}
		if len(found) > 0 {
			row = found[0]
		} else if change.Value == nil {
			return problem.New("value", "give a value")
		}
		if err := s.setEditors(tx, who, row, change.Editors); err != nil {
			return err
		}
		if change.Value == nil {
			return tx.SaveSecret(row)
		}
		row.ValueOpened = row.Editors || row.ValueOpened && s.vault.Holds(row, *change.Value)
		row.SavedAt = s.Instant()
		row.SavedBy = who.Name
		if err := s.vault.SaveSecret(tx, *row, *change.Value); err != nil {
			return err
		}
		return s.Audit(tx, who, "saved secret", row.Name, "")
	})
}

// setEditors opens or closes a secret, if that is asked for. The caller saves it.
func (s *Service) setEditors(tx *store.Tx, who auth.Actor, row *store.Secret, editors *bool) error {
	if editors == nil || *editors == row.Editors {
		return nil
	}
	row.Editors = *editors
	if !row.Editors {
		return s.Audit(tx, who, "closed secret", row.Name, "to editors")
	}
	row.ValueOpened = true
	return s.Audit(tx, who, "opened secret", row.Name, "to editors")
}

// DeleteSecret removes a secret, even one in use: it may have leaked. Steps that read it then fail.
func (s *Service) DeleteSecret(ctx context.Context, who auth.Actor, name string) error {
	if err := access.Authorize(who, access.ManageSecrets, access.Any); err != nil {
		return err
	}
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DeleteSecret(name); err != nil {
			return refusal.IfMissing(err, "secret %q", name)
		}
		return s.Audit(tx, who, "deleted secret", name, "")
	})
	if err != nil {
		return err
	}
	return s.vault.ReadStrays(context.WithoutCancel(ctx))
}
