package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/store"
)

// faultRetry is how often a trigger that is set aside is tried again.
const faultRetry = time.Minute

// A settlement brings one locked trigger's ledger up to date. It works on a copy and writes
// nothing, so a fault leaves no trace and a result may be thrown away.
type settlement struct {
	change  *Change
	row     *store.Trigger
	trigger store.Trigger
	plan    *plan
	lane    []*store.Run
	// replaces is the schedule.Env.Replaces of a trigger that is going live.
	replaces func() []schedule.Trigger

	entries   []*entry
	replaced  []*store.Run
	examined  int
	freesLane bool
	// rewritten says that more changed than the columns that firing moves.
	rewritten bool
	// joinsOpen says that the first entry directly follows the trigger's open row.
	joinsOpen bool
}

// settle applies steps to a trigger. If its rows cannot be read, it is set aside and the result is nil.
func (c *Change) settle(t *store.Trigger, steps func(*settlement) error) *settlement {
	s := &settlement{change: c, row: t, trigger: *t, lane: c.lanes[t.ID]}
	s.joinsOpen = t.OpenID != 0 && t.OpenThrough == t.Through
	err := s.guarded(steps)
	if err == nil {
		return s
	}
	if t.Fault == "" {
		c.engine.log.Error("a trigger is set aside", "flow_id", t.FlowID, "trigger", t.Name, "error", err)
	}
	t.Fault, t.WakeAt = store.Text("This trigger cannot fire: "+err.Error()), c.now.Add(faultRetry)
	c.setAside = append(c.setAside, t)
	return nil
}

func (s *settlement) guarded(steps func(*settlement) error) (err error) {
	defer recoverInto(&err)
	t := &s.trigger
	if t.Damaged != "" {
		return fmt.Errorf("its stored %s cannot be read", t.Damaged)
	}
	if t.Fault != "" {
		t.Fault, s.rewritten = "", true
	}
	if t.VersionID != 0 {
		if s.plan, err = s.change.planOf(t); err != nil {
			return err
		}
	}
	if err := steps(s); err != nil {
		return err
	}
	s.lookAhead()
	return nil
}

func (c *Change) planOf(t *store.Trigger) (*plan, error) {
	if p, ok := c.engine.catalog.plans.Get(t.ID); ok && p.revision == t.Revision {
		return p, nil
	}
	states, err := States(t)
	if err != nil {
		return nil, err
	}
	p, err := compilePlan(t, c.versions[t.VersionID], schedule.Env{Now: t.Through.Time(), States: states, Calendar: c.calendars})
	if err == nil && c.caching {
		c.engine.catalog.plans.Add(t.ID, p)
	}
	return p, err
}

// replan gives the trigger a new version or new states.
func (s *settlement) replan(v *version, states schedule.States, now store.Millis) (err error) {
	t := &s.trigger
	// Random, because a count could repeat after a rollback and match a cached plan.
	t.Revision, t.VersionID, s.rewritten = rand.Int64(), v.id, true
	env := schedule.Env{Now: now.Time(), States: states, Calendar: s.change.calendars, Replaces: s.replaces}
	if s.plan, err = compilePlan(t, v, env); err != nil {
		return err
	}
	return s.remember(s.plan.States())
}

func (s *settlement) remember(states schedule.States) error {
	encoded, err := json.Marshal(states)
	s.trigger.States = string(encoded)
	return err
}

// advance settles the times up to now, passing through the end of any pause on the way.
func (s *settlement) advance(now store.Millis, final bool) error {
	t := &s.trigger
	for end := s.pauseEnd(); end <= now; end = s.pauseEnd() {
		if err := s.decideThrough(now, end-1, true); err != nil {
			return err
		}
		// No row spans a resume, at which intervals count afresh.
		t.Through, s.joinsOpen = max(t.Through, end-1), s.joinsOpen && len(s.entries) > 0
		if t.Pause.Until == end {
			t.Pause = store.Pause{}
		}
		if t.FlowPausedUntil == end {
			t.SetFlowPause(store.Pause{})
		}
		if s.rewritten = true; s.plan != nil {
			if err := s.replan(s.plan.version, s.plan.Resumed(end.Time()), end); err != nil {
				return err
			}
		}
	}
	return s.decideThrough(now, now, final)
}

