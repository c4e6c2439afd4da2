package engine

import (
	"errors"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// finish gives a run its outcome. Without a reason it keeps the one that it started with, such as a move.
func finish(run *store.Run, status ledger.Status, reason string, now ledger.Millis) {
	run.Status = status
	run.FinishedAt = now
	run.Owner = 0
	run.WakeAt = 0
	run.QueuedAt = 0
	run.Turn = store.HasTurn
	run.Cancel = ""
	if reason != "" {
		run.Reason = store.Text(reason)
	}
}

// afterEnding does what follows from runs reaching their outcome, once they are saved so.
// Their triggers must be locked.
func (c *Change) afterEnding(runs []*store.Run) error {
	if len(runs) == 0 {
		return nil
	}
	if err := c.noteSuccesses(runs); err != nil {
		return err
	}
	if err := c.handOff(runs); err != nil {
		return err
	}
	lanes := make([]int64, len(runs))
	for i, run := range runs {
		lanes[i] = run.LaneID
	}
	passed, err := c.tx.PassTurn(lanes, c.now)
	if err != nil {
		return err
	}
	if passed {
		c.wakesEngines = true
	}
	return c.observe(runs)
}

// noteSuccesses moves the triggers' last success on, and records what the runs have made good.
func (c *Change) noteSuccesses(ended []*store.Run) error {
	var ofTriggers []*store.Run
	for _, run := range ended {
		if run.Status != ledger.Succeeded {
			continue
		}
		if movesLastSuccess(run) {
			ofTriggers = append(ofTriggers, run)
		}
		if run.StandsFor == 0 && run.ResumedBy == "" {
			continue
		}
		if err := c.tx.MakeGood(run, c.now); err != nil {
			return err
		}
	}
	return c.tx.NoteSuccesses(ofTriggers)
}

func (c *Change) observe(rows []*store.Run) error {
	if len(rows) == 0 {
		return nil
	}
	for _, observer := range c.engine.config.Observers {
		if err := c.show(observer, rows); err != nil {
			return err
		}
	}
	return nil
}

// show narrows a damaged row of the observer's own down to the runs that it concerns, which go unobserved.
func (c *Change) show(observer Observer, rows []*store.Run) error {
	err := observer.Observe(c.tx.Tx, rows)
	if !errors.Is(err, store.ErrDamaged) {
		return err
	}
	if len(rows) == 1 {
		c.engine.log.Error("a run was stored without its alerts or figures", "run", rows[0].ID, "error", err)
		return nil
	}
	half := len(rows) / 2
	if err := c.show(observer, rows[:half]); err != nil {
		return err
	}
	return c.show(observer, rows[half:])
}
