package engine

import (
	"context"
	"errors"
	"fmt"

	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/internal/store"
)

// The errors with which a ping is refused.
var (
	ErrNoMonitor   = errors.New("the flow has no such live monitor")
	ErrTooManyJobs = fmt.Errorf("the monitor has %d jobs that have yet to end", ping.MostOpen)
)

// A heardPing is a ping with its answer.
type heardPing struct {
	ping.Ping
	flowID int64
	name   string
	// trigger is its monitor's row, once that is locked.
	trigger *store.Trigger
	// refusal is what is wrong with this ping alone.
	refusal error
}

// Ping tells a flow's live monitor of its job, and returns once that is on disk.
// Pings that arrive while others are being written share the next commit.
func (e *Engine) Ping(ctx context.Context, flowID int64, monitor string, p ping.Ping) error {
	heard := &heardPing{Ping: p, flowID: flowID, name: monitor}
	if err := e.pings.join(ctx, heard); err != nil {
		return err
	}
	return heard.refusal
}

// storePings serves many callers, so it goes by none of their contexts.
func (e *Engine) storePings(pings []*heardPing) error {
	ctx, cancel := context.WithTimeout(context.Background(), workTimeout)
	defer cancel()
	err := e.transact(ctx, (*store.EngineTx).ShareSchedules, func(c *Change) (err error) {
		defer recoverInto(&err)
		c.fillsCatalog = true
		return c.storePings(pings)
	})
	if err != nil {
		e.noteDeaf()
	}
	return err
}

func (c *Change) storePings(all []*heardPing) error {
	pings, err := c.lockMonitorsOf(all)
	if err != nil {
		return err
	}
	// A punctual ping may be here before the loop is.
	for _, t := range triggersOf(pings) {
		if t.WakeAt > 0 && t.WakeAt <= c.now {
			c.keep(c.update(t, func(u *update) error { return u.advance(c.now) }))
		}
	}
	if _, err := c.save(); err != nil {
		return err
	}
	early, err := c.hear(pings, true)
	if err != nil || len(early) == 0 {
		return err
	}
	for _, t := range triggersOf(early) {
		c.keep(c.update(t, func(u *update) error { return u.advance(t.NextAt) }))
	}
	if _, err := c.save(); err != nil {
		return err
	}
	_, err = c.hear(early, false)
	return err
}

// lockMonitorsOf gives each ping its trigger or its refusal, and returns those that have a trigger.
func (c *Change) lockMonitorsOf(pings []*heardPing) ([]*heardPing, error) {
	flowIDs := make([]int64, len(pings))
	for i, p := range pings {
		flowIDs[i] = p.flowID
	}
	triggers, err := c.open(c.tx.LockFlowTriggers(flowIDs...))
	if err != nil {
		return nil, err
	}
	byFlow := make(map[int64][]*store.Trigger, len(triggers))
	for _, t := range triggers {
		byFlow[t.FlowID] = append(byFlow[t.FlowID], t)
	}
	accepted := make([]*heardPing, 0, len(pings))
	for _, p := range pings {
		p.trigger = findTrigger(byFlow[p.flowID], p.name, false)
		p.refusal = c.checkMonitor(p.trigger)
		if p.refusal == nil {
			accepted = append(accepted, p)
		}
	}
	return accepted, nil
}

func (c *Change) checkMonitor(t *store.Trigger) error {
	if t == nil {
		return ErrNoMonitor
	}
	p, err := c.planOf(t)
	if err == nil && (p == nil || !p.policy.AwaitsPings) {
		return ErrNoMonitor
	}
	return err
}

func triggersOf(pings []*heardPing) []*store.Trigger {
	seen := make(map[int64]bool, len(pings))
	var triggers []*store.Trigger
	for _, p := range pings {
		if !seen[p.trigger.ID] {
			seen[p.trigger.ID] = true
			triggers = append(triggers, p.trigger)
		}
	}
	return triggers
}

// hear writes what pings say. It returns those that came early, for a time that has no row yet,
// with the later pings of the same monitors.
func (c *Change) hear(pings []*heardPing, mayBeEarly bool) (early []*heardPing, err error) {
	triggers := triggersOf(pings)
	monitors, err := c.loadMonitors(triggers)
	if err != nil {
		return nil, err
	}
	events, err := c.expire(triggers, monitors)
	if err != nil {
		return nil, err
	}
	putOff := map[int64]bool{}
	for _, p := range pings {
		t := p.trigger
		if putOff[t.ID] {
			early = append(early, p)
			continue
		}
		situation, err := c.pingSituation(t, mayBeEarly)
		if err != nil {
			return nil, err
		}
		match := monitors[t.ID].jobs.Hear(p.Ping, situation)
		switch match.Verdict {
		case ping.Applies:
			monitors[t.ID].changed = true
			events = append(events, jobEvent{trigger: t, job: match.Job, was: match.Was, ping: &p.Ping})
		case ping.Early:
			putOff[t.ID] = true
			early = append(early, p)
		case ping.TooMany:
			p.refusal = ErrTooManyJobs
		}
	}
	if err := c.writeJobs(events); err != nil {
		return nil, err
	}
	return early, c.saveMonitors(monitors)
}

func (c *Change) pingSituation(t *store.Trigger, mayBeEarly bool) (ping.Situation, error) {
	p, err := c.planOf(t)
	if err != nil {
		return ping.Situation{}, err
	}
	s := ping.Situation{Now: c.now, Grace: p.policy.Grace, Last: t.LastFireAt}
	if t.StretchID != 0 {
		s.LastSkipped = t.StretchEnd
	}
	_, s.Paused = c.stopAt(t, c.now)
	if _, stopped := c.stopAt(t, t.NextAt); mayBeEarly && !stopped {
		s.Next = t.NextAt
	}
	return s, nil
}

// stopAt is the outcome of a monitor's job during a freeze or a pause. Outside those, stopped is false.
func (c *Change) stopAt(t *store.Trigger, instant ledger.Millis) (_ lapse, stopped bool) {
	if v := c.versions[t.VersionID]; v != nil {
		if freeze, frozen := c.freezes.For(v.tags).At(instant); frozen {
			return lapse{status: ledger.Skipped, cause: ledger.CauseFreeze, reason: freezeReason(freeze)}, true
		}
	}
	pause, paused := c.pausesOf(t).at(instant)
	return lapse{status: ledger.Skipped, cause: ledger.CausePaused, reason: pauseReason(pause)}, paused
}
