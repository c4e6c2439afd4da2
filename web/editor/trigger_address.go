package editor

import (
	"errors"

	"belfry/internal/app/refusal"
	"belfry/internal/flow"
	"belfry/templates"
	"belfry/web/site"
)

// triggerAddress is nil for a trigger that has none.
func (s *pages) triggerAddress(p *panel, t flow.Trigger) (*templates.TriggerAddress, error) {
	if t.AddressRoot() == "" {
		return nil, nil
	}
	address, err := s.App.Addresses.For(p.C.Request().Context(), site.Actor(p.C), p.Flow, t)
	if errors.Is(err, refusal.ErrForbidden) {
		return &templates.TriggerAddress{Hidden: true}, nil
	}
	return &templates.TriggerAddress{URL: address.URL(s.Origin(p.C))}, err
}

func (r *flowRequest) askRotateAddress() error {
	r.dialog = templates.RotateAddressDialog(r.argument("trigger"))
	return r.answer()
}

func (r *flowRequest) rotateAddress() error {
	if err := r.App.Addresses.Rotate(r.ctx, r.who, r.flow.Slug, r.argument("trigger")); err != nil {
		return err
	}
	site.Toast(r.c, "The trigger has a new address")
	return r.answer()
}
