package authoring

import (
	"belfry/internal/app/usecase"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A Head is a flow's standing facts, without its documents.
type Head struct {
	ID   int64
	Slug string
	// Name and Tags are the draft's.
	Name string
	Tags []string
	// Revision counts the draft's changes.
	Revision int64
	// LiveVersionID and LiveNumber are 0 until the first publish.
	LiveVersionID, LiveNumber int64
	// Differs says that the draft is not the live version.
	Differs bool
	// Operators says that the live version lets operators run it.
	Operators bool
	// TrialUntil is when the trial pauses itself, or 0 if it is switched off.
	TrialUntil ledger.Millis
	// Pause is the flow's own, and zero unless that is in force.
	Pause   ledger.Pause
	SavedAt ledger.Millis
	SavedBy string
	// Deleted is for a flow that is kept only until its runs are gone.
	Deleted bool
}

// HeadOf returns a stored flow as it stands at now.
func HeadOf(row *store.Flow, now ledger.Millis) Head {
	return Head{
		ID: row.ID, Slug: row.Slug, Name: row.Name, Tags: row.TagList(), Revision: row.Revision,
		LiveVersionID: row.LiveVersionID, LiveNumber: row.LiveNumber, Differs: row.Differs, Operators: row.Operators, TrialUntil: row.TrialUntil,
		Pause: usecase.InForce(row.Pause, now), SavedAt: row.SavedAt, SavedBy: row.SavedBy, Deleted: row.DeletedAt != 0,
	}
}

// A State is a word for whether a flow fires.
type State string

// The states.
const (
	StateLive   State = "live"
	StatePaused State = "paused"
	StateDraft  State = "draft"
)

// StateOf is a flow's state, given its triggers. A published flow counts as paused wherever pauses keep all of it from firing.
func StateOf(head Head, triggers []*store.Trigger, allPaused bool, now ledger.Millis) State {
	var live, paused int
	for _, t := range triggers {
		if t.Trial || t.VersionID == 0 {
			continue
		}
		live++
		if t.Pause.InForce(now) {
			paused++
		}
	}
	switch {
	case head.Pause.Until != 0:
		return StatePaused
	case head.LiveVersionID == 0:
		return StateDraft
	case allPaused || live > 0 && paused == live:
		return StatePaused
	}
	return StateLive
}
