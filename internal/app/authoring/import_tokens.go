package authoring

import (
	"context"
	"fmt"
	"slices"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/settings"
	"belfry/internal/auth"
	"belfry/internal/importer"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// Movable reports whether a token is in a flow that would be stored. An import changes no other.
func (i *Import) Movable(token importer.Token) bool {
	return slices.ContainsFunc(token.Flows, func(index int) bool { return !i.Present[index] })
}

// moveTokens gives the chosen tokens their secrets, and has the flows read those.
func (s *Service) moveTokens(ctx context.Context, who auth.Actor, imported *Import, request ImportRequest) error {
	if !request.Move.Any() {
		return nil
	}
	if !access.Allowed(who, access.ManageSecrets) {
		return refusal.New(refusal.ErrForbidden, "Only an admin can move tokens into secrets.")
	}
	chosen, err := request.Move.Among(imported.Tokens)
	if err != nil {
		return err
	}
	if request.DryRun {
		_, err = s.nameSecrets(s.store.Read(ctx), imported, chosen)
	} else {
		err = s.storeTokens(ctx, who, imported, chosen)
	}
	if err != nil {
		return err
	}
	secrets := map[string]string{}
	for _, i := range chosen {
		token := imported.Tokens[i]
		secrets[token.Value] = token.Secret
		imported.Moved[i] = imported.Movable(token)
	}
	imported.MoveTokens(secrets)
	return nil
}

func (s *Service) storeTokens(ctx context.Context, who auth.Actor, imported *Import, chosen []int) error {
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.LockSecrets(); err != nil {
			return err
		}
		missing, err := s.nameSecrets(&tx.Reader, imported, chosen)
		if err != nil {
			return err
		}
		for _, token := range missing {
			if err := s.vault.SaveSecret(tx, store.Secret{Name: token.Secret, SavedAt: s.Instant(), SavedBy: who.Name}, token.Value); err != nil {
				return err
			}
			if err := s.Audit(tx, who, "saved secret", token.Secret, ""); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.vault.ReadStrays(ctx)
}

// nameSecrets numbers each chosen token's secret until the name is free or already holds that value,
// so that no secret is replaced and none is stored twice. It returns the tokens that are still to be stored.
func (s *Service) nameSecrets(r *store.Reader, imported *Import, chosen []int) (missing []importer.Token, err error) {
	spokenFor := map[string]bool{}
	for _, token := range imported.Tokens {
		spokenFor[token.Secret] = true
	}
	for _, i := range chosen {
		token := &imported.Tokens[i]
		if err := (settings.SecretChange{Name: token.Secret, Value: &token.Value}).Check(); err != nil {
			return nil, problem.New("move_token", "token %d, %s, cannot be a secret: %v", token.Number, token.Field, err)
		}
		for wanted, n := token.Secret, 1; ; {
			rows, err := r.SealedSecrets([]string{token.Secret})
			if err != nil {
				return nil, err
			}
			if len(rows) == 0 && imported.Movable(*token) {
				missing = append(missing, *token)
			}
			if len(rows) == 0 || s.vault.Holds(rows[0], token.Value) {
				break
			}
			for spokenFor[token.Secret] {
				n++
				token.Secret = fmt.Sprintf("%s_%d", wanted, n)
			}
			spokenFor[token.Secret] = true
		}
	}
	return missing, nil
}
