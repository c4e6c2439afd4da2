package webhooks

import (
	"context"
	"errors"
	"net/http"

	"belfry/internal/app/addresses"
	"belfry/internal/engine"
	"belfry/internal/flow"
	"belfry/internal/runner"
	"belfry/internal/store"
	"belfry/internal/trigger"
	"belfry/internal/trigger/webhook"
)

// A Receipt says what became of a delivery that was not refused.
type Receipt struct {
	// RunID is its row in the ledger, which is on disk. It is 0 for a ping or a mere sample, which Note then says.
	RunID int64
	// Duplicate says that the row is an earlier delivery's.
	Duplicate bool
	// Note says why no run starts, if none does.
	Note string
}

// A destination is a webhook as it stands at the moment of a delivery.
type destination struct {
	addresses.Target
	*webhook.Webhook
	// versionID is the version that a delivery runs, or 0 if the trigger is only in the draft.
	versionID int64
	trial     bool
	listening bool
}

// Receive takes a request to the address that has a token. It returns a webhook.Refusal for one that is turned away.
// The body is read only once the address is known.
func (s *Service) Receive(ctx context.Context, token string, request *http.Request) (Receipt, error) {
	target, err := s.addresses.Find(ctx, webhook.Root, token)
	if err != nil {
		return Receipt{}, err
	}
	to, err := s.destinationOf(ctx, target)
	if err != nil {
		return Receipt{}, err
	}
	receipt, err := s.deliver(ctx, to, token, request)
	if refused, is := errors.AsType[webhook.Refusal](err); is {
		s.refusals.add(target, refused, s.Instant())
	}
	return receipt, err
}

// destinationOf prefers the live trigger to a trial's, so that no delivery ever runs twice.
func (s *Service) destinationOf(ctx context.Context, target addresses.Target) (destination, error) {
	r := s.store.LookUp(ctx)
	route, err := r.WebhookRoute(target.FlowID, target.Trigger, s.Instant())
	if err != nil {
		return destination{}, err
	}
	to := destination{Target: target, listening: route.Listening}
	for _, versionID := range []int64{route.LiveVersionID, route.TrialVersionID} {
		triggers, err := s.triggersOf(r, versionID)
		if err != nil {
			return destination{}, err
		}
		to.Webhook = webhookIn(triggers, target.Trigger)
		if to.Webhook != nil {
			to.versionID = versionID
			to.trial = versionID != route.LiveVersionID
			return to, nil
		}
	}
	stored, err := r.Draft(target.FlowID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return destination{}, err
	}
	draft, _ := flow.Decode(stored) // one that is gone or cannot be read has no triggers
	to.Webhook = webhookIn(draft.Triggers, target.Trigger)
	if to.Webhook == nil {
		return destination{}, addresses.ErrUnknown
	}
	return to, nil
}

// triggersOf returns none for the version 0.
func (s *Service) triggersOf(r *store.Reader, versionID int64) ([]flow.Trigger, error) {
	if triggers, cached := s.triggers.Get(versionID); cached || versionID == 0 {
		return triggers, nil
	}
	version, err := r.Version(versionID)
	if err != nil {
		return nil, err
	}
	document, err := flow.Decode([]byte(version.Document))
	if err == nil {
		s.triggers.Add(versionID, document.Triggers)
	}
	return document.Triggers, err
}

// webhookIn is nil unless the trigger with that id is a webhook.
func webhookIn(triggers []flow.Trigger, id string) *webhook.Webhook {
	found, _ := flow.Document{Triggers: triggers}.TriggerByID(id)
	spec, _ := found.Spec.(*webhook.Webhook)
	return spec
}

var errNotPublished = webhook.Refuse(webhook.NotPublished, "This trigger is not published yet, and nobody is catching a sample for it.")

func (s *Service) deliver(ctx context.Context, to destination, token string, sent *http.Request) (Receipt, error) {
	delivery, done, err := s.readDelivery(ctx, to, sent)
	defer done()
	if err != nil {
		return Receipt{}, err
	}
	wanted := to.versionID != 0 || to.listening
	if wanted && to.Verifies() {
		if err := s.authenticate(ctx, to, delivery); err != nil {
			return Receipt{}, err
		}
	}
	if delivery.IsPing() {
		return Receipt{Note: "A ping starts no run."}, nil
	}
	if !wanted {
		return Receipt{}, errNotPublished
	}
	request, err := s.requestFor(to, token, delivery)
	if err != nil {
		return Receipt{}, err
	}
	if to.versionID == 0 {
		return s.catchOnly(ctx, to, request)
	}
	if to.listening {
		// The run matters more than the sample.
		if _, err := s.catch(ctx, to, request); err != nil {
			s.log.Warn("could not keep a sample", "flow_id", to.FlowID, "trigger", to.Trigger, "error", err)
		}
	}
	if err := s.checkBacklog(ctx, to, request); err != nil {
		return Receipt{}, err
	}
	return s.submit(ctx, to, request)
}

