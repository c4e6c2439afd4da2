package engine

import (
	"encoding/json"
	"fmt"
	"hash/fnv"

	"belfry/internal/schedule"
	"belfry/internal/store"
)

// A plan is a trigger's compiled schedule at one revision, with what the ledger needs beside it.
type plan struct {
	*schedule.Plan
	revision int64
	version  *version
	// slots is each rule's store.Run.Slot.
	slots []int64
	// seed is the flow's and trigger's part of the jitter.
	seed int64
	// fromStart holds, by rule, a plan of that rule alone for each that is measured from its last start.
	fromStart map[int]*schedule.Plan
}

// States decodes what a trigger remembers of its rules.
func States(t *store.Trigger) (schedule.States, error) {
	states := schedule.States{}
	if t.States == "" {
		return states, nil
	}
	if err := json.Unmarshal([]byte(t.States), &states); err != nil {
		return nil, fmt.Errorf("its stored state cannot be read: %w", err)
	}
	return states, nil
}

func compilePlan(t *store.Trigger, v *version, env schedule.Env) (*plan, error) {
	trigger, err := v.trigger(t.Name)
	if err != nil {
		return nil, err
	}
	compiled, problems := schedule.Compile(trigger, env)
	if compiled == nil {
		return nil, fmt.Errorf("its schedule is not valid: %w", problems)
	}
	p := &plan{Plan: compiled, revision: t.Revision, version: v, seed: hash(t.ID, ""), slots: make([]int64, len(trigger.Rules))}
	for i, rule := range trigger.Rules {
		if rule.Disabled {
			continue
		}
		p.slots[i] = hash(t.ID, compiled.RuleKey(i))
		if compiled.FromStart(i) {
			alone := trigger
			alone.Rules = []schedule.Rule{rule}
			if p.fromStart == nil {
				p.fromStart = map[int]*schedule.Plan{}
			}
			if p.fromStart[i], problems = schedule.Compile(alone, env); len(problems) > 0 {
				return nil, fmt.Errorf("its schedule is not valid: %w", problems)
			}
		}
	}
	return p, nil
}

// hash is positive, and the same on every server and in every version.
func hash(number int64, text string) int64 {
	h := fnv.New64a()
	_, _ = fmt.Fprintf(h, "%d/%s/", number, text)
	sum := h.Sum64()
	// FNV's low bits mix poorly, and jitter is a remainder.
	return int64((sum^sum>>32)>>1) | 1
}

// due is when a planned time starts.
func (p *plan) due(at store.Millis) store.Millis {
	next := store.Forever
	if p.Policy().Jitter > 0 {
		if t, ok := firstTime(p.Plan, at); ok {
			next = store.At(t.At)
		}
	}
	return p.dueBefore(at, next)
}

// dueBefore is due for a caller that knows the trigger's next time. Jitter stays short of that, so starts keep their order.
func (p *plan) dueBefore(at, next store.Millis) store.Millis {
	spread := min(p.Policy().Jitter.Milliseconds(), int64(next-at))
	if spread < 1 {
		return at
	}
	return at + store.Millis(hash(p.seed^int64(at), "jitter")%spread)
}

func firstTime(p *schedule.Plan, after store.Millis) (schedule.Time, bool) {
	for t := range p.Times(after.Time()) {
		return t, true
	}
	return schedule.Time{}, false
}

// exhausted reports whether a trigger that has started this many runs has reached max_runs.
func (p *plan) exhausted(started int64) bool {
	limit := p.Policy().MaxRuns
	return limit > 0 && started >= int64(limit)
}

// previous is the rule's time before at, or 0.
func (p *plan) previous(rule int, at store.Millis) store.Millis {
	before, _ := p.Previous(rule, at.Time())
	return store.At(before)
}
