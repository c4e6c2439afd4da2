package control

import (
	"cmp"
	"context"
	"errors"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/engine"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/internal/trigger"
	"belfry/internal/trigger/manual"
	"belfry/internal/trigger/webhook"
)

// A RunRequest says what to run by hand. Its zero value is the live version's first trigger, now.
type RunRequest struct {
	// Trigger is the one to run as. Only one that is named lends its values to the inputs.
	Trigger string
	Draft   bool
	// At has the run act as if it were planned for that time, which only for a draft may be in the future.
	At     time.Time
	Inputs flow.InputValues
	// Key makes a repeat harmless: while the flow has a run with the same key, that is the answer.
	Key string
}

// RunNow starts a run at once, paused or not. During a freeze it needs WithOverride.
func (s *Service) RunNow(ctx context.Context, who auth.Actor, slug string, request RunRequest) (history.Run, error) {
	r := s.store.LookUp(ctx)
	row, err := usecase.FindFlow(r, slug)
	if err != nil {
		return history.Run{}, err
	}
	if err := authoring.MayOperate(who, row); err != nil {
		return history.Run{}, err
	}
	started, err := s.start(ctx, who, row, request)
	err = ifFrozen(err, who)
	switch {
	case err == nil && !started.Duplicate:
		if started.Row.NeedsLock() {
			return s.history.Run(ctx, who, started.Row.ID) // which says whom it is behind
		}
		return history.NewRun(started.Row, authoring.HeadOf(row, s.Instant()), started.document), nil
	case err == nil:
		return s.firstRun(ctx, who, started.Row.ID, request)
	case request.Key == "":
		return history.Run{}, err
	}
	// What is refused now may have been accepted before a publish.
	first, notFound := r.RunWithKey(row.ID, store.KeysByHand, store.HashKey(request.Key))
	if notFound != nil {
		return history.Run{}, err
	}
	return s.firstRun(ctx, who, first.ID, request)
}

// A startedRun is the engine's answer to a RunRequest, with the document that was asked for.
type startedRun struct {
	trigger.Receipt
	document flow.Document
}

// start locks the flow only if it must, since callers that lock nothing share their commits.
func (s *Service) start(ctx context.Context, who auth.Actor, row *store.Flow, request RunRequest) (startedRun, error) {
	if !request.Draft && row.TrialUntil == 0 {
		started, err := s.startShared(ctx, who, row, request)
		if !errors.Is(err, engine.ErrNotLive) {
			return started, err
		}
	}
	return s.startLocked(ctx, who, row.Slug, request)
}

func (s *Service) startShared(ctx context.Context, who auth.Actor, row *store.Flow, request RunRequest) (startedRun, error) {
	r := s.store.Read(ctx)
	version, err := s.liveVersion(r, row)
	if err != nil {
		return startedRun{}, err
	}
	batch, err := s.batchFor(r, who, row, version, request)
	if err != nil {
		return startedRun{}, err
	}
	batch.ByHand.IfLive = true
	batch.ByHand.Override = overrides(ctx, who)
	receipts, err := s.engine.Submit(ctx, batch)
	if err != nil {
		return startedRun{}, err
	}
	return startedRun{Receipt: receipts[0], document: version.Flow}, nil
}

// liveVersion is authoring.LiveVersion for a caller that changes nothing in it.
func (s *Service) liveVersion(r *store.Reader, row *store.Flow) (authoring.StoredVersion, error) {
	if version, cached := s.versions.Get(row.LiveVersionID); cached {
		return version, nil
	}
	version, err := authoring.LiveVersion(r, row)
	if err == nil {
		s.versions.Add(row.LiveVersionID, version)
	}
	return version, err
}

