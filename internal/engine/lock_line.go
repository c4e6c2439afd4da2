package engine

import (
	"context"
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	// lookAlong is how many runs of one line a transaction reads at most, however long the line is.
	lookAlong = 50
	// sweepLinesEvery is how often whole lines are searched for runs that joined at an old place, as after a pause.
	sweepLinesEvery = 30 * time.Second
)

func forLock(name string) string { return "the lock " + name }

// splitOffLines parts the heads of flows' backlogs from those of locks' lines.
func splitOffLines(heads []store.QueueHead) (backlogs, lines []store.QueueHead) {
	for _, head := range heads {
		if _, isLine := store.ParseLockLine(head.Queue); isLine {
			lines = append(lines, head)
		} else {
			backlogs = append(backlogs, head)
		}
	}
	return backlogs, lines
}

// workOffLines starts the runs at the heads of lines whose locks have room, and returns when to look next.
// A lock that is full costs no write. The end of one of its holders wakes the loop.
func (e *Engine) workOffLines(ctx context.Context, heads []store.QueueHead, now ledger.Millis) (ledger.Millis, error) {
	names := make([]string, len(heads))
	for i, head := range heads {
		names[i], _ = store.ParseLockLine(head.Queue)
	}
	holders, err := e.store.Read(ctx).LockHolders(names)
	if err != nil {
		return 0, err
	}
	next := ledger.Forever
	var free, held []string
	for i, head := range heads {
		if head.At > now {
			next = min(next, head.At)
			continue
		}
		if !holders[names[i]].Full() {
			free = append(free, names[i])
		}
		if len(holders[names[i]]) > 0 && head.At.Add(explainAfter) <= now {
			held = append(held, head.Queue)
		}
	}
	if err := e.explainLines(ctx, held, now); err != nil {
		return 0, err
	}
	if len(free) == 0 || e.room().total <= 0 {
		return next, nil
	}
	again, err := e.grantLocks(ctx, free)
	return min(next, again), err
}

// explainLines has the runs that have joined some lines say what they wait for, which alerts go by.
// It is explainQueue with one transaction for all, as there may be thousands of locks.
func (e *Engine) explainLines(ctx context.Context, queues []string, now ledger.Millis) error {
	state := &e.loop.lines
	until := now.Add(-explainAfter)
	if len(queues) == 0 || until.Sub(state.locksExplained).Abs() < explainAfter {
		return nil
	}
	from := state.locksExplained
	if now.Sub(state.locksSwept).Abs() >= sweepLinesEvery {
		from = 0
		state.locksSwept = now
	}
	err := e.underLease(ctx, func(c *Change) error { return c.tx.ExplainLines(c.now, queues, forLock(""), from, until) })
	if err == nil {
		state.locksExplained = until
	}
	return err
}

// A granting gives locks to runs within one transaction.
type granting struct {
	*Change
	room    room
	granted []*store.Run
	holders []*store.LockHolder
	// unsure says that some run may be able to start all the same, and will not wake the loop when it can.
	unsure bool
	// moved says that a freeze has taken a run from the head of a line.
	moved bool
}

// grantLocks claims and starts the runs that can have these locks, and returns when to look next.
func (e *Engine) grantLocks(ctx context.Context, names []string) (ledger.Millis, error) {
	var g granting
	var claimed []*execution
	err := e.underLease(ctx, func(c *Change) (err error) {
		g = granting{Change: c, room: e.room()}
		claimed, err = g.grantAll(names)
		return err
	})
	if err != nil {
		return 0, err
	}
	e.start(claimed)
	switch {
	case len(claimed) > 0 || g.moved:
		return g.now, nil
	case g.unsure:
		return g.now.Add(contendedSleep), nil
	}
	return ledger.Forever, nil
}

func (g *granting) grantAll(names []string) ([]*execution, error) {
	alone, err := g.tx.TryGranting()
	if err != nil || !alone {
		g.unsure = true
		return nil, err
	}
	// Read again, as another server may have granted them meanwhile.
	holders, err := g.tx.LockHolders(names)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if len(g.granted) >= batchSize || g.room.total <= 0 {
			break
		}
		if err := g.grant(name, holders[name]); err != nil {
			return nil, err
		}
	}
	if len(g.granted) == 0 {
		return nil, nil
	}
	if err := g.tx.AddLockHolders(g.holders); err != nil {
		return nil, err
	}
	if err := g.tx.SaveQueues(g.granted); err != nil {
		return nil, err
	}
	return g.claimAll(g.granted, g.granted)
}

// grant goes along one line until a run has to wait. None behind that may overtake it.
func (g *granting) grant(name string, holders store.Holders) error {
	if holders.Full() {
		return nil
	}
	// Only a lock that some run shares is worth reading more than one for. The loop comes straight back after a grant.
	wanted := 1
	if len(holders) > 0 {
		wanted = min(int(holders[0].Most)-len(holders), lookAlong)
	}
	runs, err := g.tx.LockFirstInLine(g.now, store.LockLine(name), wanted)
	if err != nil {
		return err
	}
	// The committer may not yet know that it has put a run down.
	if len(runs) == 0 || slices.ContainsFunc(store.RunIDs(runs), g.engine.active.has) {
		g.unsure = true
		return nil
	}
	free, err := g.putOffFrozen(runs)
	if err != nil {
		return err
	}
	if len(free) < len(runs) {
		g.moved = true
		return g.tx.SaveRuns(runs)
	}
	locks, err := g.locksOf(runs)
	if err != nil {
		return err
	}
	for i, run := range runs {
		if locks[i].name != name {
			return g.lineUp([]*store.Run{run}) // it was queued while its flow's lock was changing
		}
		if !holders.Admit(locks[i].most) {
			return nil
		}
		if lack := g.takeOutOfLine(run); lack != "" {
			return g.explainFirst(run, lack)
		}
		holder := locks[i].heldBy(run)
		holders = append(holders, holder)
		g.holders = append(g.holders, holder)
	}
	return nil
}

// takeOutOfLine accepts a run if this server has room for it, and otherwise returns what it lacks.
// So no run holds a lock while it waits for a server.
func (g *granting) takeOutOfLine(run *store.Run) string {
	line := run.Queue
	run.Queue = g.queueAfterLine(run)
	lack := g.room.use(run)
	if lack != "" {
		run.Queue = line
		return lack
	}
	g.granted = append(g.granted, run)
	return ""
}

func (g *granting) explainFirst(run *store.Run, lack string) error {
	if run.QueuedFor == lack && run.QueuedAt > 0 || run.WakeAt.Add(explainAfter) > g.now {
		return nil
	}
	explain(run, lack)
	return g.tx.SaveQueues([]*store.Run{run})
}