// pauseEnd is the first end of the trigger's own pause or its flow's.
func (s *settlement) pauseEnd() store.Millis {
	end := store.Forever
	for _, until := range []store.Millis{s.trigger.Pause.Until, s.trigger.FlowPausedUntil} {
		if until > 0 {
			end = min(end, until)
		}
	}
	return end
}

func (s *settlement) situation(now store.Millis) *situation {
	t, pauses := &s.trigger, s.change.pauses
	if t.Pause.At > 0 || t.FlowPausedAt > 0 {
		pauses = slices.Concat([]store.Pause{t.Pause, t.FlowPause()}, pauses)
	}
	return &situation{plan: s.plan, now: now, through: t.Through, pauses: pauses, started: t.Started,
		unfinished: s.lane, outage: &s.change.outage}
}

func (s *settlement) decideThrough(now, limit store.Millis, final bool, extra ...moment) error {
	if s.plan == nil {
		return nil
	}
	at := s.situation(now)
	at.limit, at.final, at.extra = limit, final, extra
	if expiry := s.trigger.ExpiresAt; expiry > 0 {
		at.limit = min(limit, expiry)
	}
	if err := s.restartPeriods(at); err != nil {
		return err
	}
	made, t := decide(at), &s.trigger
	t.Through, s.examined, s.freesLane = made.through, s.examined+made.examined, made.freesLane
	s.entries, s.replaced = append(s.entries, made.entries...), append(s.replaced, made.replaced...)
	for _, e := range made.entries {
		s.identify(e)
		switch {
		case e.Ran():
			t.Started, t.LastFireAt = t.Started+1, max(t.LastFireAt, e.PlannedAt)
			s.lane = append(s.lane, &e.Run)
		case e.Cause == store.CauseOverlap:
			t.OverlapSkips += e.Count
		}
	}
	return nil
}

// restartPeriods handles rules with measure: started. Only the first of their due times was ever planned:
// it becomes an extra time, and the rule counts on from now.
func (s *settlement) restartPeriods(at *situation) error {
	var states schedule.States
	for _, rule := range slices.Sorted(maps.Keys(s.plan.fromStart)) {
		first, ok := firstTime(s.plan.fromStart[rule], at.through)
		if !ok || store.At(first.At) > at.limit {
			continue
		}
		first.Rule = rule
		m := at.lone(first)
		if m.due > at.now && !at.final {
			continue
		}
		if states == nil {
			states = maps.Clone(s.plan.States())
		}
		at.extra = append(at.extra, m)
		states[s.plan.RuleKey(rule)] = schedule.RuleState{Anchor: int64(at.now)}
	}
	if states == nil {
		return nil
	}
	err := s.replan(s.plan.version, states, at.now)
	at.plan = s.plan
	return err
}

// identify fills in what an entry takes from its trigger.
func (s *settlement) identify(e *entry) {
	t, v := &s.trigger, s.plan.version
	e.FlowID, e.TriggerID, e.TriggerName, e.Lane = t.FlowID, t.ID, t.Name, t.ID
	e.VersionID, e.Version, e.Commands = v.id, v.number, v.hasCommand()
	e.Slot, e.LastSuccessAt = s.plan.slots[e.rule], t.LastSuccessAt
	if e.displaced {
		// Another occurrence of the rule may have run at that very instant.
		e.Slot = hash(e.Slot, "displaced")
	}
	if t.Trial {
		e.Source = store.Trial
	}
	if e.Ran() && e.Blocked == 0 {
		e.WakeAt = e.DueAt
	}
}

func (s *settlement) lookAhead() {
	t := &s.trigger
	if s.plan == nil {
		t.WakeAt, t.NextAt = 0, 0
		return
	}
	extending := len(s.entries) > 0 && !s.entries[len(s.entries)-1].Ran()
	t.WakeAt, t.NextAt = s.situation(s.change.now).outlook(extending)
	if t.ExpiresAt > 0 && !s.hasTimeBy(t.ExpiresAt) {
		t.WakeAt, t.NextAt = 0, 0
	}
	if end := s.pauseEnd(); end < store.Forever && (t.WakeAt == 0 || end < t.WakeAt) {
		t.WakeAt = end
	}
}

func (s *settlement) hasTimeBy(instant store.Millis) bool {
	first, ok := firstTime(s.plan.Plan, s.trigger.Through)
	return ok && store.At(first.At) <= instant
}
