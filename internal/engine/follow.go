package engine

import (
	"context"
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// followUp acts on a batch of handoffs and of periods whose wait has run out, and returns when there are next any.
func (e *Engine) followUp(ctx context.Context, work store.NextWork, now ledger.Millis) (ledger.Millis, error) {
	if err := e.followed.refresh(ctx, e.store, work.LastPublish); err != nil {
		return 0, err
	}
	return doIfDue(work.FollowUp, now, func() (handled int, err error) {
		var claimed []*execution
		err = e.underLease(ctx, func(c *Change) (err error) {
			f := &following{Change: c, followers: map[triggerName]*follower{}}
			claimed, err = f.act()
			handled = f.handled
			return err
		})
		if err == nil {
			e.start(claimed)
		}
		return handled, err
	})
}

// A following is one transaction of followUp. A handoff is deleted in the same one that acts on it, so it counts once.
type following struct {
	*Change
	triggers  []*store.Trigger
	followers map[triggerName]*follower
	// inOrder is the followers as they were met.
	inOrder []*follower
	handled int
}

type triggerName struct {
	flowID int64
	name   string
}

func (f *following) act() ([]*execution, error) {
	alone, err := f.tx.TryFollowing()
	if err != nil || !alone {
		return nil, err
	}
	flowIDs, err := f.tx.FlowsToFollowUp(f.now, batchSize)
	if err != nil || len(flowIDs) == 0 {
		return nil, err
	}
	f.triggers, err = f.tx.LockFlowTriggers(flowIDs...)
	if err != nil {
		return nil, err
	}
	if err := f.loadVersionsOf(f.triggers); err != nil {
		return nil, err
	}
	if err := f.takeHandoffs(flowIDs); err != nil {
		return nil, err
	}
	if err := f.takeDuePeriods(flowIDs); err != nil {
		return nil, err
	}
	if err := f.submitAll(); err != nil {
		return nil, err
	}
	return f.claimAtOnce()
}

func (f *following) followerOf(flowID int64, name string) *follower {
	key := triggerName{flowID, name}
	if known := f.followers[key]; known != nil {
		return known
	}
	found := &follower{change: f.Change, triggerName: key}
	i := slices.IndexFunc(f.triggers, func(t *store.Trigger) bool { return t.FlowID == flowID && t.Name == name && !t.Trial })
	if i >= 0 {
		found.compile(f.triggers[i])
	}
	f.followers[key] = found
	f.inOrder = append(f.inOrder, found)
	return found
}

func (f *following) takeHandoffs(flowIDs []int64) error {
	handoffs, err := f.tx.TakeHandoffs(flowIDs, f.now, batchSize)
	if err != nil {
		return err
	}
	f.handled += len(handoffs)
	var left []*store.Handoff
	for _, handoff := range handoffs {
		follower := f.followerOf(handoff.FlowID, handoff.TriggerName)
		if follower.atFault {
			handoff.WakeAt = f.now.Add(faultRetry)
			left = append(left, handoff)
			continue
		}
		later, err := follower.hear(handoff)
		if err != nil {
			return err
		}
		if len(later) > 0 {
			handoff.SetTimes(later)
			left = append(left, handoff)
		}
	}
	return f.tx.AddHandoffs(left)
}

func (f *following) takeDuePeriods(flowIDs []int64) error {
	periods, err := f.tx.DuePeriods(flowIDs, f.now, batchSize)
	if err != nil {
		return err
	}
	f.handled += len(periods)
	for _, period := range periods {
		if err := f.followerOf(period.FlowID, period.TriggerName).wake(period); err != nil {
			return err
		}
	}
	return nil
}

// submitAll judges the periods that were touched, and submits what all followers ask for.
func (f *following) submitAll() error {
	var submissions []*submission
	for _, follower := range f.inOrder {
		if err := follower.judgePeriods(); err != nil {
			return err
		}
		if len(follower.batch.Requests) > 0 {
			submissions = append(submissions, &follower.submission)
		}
	}
	if _, err := f.save(); err != nil { // the triggers that were set aside
		return err
	}
	if len(submissions) > 0 {
		if err := f.submit(submissions); err != nil {
			return err
		}
	}
	var causes []*store.RunCause
	var periods []*store.Period
	for _, follower := range f.inOrder {
		if follower.refusal != nil {
			return follower.refusal
		}
		for i, receipt := range follower.receipts {
			causes = append(causes, follower.asked[i].answeredBy(receipt)...)
		}
		periods = append(periods, follower.periods...)
	}
	if err := f.tx.AddRunCauses(causes); err != nil {
		return err
	}
	if err := f.tx.SavePeriods(periods); err != nil {
		return err
	}
	return f.joinCompleted()
}

func (f *following) joinCompleted() error {
	for _, follower := range f.inOrder {
		for _, done := range follower.completed {
			if err := f.tx.JoinPeriods(done.period, done.nameBefore); err != nil {
				return err
			}
		}
	}
	return nil
}

// claimAtOnce saves the new runs a commit, where this server has room for them. The rest stay queued for any server.
func (f *following) claimAtOnce() ([]*execution, error) {
	room := f.engine.room()
	var claimed []*store.Run
	for _, follower := range f.inOrder {
		// Of several, the first may have been replaced already.
		if len(follower.receipts) > 1 && follower.plan.Policy().Overlap == schedule.OverlapReplace {
			continue
		}
		for _, receipt := range follower.receipts {
			if receipt.Row.WakeAt > 0 && room.use(receipt.Row) == "" {
				f.engine.claim(receipt.Row)
				claimed = append(claimed, receipt.Row)
			}
		}
	}
	return f.executionsOf(claimed), f.tx.SaveRuns(claimed)
}

// An occasion is what one request of a follower was made for.
type occasion struct {
	// period is nil for a single success.
	period    *store.Period
	successes store.Successes
}

func (o occasion) answeredBy(receipt trigger.Receipt) []*store.RunCause {
	if o.period != nil && !o.period.Closed {
		o.period.MissedID = receipt.Row.ID
	}
	var causes []*store.RunCause
	for slug, success := range o.successes {
		causes = append(causes, &store.RunCause{RunID: receipt.Row.ID, CauseID: success.RunID, Followed: slug})
	}
	return causes
}
