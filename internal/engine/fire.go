package engine

import (
	"context"
	"fmt"
	"time"

	"belfry/internal/runner"
	"belfry/internal/store"
)

const (
	batchSize = 500
	// backlogAge separates triggers that are only just due from a backlog, which must not hold them up.
	backlogAge = 5 * time.Second
	// examineBudget ends a batch early once it has gone through this many planned times.
	examineBudget = 20_000
)

// fire settles a batch of triggers that are just due, then one from the backlog, and counts them.
func (e *Engine) fire(ctx context.Context, earliest store.Millis) (int, error) {
	now := e.now()
	recent := now.Add(-backlogAge)
	handled, err := e.fireBatch(ctx, recent, now)
	if err != nil || earliest > recent {
		return handled, err
	}
	old, err := e.fireBatch(ctx, 0, recent)
	return handled + old, err
}

func (e *Engine) fireBatch(ctx context.Context, after, through store.Millis) (handled int, err error) {
	var started []*execution
	err = e.work(ctx, func(c *Change) error {
		triggers, err := c.take(c.tx.LockDueTriggers(after, through, batchSize))
		if err != nil {
			return err
		}
		claims, examined := c.newClaims(), 0
		for handled = 0; handled < len(triggers) && examined < examineBudget; handled++ {
			if s := c.settle(triggers[handled], func(s *settlement) error { return s.advance(c.now, false) }); s != nil {
				claims.takeDue(s)
				examined += s.examined
				c.keep(s)
			}
		}
		added, err := c.save()
		started = claims.executions(added)
		return err
	})
	if err == nil {
		e.start(started)
	}
	return handled, err
}

// claims is the runs that one transaction takes for this server.
type claims struct {
	change           *Change
	room, forCommand int
}

func (c *Change) newClaims() *claims {
	return &claims{change: c, room: c.engine.room(false), forCommand: c.engine.room(true)}
}

// takeDue claims those of a settlement's runs that can start at once. The rest stay queued for any server.
func (cl *claims) takeDue(s *settlement) {
	now := cl.change.now
	if _, paused := s.situation(now).pauseAt(now); paused {
		return
	}
	for _, e := range s.entries {
		if e.WakeAt > 0 && e.WakeAt <= now && cl.room > 0 && (!e.Commands || cl.forCommand > 0) {
			cl.take(&e.Run)
		}
	}
}

func (cl *claims) take(run *store.Run) {
	e := cl.change.engine
	run.Status, run.Owner, run.RanOn, run.WakeAt = store.Running, e.lease.id.Load(), e.config.Name, 0
	if cl.room--; run.Commands {
		cl.forCommand--
	}
}

func (cl *claims) executions(runs []*store.Run) []*execution {
	executions := make([]*execution, 0, len(runs))
	for _, run := range runs {
		if run.Owner != 0 {
			executions = append(executions, cl.change.engine.newExecution(run, cl.change.versions[run.VersionID]))
		}
	}
	return executions
}

// pickUp claims queued and waiting runs whose time has come, and counts them.
func (e *Engine) pickUp(ctx context.Context, commands bool) (int, error) {
	var started []*execution
	err := e.work(ctx, func(c *Change) error {
		started = nil
		room := min(e.room(commands), batchSize)
		if room <= 0 {
			return nil
		}
		ready, err := c.tx.LockReadyRuns(c.now, commands, room)
		if err != nil {
			return err
		}
		var runs, fresh []*store.Run
		for _, run := range ready {
			// The journal may not yet know that it put this one down.
			if !e.active.has(run.ID) {
				runs = append(runs, run)
				if run.StartedAt == 0 && run.Slot > 0 {
					fresh = append(fresh, run)
				}
			}
		}
		claims := c.newClaims()
		for _, run := range runs {
			claims.take(run)
		}
		if err := c.tx.RefreshLastSuccess(fresh); err != nil {
			return err
		}
		if started, err = c.reopen(runs); err != nil {
			return err
		}
		return c.tx.SaveRuns(runs)
	})
	if err != nil {
		return 0, err
	}
	e.start(started)
	return len(started), nil
}

// reopen readies stored runs to go on from their records.
func (c *Change) reopen(runs []*store.Run) ([]*execution, error) {
	ids := make([]int64, len(runs))
	for i, run := range runs {
		ids[i] = run.VersionID
	}
	if err := c.loadVersions(ids); err != nil {
		return nil, err
	}
	stored, err := c.tx.StepRecords(store.RunIDs(runs)...)
	if err != nil {
		return nil, err
	}
	byRun := map[int64][]*store.StepRecord{}
	for _, row := range stored {
		byRun[row.RunID] = append(byRun[row.RunID], row)
	}
	executions := make([]*execution, len(runs))
	for i, run := range runs {
		x := c.engine.newExecution(run, c.versions[run.VersionID])
		x.entry, x.awaited = runner.Entry(run.Entry), true
		if x.records, err = DecodeRecords(byRun[run.ID]); err != nil {
			x.fault = err
		}
		if run.Damaged != "" {
			x.fault = fmt.Errorf("its stored %s cannot be read", run.Damaged)
		}
		executions[i] = x
	}
	return executions, nil
}

func (e *Engine) start(executions []*execution) {
	e.active.add(executions)
	e.pool.add(executions)
}
