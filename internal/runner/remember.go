package runner

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/flowstate"
	"belfry/internal/step"
)

// remember puts what a step remembers in its record, as the state will hold it.
// It fails the step if that is too much, so that the run does not succeed without its values.
func (r *run) remember(t *task) {
	if !t.Remembers && t.seen == nil || t.result.Err != nil {
		return
	}
	if t.unchanged {
		// Storing it again marks it as this run's, so that no run for an earlier time can replace it.
		t.record.Remembered = flowstate.Encode(map[string]flowstate.Value{t.watch.name: r.reading.Entries[t.watch.name].Value})
		return
	}
	plain := t.seen
	if t.Remembers {
		plain, _ = t.result.Output.Value().(map[string]any)
	}
	protection := flowstate.Protection{Box: r.config.Box, Secrets: r.secretMask, Mask: r.mask, SecretNames: r.secretsBehindState()}
	protection.Hides = func(name string) bool { return t.sensitive || slices.ContainsFunc(t.origins[name], r.isConfidential) }
	values := protection.Values(plain)
	all := r.rememberedValues()
	maps.Copy(all, values)
	stored, _ := r.storedState() // the size is checked again when the values are stored
	if err := stored.Fits(all); err != nil {
		t.result.Err = fmt.Errorf("with %s, %w", strings.Join(slices.Sorted(maps.Keys(values)), ", "), err)
		t.result.Output = nil
		t.result.Size = 0
		return
	}
	t.record.Remembered = flowstate.Encode(values)
}

// isConfidential reports whether what is made from a path must be hidden whole. State outlasts
// runs, so it does not rely on masking, which misses a short value and one that an expression has changed.
func (r *run) isConfidential(ref expression.Ref) bool {
	if len(ref.Path) > 0 && ref.Path[0] == "secrets" {
		return true
	}
	for i := range r.tasks {
		if r.tasks[i].sensitive && ref.Touches("steps", r.tasks[i].id) {
			return true
		}
	}
	if r.reading == nil {
		return false
	}
	for name, entry := range r.reading.Entries {
		if entry.Hidden() && ref.Touches("state", name) {
			return true
		}
	}
	return false
}

// showRemembered has a step's record show no more of its values than the state will.
func (r *run) showRemembered(t *task) {
	var values map[string]flowstate.Value
	if t.sensitive || json.Unmarshal(t.record.Remembered, &values) != nil {
		return
	}
	shown := map[string]any{}
	anySealed := false
	for name, value := range values {
		shown[name] = plainValue(value.Shown, nil)
		anySealed = anySealed || value.Sealed != nil
	}
	if !anySealed {
		return
	}
	t.record.output = step.Plain{Is: shown}
	if t.outputRead {
		t.record.Sealed = r.seal(t.result.Output.Value())
	}
}

// secretsBehindState names the secrets that the run has used, itself or by way of what it has read.
func (r *run) secretsBehindState() []string {
	names := slices.Clone(r.program.secrets)
	if r.reading != nil {
		for _, entry := range r.reading.Entries {
			names = append(names, entry.Secrets...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// rememberedValues joins those of the steps that have succeeded. A step that comes later has the last word.
func (r *run) rememberedValues() map[string]flowstate.Value {
	all := map[string]flowstate.Value{}
	for i := range r.tasks {
		t := &r.tasks[i]
		if t.state != done || t.record.Remembered == nil {
			continue
		}
		var values map[string]flowstate.Value
		if err := json.Unmarshal(t.record.Remembered, &values); err != nil {
			r.end(Failed, t.title+": what it remembered is damaged")
		}
		maps.Copy(all, values)
	}
	return all
}

// stateWrite is what a run that has succeeded leaves for the next, or nil.
func (r *run) stateWrite() *flowstate.Write {
	if len(r.program.state.remembered) == 0 {
		return nil
	}
	write := &flowstate.Write{Values: r.rememberedValues(), Timeless: r.program.state.timeless}
	if len(write.Values) == 0 {
		return nil
	}
	if r.reading == nil {
		return write
	}
	write.Seen = r.reading.Revision
	for name := range write.Values {
		if r.program.state.reads(name) {
			write.Read = append(write.Read, name)
		}
	}
	return write
}
