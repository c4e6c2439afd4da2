package engine

import (
	"context"
	"sync/atomic"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	// explainAfter is how long a run is left for a server with room before its row says what it lacks.
	explainAfter = 500 * time.Millisecond
	// Listing backlogs takes at most one part in listingShare of the loop's time.
	listingShare = 10
)

// lineState is what the loop remembers of runs that wait in the database.
type lineState struct {
	nextListing time.Time
	// explained is, by queue, the instant up to which its runs say what they lack.
	explained map[string]ledger.Millis
	// locksExplained is the same for all locks' lines, and locksSwept when those were last gone through from their heads.
	locksExplained, locksSwept ledger.Millis
	// crowded says that some run lacks room, so that any change in what runs use may matter. Any goroutine may read it.
	crowded atomic.Bool
}

func (e *Engine) wakeIfCrowded() {
	if e.loop.lines.crowded.Load() {
		e.wake()
	}
}

func putInBacklog(run *store.Run, lack string) {
	explain(run, lack)
	if run.Queue != suspectsQueue {
		run.Queue = store.FlowBacklog(run.FlowID, run.Queue)
	}
}

func explain(run *store.Run, lack string) {
	run.QueuedFor = lack
	run.QueuedAt = run.WakeAt
}

// workOffBacklogs picks up runs of the flows that are within their share again, and returns when to look next.
func (e *Engine) workOffBacklogs(ctx context.Context, exist bool) (ledger.Millis, error) {
	if !exist {
		return ledger.Forever, nil
	}
	now := e.now()
	began := time.Now()
	if early := e.loop.lines.nextListing.Sub(began); early > 0 {
		return now.Add(early + time.Millisecond), nil
	}
	beganByClock := e.store.Now()
	heads, err := e.store.Read(ctx).FlowBacklogs(now)
	if err != nil {
		return 0, err
	}
	// A test's clock that stood still owes no rest, or the machine's speed would decide when its runs start.
	took := min(time.Since(began), e.store.Now().Sub(beganByClock))
	e.loop.lines.nextListing = began.Add(listingShare * took)
	heads, lines := splitOffLines(heads)
	next, err := e.workOffLines(ctx, lines, now)
	if err != nil {
		return 0, err
	}
	room := e.room()
	var queues []string
	var first ledger.Millis
	for _, head := range heads {
		if room.in(head.Queue) <= 0 {
			continue
		}
		if len(queues) == 0 {
			first = head.At
		}
		queues = append(queues, head.Queue)
	}
	again, err := doIfDue(first, now, func() (int, error) { return e.pickUp(ctx, queues[:min(len(queues), batchSize)]...) })
	return min(next, again), err
}

// workOffQueues picks up runs from each queue that there is room for, and returns when to look next.
func (e *Engine) workOffQueues(ctx context.Context, work store.NextWork, now ledger.Millis) (ledger.Millis, error) {
	next := ledger.Forever
	crowded := work.Backlogs
	for _, head := range work.Queues {
		room := e.room()
		left, lack := room.judge(0, head.Queue)
		var again ledger.Millis
		var err error
		if left > 0 {
			again, err = doIfDue(head.At, now, func() (int, error) { return e.pickUp(ctx, head.Queue) })
		} else {
			crowded = true
			again, err = e.explainQueue(ctx, head, lack, now)
		}
		if err != nil {
			return 0, err
		}
		next = min(next, again)
	}
	if wasCrowded := e.loop.lines.crowded.Swap(crowded); crowded && !wasCrowded {
		return now, nil // room may have been made before anyone knew to say so
	}
	return next, nil
}

// explainQueue has the runs of a full queue say what they lack. The run that makes room wakes the loop.
func (e *Engine) explainQueue(ctx context.Context, head store.QueueHead, lack string, now ledger.Millis) (ledger.Millis, error) {
	lines := &e.loop.lines
	from := lines.explained[head.Queue]
	if from > now {
		from = 0 // the clock went back
	}
	until := now.Add(-explainAfter)
	if head.At > until || from.Add(explainAfter) > until {
		return ledger.Forever, nil
	}
	var runs []*store.Run
	err := e.underLease(ctx, func(c *Change) (err error) {
		runs, err = c.tx.LockUnexplainedRuns(c.now, head.Queue, from, until, batchSize)
		if err != nil {
			return err
		}
		for _, run := range runs {
			explain(run, lack)
		}
		return c.tx.SaveRuns(runs)
	})
	if err != nil || len(runs) == batchSize {
		return now, err
	}
	if lines.explained == nil {
		lines.explained = map[string]ledger.Millis{}
	}
	lines.explained[head.Queue] = until
	return ledger.Forever, nil
}
