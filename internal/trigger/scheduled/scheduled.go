// Package scheduled is the kind of trigger that has rules: their times as a timetable, and backfills of past ones.
// What the rules mean is in package schedule, which the preview goes by too.
package scheduled

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// Kind is that of the triggers which have rules.
var Kind = trigger.Kind{TriggerKind: flow.ScheduleKind, Compile: compileStored}

// A timetable is a compiled schedule, with what the ledger needs beside it.
type timetable struct {
	plan       *schedule.Plan
	definition schedule.Trigger
	triggerID  int64
	// ruleHashes is each rule's store.Run.RuleHash, or 0 for one that is disabled.
	ruleHashes []int64
	// jitterSeed is the trigger's part of the jitter.
	jitterSeed int64
	// fromStart holds, by rule, a plan of that rule alone for each that is measured from its last start.
	fromStart map[int]*schedule.Plan
}

var _ trigger.Timetable = (*timetable)(nil)

// States decodes what a trigger remembers of its rules.
func States(stored string) (schedule.States, error) {
	states := schedule.States{}
	if stored == "" {
		return states, nil
	}
	if err := json.Unmarshal([]byte(stored), &states); err != nil {
		return nil, fmt.Errorf("its stored state cannot be read: %w", err)
	}
	return states, nil
}

// salvagedStates is empty if the states cannot be read, which publishing then repairs.
func salvagedStates(stored string) schedule.States {
	states, _ := States(stored)
	if states == nil {
		return schedule.States{}
	}
	return states
}

func encodeStates(states schedule.States) (string, error) {
	encoded, err := json.Marshal(states)
	return string(encoded), err
}

func compileStored(definition trigger.Definition, env trigger.Env) (trigger.Plan, error) {
	scheduleEnv := schedule.Env{Now: env.Now.Time(), Calendar: env.Calendars}
	if env.GoingLive == nil {
		states, err := States(env.State)
		if err != nil {
			return nil, err
		}
		scheduleEnv.States = states
	} else {
		// A trial goes by the live anchors, so that it fires what the editor previews.
		scheduleEnv.States = salvagedStates(env.State)
		maps.Copy(scheduleEnv.States, salvagedStates(env.GoingLive.State))
		if replaces := env.GoingLive.Replaces; replaces != nil {
			scheduleEnv.Replaces = func() []schedule.Trigger { return flow.SchedulesIn(replaces()) }
		}
	}
	return compile(definition.Schedule, env.TriggerID, scheduleEnv)
}

func compile(definition schedule.Trigger, triggerID int64, env schedule.Env) (*timetable, error) {
	plan, problems := schedule.Compile(definition, env)
	if plan == nil {
		return nil, fmt.Errorf("its schedule is not valid: %w", problems)
	}
	t := &timetable{
		plan:       plan,
		definition: definition,
		triggerID:  triggerID,
		ruleHashes: make([]int64, len(definition.Rules)),
		jitterSeed: store.Hash(triggerID, ""),
	}
	for i, rule := range definition.Rules {
		if rule.Disabled {
			continue
		}
		t.ruleHashes[i] = store.Hash(triggerID, plan.RuleKey(i))
		if !plan.FromStart(i) {
			continue
		}
		alone := definition
		alone.Rules = []schedule.Rule{rule}
		alonePlan, problems := schedule.Compile(alone, env)
		if alonePlan == nil {
			return nil, fmt.Errorf("its schedule is not valid: %w", problems)
		}
		if t.fromStart == nil {
			t.fromStart = map[int]*schedule.Plan{}
		}
		t.fromStart[i] = alonePlan
	}
	return t, nil
}

// with compiles the same rules with other states.
func (t *timetable) with(states schedule.States, s *trigger.Situation) (*timetable, error) {
	return compile(t.definition, t.triggerID, schedule.Env{Now: s.Now.Time(), States: states, Calendar: s.Calendars})
}

func (t *timetable) Policy() trigger.Policy {
	p := t.plan.Policy()
	return trigger.Policy{
		Overlap: p.Overlap, MaxRuns: p.MaxRuns, Missed: p.Missed, Grace: p.Grace, CatchUp: p.CatchUp, AwaitsPings: t.definition.Monitor,
	}
}

func (t *timetable) State() (string, error) { return encodeStates(t.plan.States()) }

func (t *timetable) Previous(ruleHash int64, at ledger.Millis) ledger.Millis {
	return t.previous(slices.Index(t.ruleHashes, ruleHash), at)
}

// previous is the time of the rule with this index before at, or 0.
func (t *timetable) previous(rule int, at ledger.Millis) ledger.Millis {
	before, _ := t.plan.Previous(rule, at.Time())
	return ledger.At(before)
}

// enabledRules lists the indexes of the rules that are not disabled.
func (t *timetable) enabledRules() []int {
	var rules []int
	for rule, hash := range t.ruleHashes {
		if hash != 0 {
			rules = append(rules, rule)
		}
	}
	return rules
}
