package control

import (
	"context"
	"fmt"
	"slices"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/internal/trigger/scheduled"
)

// A GapKind says why a past time has no success.
type GapKind = scheduled.GapKind

// The kinds of time that a backfill counts apart, and runs only if asked.
const (
	DaysOff            = scheduled.DaysOff
	Expired            = scheduled.Expired
	BeforeFirstPublish = scheduled.BeforeFirstPublish
)

// OptionalGaps lists those kinds.
var OptionalGaps = []GapKind{DaysOff, Expired, BeforeFirstPublish}

// BackfillLimit is the most runs of one backfill.
const BackfillLimit = scheduled.BackfillLimit

// A BackfillRequest names a live trigger (by default the first) and a range, both ends included.
type BackfillRequest struct {
	Trigger  string
	From, To time.Time
	// Include is those of OptionalGaps that are to run too.
	Include []GapKind
	// Inputs take the place of the trigger's values, for every run.
	Inputs flow.InputValues
	// DryRun only counts.
	DryRun bool
}

// A BackfillResult is the times that a backfill runs, or would.
type BackfillResult struct {
	// ID is the first run's, which all its runs have as RelatedID. It is 0 if nothing was queued.
	ID      int64
	Trigger string
	Times   []time.Time
	// Optional counts the range's times of each of OptionalGaps, included or not, as far as one more than BackfillLimit.
	Optional map[GapKind]int

	// inputs is for each trigger.Request.
	inputs string
}

// Backfill queues, oldest first and one at a time, the times in a range that were planned and have no success.
// They run on the live version, beside its live runs. With a problem, the result still has its Optional counts.
func (s *Service) Backfill(ctx context.Context, who auth.Actor, slug string, request BackfillRequest) (result BackfillResult, err error) {
	if err := access.Authorize(who, access.RunFlow, access.Any); err != nil {
		return result, err
	}
	if err := request.check(); err != nil {
		return result, err
	}
	if request.DryRun {
		err = s.store.Snapshot(ctx, func(r *store.Reader) error {
			row, err := usecase.FindFlow(r, slug)
			if err != nil {
				return err
			}
			result, _, err = s.findGaps(r, row, request)
			return err
		})
		return result, err
	}
	err = s.flows.ChangeFlow(ctx, who, access.RunFlow, slug, func(c *usecase.Change, row *store.Flow) error {
		var gaps []scheduled.Gap
		result, gaps, err = s.findGaps(&c.Reader, row, request)
		if err != nil || len(gaps) == 0 {
			return err
		}
		receipts, err := c.Engine.Submit(scheduled.Backfill(row.ID, result.Trigger, gaps, result.inputs, who.Name))
		if err != nil {
			return err
		}
		result.ID = receipts[0].Row.ID
		return s.Audit(c.Tx, who, "backfilled flow", slug, fmt.Sprintf("%d runs of %s", len(receipts), result.Trigger))
	})
	return result, err
}

// chooseSchedule is authoring.ChooseTrigger among schedules, as only they have past times.
func chooseSchedule(document flow.Document, id string) (string, error) {
	for _, t := range document.Triggers {
		if t.Monitor && (t.ID == id || id == "" && document.OnlyMonitors()) {
			return "", problem.New("trigger", "The trigger %q is a monitor. Its job runs elsewhere, so Belfry cannot backfill it.", t.ID)
		}
		if t.ID == id && !t.IsSchedule() {
			return "", problem.New("trigger", "The trigger %q is not a schedule, so it has no times to backfill.", id)
		}
	}
	document.Triggers = flow.Schedules(flow.FiringSchedulesIn(document.Triggers)...)
	if id == "" && len(document.Triggers) == 0 {
		return "", problem.New("trigger", "The live version has no schedule, so it has no times to backfill.")
	}
	return authoring.ChooseTrigger(document, id)
}

func (s *Service) findGaps(r *store.Reader, row *store.Flow, request BackfillRequest) (BackfillResult, []scheduled.Gap, error) {
	live, err := authoring.LiveVersion(r, row)
	if err != nil {
		return BackfillResult{}, nil, err
	}
	trigger, err := chooseSchedule(live.Flow, request.Trigger)
	if err != nil {
		return BackfillResult{}, nil, err
	}
	found, err := s.past(r, s.Instant()).Gaps(row.ID, trigger, ledger.At(request.From), ledger.At(request.To))
	if err != nil {
		return BackfillResult{}, nil, unknownTrigger(err, trigger)
	}
	result := BackfillResult{Trigger: trigger, Optional: map[GapKind]int{}}
	gaps := found[scheduled.Unmet]
	for _, kind := range OptionalGaps {
		result.Optional[kind] = len(found[kind])
		if slices.Contains(request.Include, kind) {
			gaps = append(gaps, found[kind]...)
		}
	}
	if len(gaps) > BackfillLimit {
		return result, nil, problem.New("to", "This range has more than 10,000 times to run, the limit for one backfill. Choose a shorter one.")
	}
	if len(request.Inputs) > 0 {
		result.inputs, err = request.checkInputs(live.Flow, trigger, len(gaps))
		if err != nil {
			return result, nil, err
		}
	}
	for _, gap := range gaps {
		result.Times = append(result.Times, gap.At.Time())
	}
	slices.SortFunc(result.Times, time.Time.Compare)
	return result, gaps, nil
}

// backfillInputBytes bounds what one transaction stores, as each run keeps its own copy of the inputs.
const backfillInputBytes = 32 << 20

// checkInputs gives "" for values that are the trigger's own, which need not be stored.
func (r BackfillRequest) checkInputs(document flow.Document, trigger string, runs int) (string, error) {
	inputs, problems := document.Inputs.Check(r.Inputs, document.InputsOf(trigger))
	inputs = unlessTriggersOwn(inputs, document, trigger)
	switch {
	case problems != nil:
		return "", problems
	case len(inputs)*runs > backfillInputBytes:
		return "", problem.New("to", "With these inputs, %s would be more than the limit of %s. Choose a shorter range.",
			format.Plural(runs, "run"), format.Bytes(backfillInputBytes))
	}
	return inputs, nil
}

func (r BackfillRequest) check() error {
	var problems problem.List
	if r.From.Unix() <= 0 {
		problems.Add("from", "Give the start of the range, in 1970 or later.")
	}
	if r.To.IsZero() {
		problems.Add("to", "Give the end of the range.")
	} else if r.To.Before(r.From) {
		problems.Add("to", "The end of the range is before its start.")
	}
	for i, kind := range r.Include {
		r.Include[i] = usecase.OneOf("include", string(kind), OptionalGaps, &problems)
	}
	return problems.Err()
}

// CancelBackfill cancels the unfinished runs of the backfill with this ID.
func (s *Service) CancelBackfill(ctx context.Context, who auth.Actor, id int64) error {
	if err := access.Authorize(who, access.RunFlow, access.Any); err != nil {
		return err
	}
	_, err := s.changeRun(ctx, who, id, "canceled backfill", func(c *usecase.Change, _ *store.Flow, first *store.Run) (*store.Run, error) {
		if first.Source != ledger.Backfill {
			return nil, refusal.New(refusal.ErrNotFound, "There is no backfill %d.", id)
		}
		return first, c.Engine.CancelBackfill(first, "Backfill canceled by "+who.Name)
	})
	return err
}
