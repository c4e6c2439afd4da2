// Package addresses keeps the secret addresses at which outsiders reach triggers.
package addresses

import (
	"context"
	"errors"
	"strings"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/internal/vault"
)

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store *store.Store
	vault *vault.Vault
	flows *authoring.Service
}

// New returns a Service that works with these parts.
func New(parts usecase.Parts, flows *authoring.Service) *Service {
	return &Service{Base: usecase.NewBase(parts.Store), store: parts.Store, vault: parts.Vault, flows: flows}
}

// An Address is where outsiders reach a trigger.
type Address struct {
	// Path follows the server's origin. It is "" once the secret key has been reset: the address then works, but cannot be shown.
	Path   string
	MadeAt ledger.Millis
}

// URL is the whole address, or "" if Path is.
func (a Address) URL(origin string) string {
	if a.Path == "" {
		return ""
	}
	return origin + a.Path
}

// A Target is the trigger that an address belongs to. It may be unpublished, or have left its flow.
type Target struct {
	FlowID  int64
	Trigger string
}

// ErrUnknown is the answer for an address that was never given out, or has been revoked.
var ErrUnknown = refusal.New(refusal.ErrNotFound, "No trigger has this address. It may have been replaced.")

// Find returns whose address a secret under a root is. It keeps nothing, so a rotation applies on every replica at once.
func (s *Service) Find(ctx context.Context, root, token string) (Target, error) {
	row, err := s.store.LookUp(ctx).AddressByHash(auth.Digest(strings.ToLower(token)))
	if errors.Is(err, store.ErrNotFound) || err == nil && row.Root != root {
		return Target{}, ErrUnknown
	}
	if err != nil {
		return Target{}, err
	}
	return Target{FlowID: row.FlowID, Trigger: row.TriggerName}, nil
}

// SlugOf returns the slug of a target's flow, which whoever has its address may confirm.
func (s *Service) SlugOf(ctx context.Context, target Target) (string, error) {
	row, err := s.store.Read(ctx).FlowByID(target.FlowID)
	if errors.Is(err, store.ErrNotFound) {
		return "", ErrUnknown
	}
	if err != nil {
		return "", err
	}
	return row.Slug, nil
}

// Of returns the address of a trigger of the live version, or else of the draft.
func (s *Service) Of(ctx context.Context, who auth.Actor, slug, id string) (Address, error) {
	f, err := s.flows.Flow(ctx, who, slug)
	if err != nil {
		return Address{}, err
	}
	t, err := f.FindTrigger(id)
	if err != nil {
		return Address{}, err
	}
	return s.For(ctx, who, f, t)
}

// For returns the address of one of a flow's triggers, which is made when it is first asked for.
// Whoever has it can feed the flow's steps, so it takes the same right as changing them.
func (s *Service) For(ctx context.Context, who auth.Actor, f authoring.Flow, t flow.Trigger) (Address, error) {
	if err := s.flows.Rights(ctx, who).UseAddress(f); err != nil {
		return Address{}, err
	}
	if t.AddressRoot() == "" {
		return Address{}, errHasNone(t.ID)
	}
	row, err := s.store.Read(ctx).AddressOf(f.ID, t.ID, t.AddressRoot())
	if errors.Is(err, store.ErrNotFound) {
		row, err = s.add(ctx, f, t)
	}
	if err != nil {
		return Address{}, err
	}
	address := Address{MadeAt: row.MadeAt}
	if token, err := s.vault.OpenAddress(row); err == nil {
		address.Path = row.Root + token
	}
	return address, nil
}

func errHasNone(id string) error {
	return problem.New("trigger", "The trigger %q is of a kind that has no address.", id)
}

// add returns the address that stands, which is someone else's if they asked at the same moment.
func (s *Service) add(ctx context.Context, f authoring.Flow, t flow.Trigger) (row *store.TriggerAddress, err error) {
	err = s.store.Write(store.WithReserve(ctx), func(tx *store.Tx) error {
		// The lock keeps a flow that is being deleted from gaining an address.
		if _, err := tx.LockFlow(f.Slug); err != nil {
			return refusal.IfMissing(err, "flow %q", f.Slug)
		}
		fresh := store.TriggerAddress{FlowID: f.ID, TriggerName: store.Text(t.ID), Root: t.AddressRoot(), MadeAt: s.Instant()}
		if err := s.vault.AddAddress(tx, fresh); err != nil {
			return err
		}
		row, err = tx.AddressOf(f.ID, t.ID, t.AddressRoot())
		return err
	})
	return row, err
}

// Rotate revokes a trigger's address, so that it has another when that is next asked for.
func (s *Service) Rotate(ctx context.Context, who auth.Actor, slug, id string) error {
	return s.flows.ChangeFlow(store.WithReserve(ctx), who, access.UseAddress, slug, func(c *usecase.Change, row *store.Flow) error {
		f, err := s.flows.FlowIn(&c.Reader, row)
		if err != nil {
			return err
		}
		if err := authoring.RightsIn(&c.Reader, who).UseAddress(f); err != nil {
			return err
		}
		t, err := f.FindTrigger(id)
		if err != nil {
			return err
		}
		drafted, _ := f.Draft.TriggerByID(id)
		if t.AddressRoot() == "" && drafted.AddressRoot() == "" {
			return errHasNone(id)
		}
		if err := c.DeleteAddress(row.ID, id); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, "rotated address", slug, id)
	})
}
