package api

import (
	"context"
	"errors"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/trigger/webhook"
)

// A TriggerDetails is one trigger of a flow's live version, or else of its draft.
type TriggerDetails struct {
	Trigger
	Kind string `json:"kind"`
	Live bool   `json:"live" doc:"It is in the published version."`
	URL  string `json:"url,omitempty" doc:"Its secret address, if its kind has one. Only those who may change the flow get it."`
	Deliveries
}

// OneTrigger is the path of an operation on a trigger.
type OneTrigger struct {
	OneFlow
	Reached
	ID string `path:"id"`
}

func (s *server) triggerRoutes() {
	handle(s, op{
		id: "getTrigger", route: "GET /flows/{slug}/triggers/{id}", action: access.Read, narrow: access.BySlug, summary: "Get a trigger, with its address",
		about: "A trigger has its address before it is published, and keeps it through every publish.",
	}, s.getTrigger)
	handle(s, op{
		id: "rotateTriggerAddress", route: "POST /flows/{slug}/triggers/{id}/rotate", action: access.UseAddress, narrow: access.BySlug,
		summary: "Replace a trigger's address", about: "The old one stops working at once.",
	}, s.changeTrigger(s.App.Addresses.Rotate))
	s.sampleRoutes()
}

// changeTrigger makes a handler that answers with the trigger as a change has left it.
func (s *server) changeTrigger(change func(ctx context.Context, who auth.Actor, slug, id string) error,
) func(context.Context, auth.Actor, *OneTrigger) (*reply[TriggerDetails], error) {
	return func(ctx context.Context, who auth.Actor, in *OneTrigger) (*reply[TriggerDetails], error) {
		if err := change(ctx, who, in.Slug, in.ID); err != nil {
			return nil, err
		}
		return s.getTrigger(ctx, who, in)
	}
}

func (s *server) getTrigger(ctx context.Context, who auth.Actor, in *OneTrigger) (*reply[TriggerDetails], error) {
	f, err := s.App.Flows.Flow(ctx, who, in.Slug)
	if err != nil {
		return nil, err
	}
	written, err := f.FindTrigger(in.ID)
	if err != nil {
		return nil, err
	}
	details := TriggerDetails{Trigger: triggerOf(f, written), Kind: written.Kind().Name, Live: f.Triggers[in.ID].Live}
	if written.AddressRoot() == "" {
		return ok(details, nil)
	}
	if details.Kind == webhook.Kind.Name {
		details.Deliveries, err = s.deliveriesOf(ctx, who, f, in.ID)
		if err != nil {
			return nil, err
		}
	}
	address, err := s.App.Addresses.For(ctx, who, f, written)
	if err != nil && !errors.Is(err, refusal.ErrForbidden) {
		return nil, err
	}
	details.URL = address.URL(s.Origin(in.request))
	return ok(details, nil)
}
