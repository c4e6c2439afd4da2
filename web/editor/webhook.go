package editor

import (
	"belfry/internal/app/history"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/trigger/webhook"
	"belfry/templates"
)

// webhookView is nil for a trigger of another kind.
func (r *flowRequest) webhookView(t flow.Trigger, address *templates.TriggerAddress) (*templates.WebhookView, error) {
	spec, is := t.Spec.(*webhook.Webhook)
	if !is {
		return nil, nil
	}
	sample, err := r.App.Webhooks.Sample(r.ctx, r.who, r.flow, t.ID)
	if err != nil {
		return nil, err
	}
	r.listening = sample.ListeningUntil != 0
	queued, err := r.App.Webhooks.Queued(r.ctx, r.who, r.flow, t.ID)
	if err != nil {
		return nil, err
	}
	refusals, err := r.App.Webhooks.Refusals(r.ctx, r.who, r.flow, t.ID)
	return &templates.WebhookView{
		Example: spec.Example(address.URL), Signed: spec.Verifies(), Sample: sample, Refusals: refusals,
		Queued: queued, QueuedURL: "/runs?status=queued&flow=" + r.flow.Slug,
	}, err
}

func (r *flowRequest) catchSample() error {
	return r.answerAfter(r.App.Webhooks.Listen(r.ctx, r.who, r.flow.Slug, r.argument("trigger")))
}

func (r *flowRequest) stopCatching() error {
	return r.answerAfter(r.App.Webhooks.StopListening(r.ctx, r.who, r.flow.Slug, r.argument("trigger")))
}

func (r *flowRequest) forgetSample() error {
	return r.answerAfter(r.App.Webhooks.ForgetSample(r.ctx, r.who, r.flow.Slug, r.argument("trigger")))
}

// sampleFor returns the delivery that should suggest values in place of a run's own, if there is one:
// the newest sample, unless the run has a delivery that came later.
func (r *flowRequest) sampleFor(run *history.Run) (runner.Fire, error) {
	var newest runner.Fire
	var since ledger.Millis
	if run != nil && run.Request != "" {
		since = run.PlannedAt
	}
	for _, t := range r.flow.Draft.Triggers {
		if t.Kind().Name != webhook.Kind.Name {
			continue
		}
		sample, err := r.App.Webhooks.Sample(r.ctx, r.who, r.flow, t.ID)
		if err != nil {
			return runner.Fire{}, err
		}
		if sample.CaughtAt > since {
			newest = sample.Fire
			since = sample.CaughtAt
		}
	}
	return newest, nil
}
