package runner

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/zone"
)

// scopeFor returns what the task's expressions see, or nil if it has none.
func (r *run) scopeFor(t *task, now time.Time) (*expression.Scope, error) {
	if !t.needsScope {
		return nil, nil
	}
	if r.scope == nil {
		root, loc, err := r.program.trigger(r.job.Fire.Trigger).values(r.job.Fire, r.program.reads)
		if err != nil {
			return nil, err
		}
		if r.program.reads("request") {
			root["request"], err = r.openRequest()
			if err != nil {
				return nil, err
			}
		}
		root["steps"] = r.stepOutputs()
		r.noteTrigger(root["trigger"])
		if r.program.reads("run") || r.program.reads("flow") {
			r.job.Name.AddTo(root, r.program.name, r.config.BaseURL)
		}
		if err := r.loadVariables(root); err != nil {
			return nil, err
		}
		r.scope = &expression.Scope{Root: root, Secrets: r.secrets, Now: now.In(loc), MayBeAbsent: r.mayBeAbsent, Calendar: r.calendars()}
		r.scope.ErrorMayBeAbsent = r.program.continues
	}
	r.scope.Now = now.In(r.scope.Now.Location())
	r.scope.Columns = r.columns
	delete(r.scope.Root, "item")
	if t.whole != nil {
		r.scope.Root["item"] = t.whole.loop.items[t.index]
	}
	return r.scope, r.loadState(t, r.scope)
}

// stepOutputs returns $.steps.
func (r *run) stepOutputs() map[string]any {
	if r.outputs == nil {
		r.outputs = map[string]any{}
	}
	return r.outputs
}

// values makes those of $.inputs, $.trigger, $.fire and $.planned that are wanted.
func (t trigger) values(fire Fire, wanted func(path ...string) bool) (map[string]any, *time.Location, error) {
	root := map[string]any{}
	loc, err := zone.Load(t.timezone)
	if err != nil {
		return root, nil, fmt.Errorf("the trigger's timezone: %w", err)
	}
	if wanted("fire") {
		stamp := func(at time.Time) any {
			if at.IsZero() {
				return nil
			}
			return expression.FormatTime(at.In(loc))
		}
		root["fire"] = map[string]any{
			"scheduledAt": stamp(fire.ScheduledAt), "previousScheduledAt": stamp(fire.Previous), "lastSuccessAt": stamp(fire.LastSuccess),
			"timezone": loc.String(), "source": fire.Source, "trigger": fire.Trigger,
		}
	}
	if wanted("planned") {
		root["planned"] = planned(fire.ScheduledAt.In(loc))
	}
	if wanted("inputs") {
		root["inputs"], err = t.inputsValue(fire)
		if err != nil {
			return root, nil, fmt.Errorf("the run's inputs: %w", err)
		}
	}
	if wanted("trigger") {
		root["trigger"], err = t.inputValue(fire)
		if err != nil {
			return root, nil, fmt.Errorf("the trigger's input: %w", err)
		}
	}
	return root, loc, nil
}

func (t trigger) inputsValue(fire Fire) (any, error) {
	encoded := []byte(fire.Inputs)
	switch {
	case fire.Inputs != "":
	case t.inputs == nil:
		return map[string]any{}, nil
	default:
		encoded = expression.AppendJSON(nil, t.inputs)
	}
	return expression.FromExactJSON(encoded)
}

func (t trigger) inputValue(fire Fire) (any, error) {
	if fire.Input != "" {
		return expression.FromJSON([]byte(fire.Input))
	}
	return flow.InputValue(t.input)
}

// planned has the fields of n8n's Schedule Trigger, so that imported flows read the same.
func planned(at time.Time) map[string]any {
	clock := at.Format("3:04:05 pm")
	return map[string]any{
		"timestamp":     at.Format("2006-01-02T15:04:05.000-07:00"),
		"Readable date": fmt.Sprintf("%s %s %d, %s", at.Month(), humanize.Ordinal(at.Day()), at.Year(), clock),
		"Readable time": clock,
		"Day of week":   at.Weekday().String(),
		"Year":          at.Format("2006"),
		"Month":         at.Month().String(),
		"Day of month":  at.Format("02"),
		"Hour":          at.Format("15"),
		"Minute":        at.Format("04"),
		"Second":        at.Format("05"),
		"Timezone":      at.Location().String() + at.Format(" (UTC-07:00)"),
	}
}
