package after

import (
	"encoding/json"
	"fmt"
	"time"

	"belfry/internal/expression"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
	"belfry/internal/zone"
)

// A plan is a compiled After.
type plan struct {
	policy   trigger.Policy
	flows    []string
	per      string
	within   time.Duration
	location *time.Location
	// hasInput says that the trigger gives its runs an input of its own.
	hasInput bool
}

var _ trigger.Follower = (*plan)(nil)

func compile(definition trigger.Definition, _ trigger.Env) (trigger.Plan, error) {
	spec := definition.Spec.(*After)
	location, err := zone.Load(definition.Timezone)
	if err != nil {
		return nil, fmt.Errorf("its timezone is not valid: %w", err)
	}
	within, err := spec.within()
	if err != nil {
		return nil, fmt.Errorf("its within is not valid: %w", err)
	}
	return &plan{
		// A backfill of the flows that it follows may complete any number of periods, and each must have its run.
		policy: trigger.Policy{Overlap: definition.OverlapPolicy(), EndlessQueue: true},
		flows:  spec.Follows(), per: spec.per(), within: within, location: location, hasInput: definition.Input != nil,
	}, nil
}

func (p *plan) Policy() trigger.Policy { return p.policy }
func (p *plan) Follows() []string      { return p.flows }
func (p *plan) Within() time.Duration  { return p.within }

func (p *plan) PeriodOf(planned ledger.Millis) *store.Period {
	switch p.per {
	case perDay:
		return dayOf(planned.Time().In(p.location))
	case perHour:
		return hourOf(planned.Time().In(p.location))
	}
	return nil
}

// InputByHand implements flow.FollowingSpec. It has the period, and no runs.
func (a *After) InputByHand(definition trigger.Definition, at time.Time) string {
	compiled, err := compile(definition, trigger.Env{})
	if err != nil {
		return "" // a draft may be run while its trigger is half typed
	}
	p := compiled.(*plan)
	return p.Ask(p.PeriodOf(ledger.At(at)), nil).Input
}

// A received is what a run sees as $.trigger.
type received struct {
	Period  string                 `json:"period,omitempty"`
	Runs    map[string]receivedRun `json:"runs"`
	Missing []string               `json:"missing,omitempty"`
}

type receivedRun struct {
	ID          int64  `json:"id"`
	ScheduledAt string `json:"scheduledAt"`
}

func (p *plan) Ask(period *store.Period, successes store.Successes) trigger.Request {
	var request trigger.Request
	input := received{Runs: map[string]receivedRun{}}
	for slug, success := range successes {
		request.At = max(request.At, success.ScheduledAt)
		input.Runs[slug] = receivedRun{ID: success.RunID, ScheduledAt: expression.FormatTime(success.ScheduledAt.Time().In(p.location))}
	}
	if period != nil {
		input.Period = period.Name
		input.Missing = successes.Lacking(p.flows)
	}
	switch {
	case len(input.Missing) > 0:
		request.At = period.PlannedAt
		request.Cause = ledger.CauseMissed
		request.Excusable = true
		request.Reason = fmt.Sprintf("Missed: waited %s for %s to succeed for %s",
			schedule.DurationWords(p.within), format.Joined(input.Missing, "and"), period.Words)
	case period != nil && period.MissedID != 0:
		request.Reason = fmt.Sprintf("In place of #%d: the flows that it waited for have now succeeded", period.MissedID)
		request.Links = &trigger.Links{StandsFor: period.MissedID}
	}
	if !p.hasInput {
		encoded, _ := json.Marshal(input) // text and numbers always encode
		request.Input = string(encoded)
	}
	return request
}
