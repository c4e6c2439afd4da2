package api

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/webhooks"
	"belfry/internal/auth"
	"belfry/internal/runner"
)

// A Delivery is what a webhook was sent, with its credentials masked.
type Delivery struct {
	Body    any `json:"body" doc:"What steps read as $.trigger."`
	Request any `json:"request" doc:"What steps read as $.request: headers and query."`
}

// deliveryOf is nil for an occasion that no delivery brought.
func deliveryOf(fire runner.Fire) *Delivery {
	if fire.Request == "" {
		return nil
	}
	body, request := fire.Shown()
	return &Delivery{Body: body, Request: request}
}

// Deliveries is what a webhook has beside the fields of any trigger.
type Deliveries struct {
	Refusals       []Refusals `json:"refusals,omitzero" doc:"For a webhook: the deliveries that it has refused of late, by cause."`
	Queued         int        `json:"queued,omitempty" doc:"For a webhook: how many deliveries have yet to start."`
	Sample         *Delivery  `json:"sample,omitempty" doc:"The delivery that runs of the draft receive."`
	SampledAt      Time       `json:"sampled_at,omitzero"`
	ListeningUntil Time       `json:"listening_until,omitzero" doc:"Until then, the next delivery becomes the sample."`
}

// Refusals counts the refused deliveries of one cause, and describes the last.
type Refusals struct {
	Cause  string `json:"cause"`
	Count  int64  `json:"count"`
	LastAt Time   `json:"last_at"`
	Status int    `json:"status"`
	Reason string `json:"reason"`
}

func (s *server) deliveriesOf(ctx context.Context, who auth.Actor, f authoring.Flow, id string) (Deliveries, error) {
	sample, err := s.App.Webhooks.Sample(ctx, who, f, id)
	if err != nil {
		return Deliveries{}, err
	}
	queued, err := s.App.Webhooks.Queued(ctx, who, f, id)
	if err != nil {
		return Deliveries{}, err
	}
	refusals, err := s.App.Webhooks.Refusals(ctx, who, f, id)
	return Deliveries{
		Queued: queued, Sample: deliveryOf(sample.Fire), SampledAt: at(sample.CaughtAt), ListeningUntil: at(sample.ListeningUntil),
		Refusals: each(refusals, func(r webhooks.Refusals) Refusals {
			return Refusals{Cause: string(r.Cause), Count: r.Count, LastAt: at(r.LastAt), Status: r.Status, Reason: r.Reason}
		}),
	}, err
}

func (s *server) sampleRoutes() {
	handle(s, op{
		id: "catchSample", route: "POST /flows/{slug}/triggers/{id}/sample", action: access.EditFlow, narrow: access.BySlug,
		summary: "Keep a webhook's next delivery as its sample", about: "It waits for 15 minutes, and works before the trigger is published.",
	}, s.changeTrigger(s.App.Webhooks.Listen))
	handle(s, op{
		id: "forgetSample", route: "DELETE /flows/{slug}/triggers/{id}/sample", action: access.EditFlow, narrow: access.BySlug,
		summary: "Forget a webhook's sample",
	}, s.changeTrigger(s.App.Webhooks.ForgetSample))
}