var errTooLarge = webhook.Refuse(webhook.TooLarge, "The body is larger than the limit of 1 MiB.")

// readDelivery returns the done of capacity.Uploads, also with an error.
func (s *Service) readDelivery(ctx context.Context, to destination, request *http.Request) (webhook.Delivery, func(), error) {
	if request.ContentLength > webhook.MaxBody {
		return webhook.Delivery{}, func() {}, errTooLarge
	}
	body, done, err := s.uploads.Read(ctx, to.FlowID, request.Body, webhook.MaxBody+1)
	if len(body) > webhook.MaxBody {
		err = errTooLarge
	} else if err != nil {
		err = webhook.Refuse(webhook.Unreadable, "The body did not arrive whole.")
	}
	return webhook.Delivery{Header: request.Header, Query: request.URL.RawQuery, Body: body}, done, err
}

// authenticate gives a version, or whoever listens on a draft, only a secret that a step of theirs could have.
func (s *Service) authenticate(ctx context.Context, to destination, delivery webhook.Delivery) error {
	name := to.SecretName()
	var values map[string]string
	var err error
	if to.versionID != 0 {
		values, err = s.vault.Secrets(ctx, to.versionID, []string{name})
	} else {
		values, err = s.vault.SecretsForSample(ctx, to.FlowID, to.Trigger, []string{name})
	}
	if err != nil {
		return webhook.Refuse(webhook.NoSecret, "The secret cannot be read: %v.", err)
	}
	if values[name] == "" {
		return webhook.Refuse(webhook.NoSecret, "There is no secret named %.64q.", name)
	}
	return to.Authenticate(delivery, values[name], s.Now())
}

func (s *Service) requestFor(to destination, token string, delivery webhook.Delivery) (trigger.Request, error) {
	input, err := delivery.Input()
	if err != nil {
		return trigger.Request{}, err
	}
	seen, err := delivery.Request(token)
	if err != nil {
		return trigger.Request{}, err
	}
	key := to.Key(delivery)
	// What a trial has had is still new to the published flow.
	if to.trial && key != "" {
		key = "trial " + key
	}
	input = webhook.HideAddress(input, token)
	return trigger.Request{Input: input, HTTP: runner.StoredRequest(s.vault.Box(), seen), Key: key}, nil
}

// checkBacklog lets a redelivery pass, as that adds nothing.
func (s *Service) checkBacklog(ctx context.Context, to destination, request trigger.Request) error {
	measure := func() (store.LaneLoad, error) {
		return s.store.Read(ctx).LoadOfTrigger(to.FlowID, to.Trigger, to.trial)
	}
	err := s.backlogOf(to).admit(len(request.Input)+len(request.HTTP), backlogLimit(s.usage()), s.Now(), measure)
	if err == nil || request.Key == "" {
		return err
	}
	if _, unknown := s.store.Read(ctx).RunWithKey(to.FlowID, to.Trigger, store.HashKey(request.Key)); unknown != nil {
		return err
	}
	return nil
}

func (s *Service) submit(ctx context.Context, to destination, request trigger.Request) (Receipt, error) {
	batch := trigger.Batch{FlowID: to.FlowID, Trigger: to.Trigger, Trial: to.trial, Source: webhook.Kind.Source(), Requests: []trigger.Request{request}}
	receipts, err := s.engine.Submit(ctx, batch)
	switch {
	case errors.Is(err, engine.ErrQueueFull):
		return Receipt{}, queueIsFull(trigger.QueueLimit)
	case errors.Is(err, store.ErrNotFound):
		return Receipt{}, errNotPublished
	case err != nil:
		return Receipt{}, err
	}
	row := receipts[0].Row
	receipt := Receipt{RunID: row.ID, Duplicate: receipts[0].Duplicate}
	if !row.Ran() {
		receipt.Note = row.Reason
	}
	return receipt, nil
}
