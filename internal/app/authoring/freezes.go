package authoring

import (
	"fmt"
	"time"

	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// freezesFor returns the present and coming freezes of a flow with these tags. It leaves an error with r.
func freezesFor(r *store.Reader, tags []string, now ledger.Millis) ledger.Freezes {
	freezes, err := r.Freezes(now)
	if err != nil {
		r.Fail(err)
	}
	return freezes.For(tags)
}

// freezeFinder asks the database once for each flow. If that fails it finds no freeze, and the engine still refuses the run.
func freezeFinder(r *store.Reader, now ledger.Millis) func(flowID int64) ledger.Freeze {
	found := map[int64]ledger.Freeze{}
	return func(flowID int64) ledger.Freeze {
		if _, asked := found[flowID]; !asked {
			frozen, _ := r.FrozenFlows([]int64{flowID}, now)
			found[flowID] = frozen[flowID]
		}
		return found[flowID]
	}
}

// NextRunAt is a live trigger's stored next time or, if one of env's freezes skips that, its first run afterwards.
func NextRunAt(t *store.Trigger, live flow.Document, env schedule.Env) ledger.Millis {
	written, _ := live.TriggerByID(t.Name)
	if _, frozen := env.Freezes.At(t.NextAt); !frozen || !written.IsSchedule() {
		return t.NextAt
	}
	plan, _ := schedule.Compile(written.Schedule, WithState(env, t))
	if plan == nil {
		return 0
	}
	for run := range plan.Runs(t.NextAt.Time()) {
		return ledger.At(run.At)
	}
	return 0
}

// freezeNotices tells of the freezes that stop a trigger whose runs cannot be foreseen.
func freezeNotices(freezes ledger.Freezes, now time.Time) []string {
	var notices []string
	for _, freeze := range freezes {
		notices = append(notices, fmt.Sprintf("The freeze %s lets nothing start from %s to %s UTC.",
			freeze.Title(), format.DateTime(freeze.From.Time(), now), format.DateTime(freeze.Until.Time(), now)))
	}
	return notices
}
