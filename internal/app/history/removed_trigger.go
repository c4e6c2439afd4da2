package history

import (
	"belfry/internal/app/authoring"
	"belfry/internal/store"
)

// withRemovedTriggers finds, by ID, the rows that would run after all on a live version which no longer has their trigger.
func withRemovedTriggers(r *store.Reader, rows []*store.Run, flows map[int64]*store.Flow) (map[int64]bool, error) {
	var older []*store.Run
	var liveIDs []int64
	for _, row := range rows {
		owner := flows[row.FlowID]
		if owner != nil && !row.Ran() && row.Version > 0 && row.VersionID != owner.LiveVersionID {
			older = append(older, row)
			liveIDs = append(liveIDs, owner.LiveVersionID)
		}
	}
	live, err := versionDocuments(r, liveIDs)
	removed := map[int64]bool{}
	for _, row := range older {
		_, absent := authoring.ChooseTrigger(live[flows[row.FlowID].LiveVersionID], row.TriggerName)
		removed[row.ID] = absent != nil
	}
	return removed, err
}