func (s *Service) startLocked(ctx context.Context, who auth.Actor, slug string, request RunRequest) (started startedRun, err error) {
	err = s.flows.ChangeFlow(ctx, who, access.OperateFlow, slug, func(c *usecase.Change, row *store.Flow) error {
		version, err := s.flows.VersionToRun(c, who, row, request.Draft)
		if err != nil {
			return err
		}
		batch, err := s.batchFor(&c.Reader, who, row, version, request)
		if err != nil {
			return err
		}
		batch.ByHand.Override = overrides(ctx, who)
		receipts, err := c.Engine.Submit(batch)
		if err != nil {
			return err
		}
		started = startedRun{Receipt: receipts[0], document: version.Flow}
		// Waking a trial fires the draft, which takes more right than running what is live.
		if started.Duplicate || row.TrialUntil == 0 || s.flows.MayChange(&c.Reader, who, row) != nil {
			return nil
		}
		draft, err := authoring.DraftOf(&c.Reader, row)
		if err != nil {
			return err
		}
		return s.flows.WakeTrial(c, who, row, draft)
	})
	return started, err
}

// batchFor checks a request against the version that it is to run.
func (s *Service) batchFor(r *store.Reader, who auth.Actor, row *store.Flow, version authoring.StoredVersion, request RunRequest) (trigger.Batch, error) {
	now := s.Instant()
	if err := request.checkTime(now.Time()); err != nil {
		return trigger.Batch{}, err
	}
	if version.Flow.OnlyWatches() {
		return trigger.Batch{}, errOnlyMonitors
	}
	triggerID, err := authoring.ChooseTrigger(version.Flow, request.Trigger)
	if err != nil {
		return trigger.Batch{}, err
	}
	inputs, problems := request.inputsFor(version.Flow, triggerID)
	if problems != nil {
		return trigger.Batch{}, problems
	}
	start := manual.Start{
		Version: version.Row, Document: &version.Flow, Trigger: triggerID, Actor: who.Name,
		At: ledger.At(request.At), Inputs: inputs, Key: request.Key,
	}
	if t, _ := version.Flow.TriggerByID(triggerID); request.Draft && t.Kind().Name == webhook.Kind.Name {
		sample, err := r.WebhookSample(row.ID, triggerID)
		if err != nil {
			return trigger.Batch{}, err
		}
		start.Input = sample.Input
		start.HTTP = sample.Request
	}
	batch, err := start.Batch(s.past(r, now))
	batch.ByHand.Audit = trigger.Audit{Action: "ran flow", Subject: row.Slug}
	return batch, err
}

// inputsFor leaves out the values of a trigger that was not named: what suits the nightly run, such as
// "all customers", must not stand in for a value that a caller forgot.
func (r RunRequest) inputsFor(document flow.Document, triggerID string) (string, problem.List) {
	inputs, problems := document.Inputs.Check(r.Inputs, document.InputsOf(r.Trigger))
	return unlessTriggersOwn(inputs, document, triggerID), problems
}

// unlessTriggersOwn gives "" for inputs that the trigger's runs have anyway. So a run with stored ones does other work than those.
func unlessTriggersOwn(inputs string, document flow.Document, triggerID string) string {
	if inputs == "" || triggerID == "" {
		return inputs
	}
	if own, _ := document.Inputs.Check(nil, document.InputsOf(triggerID)); inputs == own {
		return ""
	}
	return inputs
}

// firstRun answers a request whose key a run already has. To give that for another request would lose this one silently.
func (s *Service) firstRun(ctx context.Context, who auth.Actor, id int64, request RunRequest) (history.Run, error) {
	first, err := s.history.Run(ctx, who, id)
	if err != nil || request.isRepeatOf(first) {
		return first, err
	}
	return history.Run{}, problem.New("", "This Idempotency-Key started run %d, which was asked for with other values. Use a new key for each run.", id)
}

func (r RunRequest) isRepeatOf(first history.Run) bool {
	triggerID, _ := authoring.ChooseTrigger(first.Document, r.Trigger)
	inputs, problems := r.inputsFor(first.Document, triggerID)
	sameInputs := problems == nil && (inputs == first.Inputs || first.Dropped.Input)
	sameTime := cmp.Or(ledger.At(r.At), first.PlannedAt) == first.ScheduledAt
	return sameInputs && sameTime && triggerID == first.TriggerName && r.Draft == (first.Version == 0)
}
