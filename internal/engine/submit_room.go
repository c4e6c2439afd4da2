package engine

import (
	"errors"

	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// ErrQueueFull is the error of submitting to a trigger that RefusesWhenFull, and is full.
var ErrQueueFull = errors.New("as many runs are queued as may be")

// stopped reports whether a pause or a freeze keeps the lane's runs from starting.
func (a *admission) stopped() bool {
	_, paused := a.pauses.at(a.now)
	_, frozen := a.freezes.At(a.now)
	return paused || frozen
}

// makeRoom applies RefusesWhenFull to so many new requests.
func (b *submitter) makeRoom(a *admission, requests int) error {
	if !a.policy.RefusesWhenFull {
		return nil
	}
	stopped := a.stopped()
	// A run that cannot start is in nobody's way, so the rest line up behind it.
	if stopped && (a.policy.Overlap == schedule.OverlapSkip || a.policy.Overlap == schedule.OverlapWait) {
		a.policy.Overlap = schedule.OverlapQueue
	}
	if a.policy.Overlap == schedule.OverlapReplace || !stopped && a.policy.Overlap != schedule.OverlapQueue {
		return nil
	}
	lane := a.template.LaneID
	if _, counted := b.queued[lane]; !counted {
		queued, err := b.tx.CountQueued(lane)
		if err != nil {
			return err
		}
		b.queued[lane] = queued
	}
	if b.queued[lane]+requests > trigger.QueueLimit {
		return ErrQueueFull
	}
	b.queued[lane] += requests
	return nil
}

// loadLane gives an admission its unfinished runs, and reports whether it has. Under overlap: allow
// nothing depends on them, and a busy trigger may have thousands.
func (b *submitter) loadLane(a *admission) (loaded bool, err error) {
	id := a.template.LaneID
	a.lane, loaded = b.lanes[id]
	if loaded || a.policy.Overlap == schedule.OverlapAllow {
		return loaded, nil
	}
	if a.policy.EndlessQueue && a.policy.Overlap == schedule.OverlapQueue {
		// A queue that has begun is simply joined, however long it is.
		a.lane, err = b.tx.FirstAwaitingTurn(id)
		if err != nil || len(a.lane) > 0 {
			return false, err
		}
	}
	if err := b.readLane(a); err != nil {
		return false, err
	}
	for _, row := range b.unsaved.rows {
		if row.LaneID == id && row.Ran() {
			a.lane = append(a.lane, &row.Run)
		}
	}
	return true, nil
}

// readLane also tells the admission of a success that is not stored yet, since the run that starts in its place must know of it.
func (b *submitter) readLane(a *admission) error {
	id := a.template.LaneID
	if id == store.NoLane {
		return nil
	}
	ended, err := b.loadLanes([]int64{id})
	for _, run := range ended {
		if movesLastSuccess(run) {
			a.template.LastSuccessAt = max(a.template.LastSuccessAt, run.PlannedAt)
		}
	}
	a.lane = b.lanes[id]
	return err
}

// takeIDs reserves IDs for all the requests still to come at once, as each reservation is a statement.
func (b *submitter) takeIDs(n int) (ids []int64, err error) {
	if len(b.ids) < n {
		b.ids, err = b.tx.NewRunIDs(max(n, b.toCome))
		if err != nil {
			return nil, err
		}
	}
	ids = b.ids[:n]
	b.ids = b.ids[n:]
	return ids, nil
}
