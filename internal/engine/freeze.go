package engine

import (
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// SaveFreeze plans a stop, in place of any of the same name. It counts from this instant on. It needs ChangeAll.
func (c *Change) SaveFreeze(freeze store.Freeze) error {
	if _, err := c.tx.EndFreeze(freeze.Name, c.now); err != nil {
		return err
	}
	freeze.SavedAt = c.now
	if err := c.tx.AddFreeze(&freeze); err != nil {
		return err
	}
	return c.followFreezes()
}

// DeleteFreeze ends a freeze at this instant, or returns store.ErrNotFound. It needs ChangeAll.
func (c *Change) DeleteFreeze(name string) error {
	found, err := c.tx.EndFreeze(name, c.now)
	if err != nil {
		return err
	}
	if !found {
		return store.ErrNotFound
	}
	return c.followFreezes()
}

// followFreezes undoes all that was settled ahead of time under the freezes as they were.
func (c *Change) followFreezes() error {
	c.wakesEngines = true
	if err := c.voidEveryHold(); err != nil {
		return err
	}
	if err := c.tx.WakeTriggersOnTime(); err != nil {
		return err
	}
	return c.tx.ThawRuns(c.now)
}

// followTags is for a flow that has just been published, whose tags may no longer be those of the freeze that its runs wait for.
func (c *Change) followTags(flowID int64) error {
	if _, some := c.freezes.At(c.now); !some {
		return nil
	}
	return c.tx.ThawRuns(c.now, flowID)
}

// loadFreezes reads those that may cover a time which the triggers have yet to record.
func (c *Change) loadFreezes(triggers []*store.Trigger) (err error) {
	since := c.now
	for _, t := range triggers {
		if t.WakeAt > 0 {
			since = min(since, t.RecordedUpTo)
		}
	}
	c.freezes, err = c.tx.Freezes(since)
	return err
}

// freezes is those that stop the trigger. A publish records the old version's times first, so each time goes by the tags of its day.
func (u *update) freezes() ledger.Freezes {
	if u.plan == nil {
		return nil
	}
	return u.change.freezes.For(u.plan.version.tags)
}

// skipFrozen goes by a planned time itself, whatever its jitter, as the preview does.
func (a *admission) skipFrozen(requests []trigger.Request) {
	if a.policy.QueuesWhilePaused || len(a.freezes) == 0 {
		return
	}
	for i := range requests {
		request := &requests[i]
		at := request.At
		if a.timetable == nil {
			at = request.DueAt
		}
		freeze, frozen := a.freezes.At(at)
		if frozen && request.MayBeStopped() {
			request.Cause = ledger.CauseFreeze
			request.Reason = freezeReason(freeze)
		}
	}
}

func freezeReason(freeze ledger.Freeze) string { return "Skipped for the freeze " + freeze.Title() }

// putOffFrozen has the queued runs of frozen flows sleep until the freeze ends, and returns the others.
// Asleep, they cost the search for work nothing. A change of freezes or of tags wakes them.
func (c *Change) putOffFrozen(ready []*store.Run) ([]*store.Run, error) {
	frozen, err := c.tx.FrozenRuns(ready, c.now)
	if len(frozen) == 0 {
		return ready, err
	}
	var others []*store.Run
	for _, run := range ready {
		freeze, stopped := frozen[run.ID]
		if !stopped {
			others = append(others, run)
			continue
		}
		run.WakeAt = freeze.Until
		run.QueuedFor = ledger.ForThaw
		// Without a QueuedAt, no alert counts the wait.
		run.QueuedAt = 0
	}
	return others, err
}

// A FrozenError refuses what a person asks for during a freeze.
type FrozenError struct{ ledger.Freeze }

func (e FrozenError) Error() string { return "the freeze " + e.Name + " is in force" }

// passFreeze lets a person start a run of a flow, or returns a FrozenError. If they override a freeze, it logs that.
// A draft's tags count beside the live version's.
func (c *Change) passFreeze(flowID int64, v *version, actor string, override bool) error {
	if _, some := c.freezes.At(c.now); !some {
		return nil
	}
	live, err := c.tx.FrozenFlows([]int64{flowID}, c.now)
	if err != nil {
		return err
	}
	freezes := ledger.Freezes{live[flowID]}
	if v.number == 0 {
		freezes = append(freezes, c.freezes.For(v.tags)...)
	}
	freeze, frozen := freezes.At(c.now)
	if !frozen {
		return nil
	}
	if !override {
		return FrozenError{freeze}
	}
	owner, err := c.tx.FlowByID(flowID)
	if err != nil {
		return err
	}
	return c.tx.Audit(store.AuditEntry{At: c.now, Actor: actor, Action: "overrode freeze", Subject: owner.Slug, Detail: freeze.Name})
}

// passFreezeByHand is passFreeze for the new runs of a batch. A backfill needs no leave, as its runs wait.
func (b *submitter) passFreezeByHand(batch trigger.Batch, t *store.Trigger) error {
	if batch.Source != ledger.Manual || len(b.freezes) == 0 {
		return nil
	}
	return b.passFreeze(batch.FlowID, b.versionFor(batch, t), batch.ByHand.Actor, batch.ByHand.Override)
}

// PassFreeze is for a caller that has just resumed a run.
func (c *Change) PassFreeze(resumed *store.Run, override bool) error {
	if err := c.loadVersions([]int64{resumed.VersionID}); err != nil {
		return err
	}
	return c.passFreeze(resumed.FlowID, c.versions[resumed.VersionID], resumed.ResumedBy, override)
}
