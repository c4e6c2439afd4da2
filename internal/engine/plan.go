package engine

import (
	"fmt"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// A plan is a live trigger as its kind compiled it.
type plan struct {
	policy trigger.Policy
	// timetable is nil for a kind that has no times of its own.
	timetable trigger.Timetable
	// follower is nil for a kind that follows no other flows.
	follower trigger.Follower
	source   ledger.Source
	version  *version
	// revision is that of the trigger's row, for a plan in the catalog.
	revision int64
}

func newPlan(compiled trigger.Plan, source ledger.Source, v *version) *plan {
	timetable, _ := compiled.(trigger.Timetable)
	follower, _ := compiled.(trigger.Follower)
	return &plan{policy: compiled.Policy(), timetable: timetable, follower: follower, source: source, version: v}
}

// Follower compiles a trigger that follows other flows. For any other it is nil.
func (e *Engine) Follower(definition trigger.Definition) trigger.Follower {
	kind, err := e.config.Kinds.Of(definition)
	if err != nil || len(definition.Follows()) == 0 {
		return nil
	}
	compiled, _ := kind.Compile(definition, trigger.Env{}) // one that does not compile is set aside, which says why
	follower, _ := compiled.(trigger.Follower)
	return follower
}

// planOf returns the plan of a loaded trigger, or nil if it is not live.
func (c *Change) planOf(t *store.Trigger) (*plan, error) {
	if t.Damaged != "" {
		return nil, fmt.Errorf("its stored %s cannot be read", t.Damaged)
	}
	if !t.Live() {
		return nil, nil
	}
	cached, found := c.engine.catalog.plans.Get(t.ID)
	if found && cached.revision == t.Revision {
		return cached, nil
	}
	p, err := c.compile(t, c.versions[t.VersionID], t.RecordedUpTo, nil)
	if err != nil {
		return nil, err
	}
	p.revision = t.Revision
	if c.fillsCatalog {
		c.engine.catalog.plans.Add(t.ID, p)
	}
	return p, nil
}

// compile has a trigger's kind compile it as a version defines it.
func (c *Change) compile(t *store.Trigger, v *version, now ledger.Millis, goingLive *trigger.GoingLive) (_ *plan, err error) {
	defer recoverInto(&err)
	definition, err := v.definition(t.Name)
	if err != nil {
		return nil, err
	}
	kind, err := c.engine.config.Kinds.Of(definition)
	if err != nil {
		return nil, err
	}
	env := trigger.Env{TriggerID: t.ID, Now: now, Calendars: c.calendars, State: t.States, GoingLive: goingLive}
	compiled, err := kind.Compile(definition, env)
	if err != nil {
		return nil, err
	}
	return newPlan(compiled, kind.Source(), v), nil
}
