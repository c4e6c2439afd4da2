package webhooks

import (
	"context"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/runner"
	"belfry/internal/store"
	"belfry/internal/trigger"
	"belfry/internal/trigger/webhook"
)

// ListenFor is how long a trigger waits for a sample.
const ListenFor = 15 * time.Minute

// A Sample is the delivery that a flow is built on. It suggests values in the editor, and runs of the draft receive it.
type Sample struct {
	// CaughtAt is 0 if there is none.
	CaughtAt ledger.Millis
	// Fire has its Input and Request.
	Fire runner.Fire
	// ListeningUntil is how long the next delivery would take its place, or 0.
	ListeningUntil ledger.Millis
}

// Sample returns that of one of a flow's triggers.
func (s *Service) Sample(ctx context.Context, who auth.Actor, f authoring.Flow, id string) (Sample, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Sample{}, err
	}
	row, err := s.store.Read(ctx).WebhookSample(f.ID, id)
	sample := Sample{CaughtAt: row.CaughtAt, Fire: runner.Fire{Trigger: id, Input: row.Input, Request: row.Request}}
	if row.ListeningUntil > s.Instant() {
		sample.ListeningUntil = row.ListeningUntil
	}
	return sample, err
}

// Listen has the next delivery that a trigger accepts kept as its sample. If the trigger is live, that runs as usual too.
func (s *Service) Listen(ctx context.Context, who auth.Actor, slug, id string) error {
	return s.changeSample(ctx, who, slug, id, func(c *usecase.Change, row store.WebhookSample) error {
		row.ListeningUntil = c.Now().Add(ListenFor)
		row.ByEditor = !access.Allowed(who, access.Approve)
		return c.ListenForSample(row)
	})
}

// StopListening undoes Listen, and keeps the sample that there is.
func (s *Service) StopListening(ctx context.Context, who auth.Actor, slug, id string) error {
	return s.changeSample(ctx, who, slug, id, func(c *usecase.Change, row store.WebhookSample) error { return c.ListenForSample(row) })
}

// ForgetSample deletes a trigger's sample, and stops listening for one.
func (s *Service) ForgetSample(ctx context.Context, who auth.Actor, slug, id string) error {
	return s.changeSample(ctx, who, slug, id, func(c *usecase.Change, row store.WebhookSample) error {
		return c.DeleteSample(row.FlowID, row.TriggerName)
	})
}

// changeSample gives change a row that names the trigger. A sample feeds the draft's runs, so it takes the right to change that.
func (s *Service) changeSample(ctx context.Context, who auth.Actor, slug, id string, change func(*usecase.Change, store.WebhookSample) error) error {
	return s.flows.ChangeFlow(ctx, who, access.EditFlow, slug, func(c *usecase.Change, row *store.Flow) error {
		f, err := s.flows.FlowIn(&c.Reader, row)
		if err != nil {
			return err
		}
		if err := authoring.RightsIn(&c.Reader, who).Change(f); err != nil {
			return err
		}
		t, err := f.FindTrigger(id)
		if err != nil {
			return err
		}
		if t.Kind().Name != webhook.Kind.Name && webhookIn(f.Draft.Triggers, id) == nil {
			return problem.New("trigger", "The trigger %q is not a webhook, so it has no sample.", id)
		}
		return change(c, store.WebhookSample{FlowID: row.ID, TriggerName: id})
	})
}

// catch reports false if another delivery has just become the sample.
func (s *Service) catch(ctx context.Context, to destination, request trigger.Request) (caught bool, err error) {
	sample := store.WebhookSample{FlowID: to.FlowID, TriggerName: to.Trigger, CaughtAt: s.Instant(), Input: request.Input, Request: request.HTTP}
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		caught, err = tx.CatchSample(sample)
		return err
	})
	return caught, err
}

// catchOnly is for a trigger that runs nothing yet.
func (s *Service) catchOnly(ctx context.Context, to destination, request trigger.Request) (Receipt, error) {
	caught, err := s.catch(ctx, to, request)
	if err == nil && !caught {
		err = errNotPublished
	}
	return Receipt{Note: "Kept as the sample. No run starts, as the trigger is not published."}, err
}
