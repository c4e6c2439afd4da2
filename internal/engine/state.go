package engine

import (
	"cmp"
	"maps"
	"slices"

	"belfry/internal/flowstate"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// statesAtOnce bounds the memory that one commit takes, as each state may have a megabyte.
const statesAtOnce = 50

// keepStates stores what runs that have succeeded remember. It comes before they are saved,
// as one whose values are not kept says why in its reason.
func (c *Change) keepStates(ended []*store.Run) error {
	var byFlow map[int64][]*store.Run
	for _, run := range ended {
		switch {
		case run.Remembered == nil:
		case run.Version == 0 || run.Source == ledger.Trial:
			explainNotKept(run, "this is a run of a draft")
		default:
			if byFlow == nil {
				byFlow = map[int64][]*store.Run{}
			}
			byFlow[run.FlowID] = append(byFlow[run.FlowID], run)
		}
	}
	for flowIDs := range slices.Chunk(slices.Sorted(maps.Keys(byFlow)), statesAtOnce) {
		rows, err := c.tx.LockFlowStates(flowIDs)
		if err != nil {
			return err
		}
		for _, row := range rows {
			keepState(row, byFlow[row.FlowID], c.now)
		}
		if err := c.tx.SaveFlowStates(rows); err != nil {
			return err
		}
	}
	return nil
}

func keepState(row *store.FlowState, runs []*store.Run, now ledger.Millis) {
	state, damage := row.State()
	slices.SortFunc(runs, func(a, b *store.Run) int { return cmp.Compare(a.ID, b.ID) })
	for _, run := range runs {
		objection := damage
		if damage == nil {
			writer := flowstate.Run{ID: run.ID, ActsFor: run.ScheduledAt, StartedAt: run.StartedAt, Occasion: occasionOf(run)}
			state, objection = state.Keep(*run.Remembered, writer, now)
		}
		run.StateRefused = objection != nil
		if run.StateRefused {
			explainNotKept(run, objection.Error())
		}
	}
	if damage == nil {
		row.Data = string(state.Encode())
	}
}

func occasionOf(run *store.Run) flowstate.Occasion {
	switch {
	case run.Source == ledger.Manual && run.StandsFor != 0:
		return flowstate.StandIn
	case run.HasRule():
		return flowstate.Planned
	case run.ScheduledAt >= run.DueAt && run.RelatedID == 0:
		return flowstate.Immediate
	case run.ByHand():
		return flowstate.Past
	}
	return flowstate.Planned
}

func explainNotKept(run *store.Run, why string) {
	sentence := store.Text(flowstate.NotKept + ": " + why)
	if run.Reason != "" {
		sentence = run.Reason + ". " + sentence
	}
	run.Reason = sentence
}
