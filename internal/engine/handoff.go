package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// handOff tells the triggers that follow their flows of rows that have just got their outcome. It only adds rows, so it
// takes no lock beyond the runs' own. The loop acts on them straight afterwards (follow.go).
func (c *Change) handOff(ended []*store.Run) error {
	told := slices.DeleteFunc(slices.Clone(ended), func(run *store.Run) bool { return c.unfollowed[run.FlowID] || !concernsFollowers(run) })
	if len(told) == 0 {
		return nil
	}
	followed, err := c.tx.HandOff(told)
	if followed {
		c.wakesEngines = true
	}
	return err
}

// concernsFollowers includes whatever became of a planned time, so that a period in which nothing succeeds is accounted for too.
func concernsFollowers(row *store.Run) bool {
	return row.Version > 0 && (row.Status == ledger.Succeeded || !row.ByHand() && !row.IsDayOff())
}

// publishFollows stores what a flow's new triggers follow. Its waiting periods are then judged by those.
func (c *Change) publishFollows(flowID int64, v *version) error {
	var follows []*store.Follow
	for _, definition := range v.triggers {
		for _, slug := range definition.Follows() {
			follows = append(follows, &store.Follow{FlowID: flowID, TriggerName: definition.ID, Followed: slug})
		}
	}
	concerned, err := c.tx.SetFollows(flowID, follows)
	if err != nil || !concerned {
		return err
	}
	return c.tx.WakePeriods(flowID)
}

// followedFlows is the flows whose results are stored without delay, because another waits for them.
// It decides nothing else, so it may be a little out of date.
type followedFlows struct {
	ids atomic.Pointer[map[int64]bool]
	// asOf is the store.NextWork.LastPublish at which they were read. It belongs to the loop's goroutine.
	asOf int64
}

func (f *followedFlows) has(flowID int64) bool {
	ids := f.ids.Load()
	return ids != nil && (*ids)[flowID]
}

func (f *followedFlows) refresh(ctx context.Context, from *store.Store, lastPublish int64) error {
	if lastPublish == f.asOf {
		return nil
	}
	found, err := from.Read(ctx).FollowedFlowIDs()
	if err != nil {
		return err
	}
	ids := make(map[int64]bool, len(found))
	for _, id := range found {
		ids[id] = true
	}
	f.ids.Store(&ids)
	f.asOf = lastPublish
	return nil
}
