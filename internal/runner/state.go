package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"belfry/internal/capacity"
	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/flowstate"
)

var errState = errors.New("the flow's state could not be read")

// A stateUse is what a program does with its flow's state.
type stateUse struct {
	// named lists the names that it reads. With whole, it reads all others too.
	named      []string
	whole      bool
	remembered []string
	// timeless says that it reads nothing which tells one of its runs from another.
	timeless bool
}

func stateUseOf(doc flow.Document, refs []expression.Ref) stateUse {
	isWhole := func(ref expression.Ref) bool { return slices.Equal(ref.Path, []string{"state"}) }
	return stateUse{
		named:      flow.NamesUnder("state", refs),
		whole:      slices.ContainsFunc(refs, isWhole),
		remembered: doc.Remembered(),
		timeless:   !knowsItsOccasion(doc, refs),
	}
}

// knowsItsOccasion reports whether a flow's work may depend on the time, or on the data, that its run is for.
func knowsItsOccasion(doc flow.Document, refs []expression.Ref) bool {
	isRead := func(root string) bool { return touches(refs, root) }
	isTold := func(s flow.Step) bool { return s.Kind().ToldPlannedTime }
	return slices.ContainsFunc([]string{"fire", "planned", "trigger", "request", "inputs"}, isRead) || slices.ContainsFunc(doc.Steps, isTold)
}

func (u stateUse) reads(name string) bool { return u.whole || slices.Contains(u.named, name) }

// A reading is the state as a run sees it. It is taken when a step first needs it, and goes into that step's
// record, so that later steps see the same after a wait, a restart or a resume.
type reading struct {
	flowstate.State
	// unrecorded is the reading's JSON, until a record has it.
	unrecorded json.RawMessage
	// size is the memory that is counted for it.
	size int
}

// loadState puts $.state in the scope of a task that reads it.
func (r *run) loadState(t *task, scope *expression.Scope) error {
	if !t.readsState {
		delete(scope.Root, "state")
		return nil
	}
	if scope.Root["state"] != nil {
		return nil
	}
	if r.reading == nil {
		if err := r.takeReading(); err != nil {
			return err
		}
	}
	values, err := r.openReading(r.reading.State)
	if err != nil {
		return err
	}
	// What the flow is yet to remember is null, so that its first run is like any other.
	use := r.program.state
	for _, name := range use.named {
		if _, found := values[name]; !found && slices.Contains(use.remembered, name) {
			values[name] = nil
		}
	}
	scope.Root["state"] = values
	return nil
}

func (r *run) storedState() (flowstate.State, error) {
	if r.config.State == nil {
		return flowstate.State{}, nil
	}
	return r.config.State(r.ctx, r.job.Flow)
}

func (r *run) takeReading() error {
	stored, err := r.storedState()
	if err != nil {
		return fmt.Errorf("%w: %w", errState, err)
	}
	names := r.program.state.named
	if r.program.state.whole {
		names = stored.Names()
	}
	seen := stored.Only(names)
	r.holdReading(seen)
	r.reading.unrecorded = seen.Encode()
	return nil
}

func (r *run) holdReading(seen flowstate.State) {
	r.reading = &reading{State: seen}
	if bytes := seen.Size(); bytes > tinyOutput {
		r.reading.size = capacity.ParsedSize * bytes
	}
	r.memory.Add(r.reading.size - r.given.state)
	r.given.state = 0
}

func (r *run) releaseReading() {
	if r.reading != nil {
		r.memory.Add(-r.reading.size)
	}
}

// recordReading gives a new record the reading that its attempt took, if it took one.
func (r *run) recordReading(record *Record) {
	if r.reading != nil && r.reading.unrecorded != nil {
		record.Reading = r.reading.unrecorded
		r.reading.unrecorded = nil
	}
}

// openReading returns the real values, and has the run mask what was masked in them.
func (r *run) openReading(seen flowstate.State) (map[string]any, error) {
	values := make(map[string]any, len(seen.Entries))
	for name, entry := range seen.Entries {
		opened, err := r.openValue(entry.Value)
		if err == nil {
			err = r.mayHave(entry.Secrets)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %s holds a credential (%w); set it again or remove it on the flow's State tab", errState, name, err)
		}
		values[name] = opened
	}
	return values, nil
}

func (r *run) openValue(value flowstate.Value) (any, error) {
	opened, err := value.Open(r.config.Box)
	r.maskSecrets(opened.Secrets)
	r.mask = r.mask.With(opened.Credentials...)
	return opened.Value, err
}

// mayHave keeps what an admin's version remembered from an editor's, unless that could name the same secrets.
func (r *run) mayHave(secrets []string) error {
	unnamed := slices.DeleteFunc(slices.Clone(secrets), func(name string) bool { return slices.Contains(r.program.secrets, name) })
	if len(unnamed) == 0 || r.config.Secrets == nil {
		return nil
	}
	_, err := r.config.Secrets(r.ctx, r.job.Version, unnamed)
	return err
}

// replayReading takes up the latest reading in the run's records, once its tasks have been replayed.
// If nothing that was done with it stands, as when its only reader is resumed, the run reads afresh.
func (r *run) replayReading() {
	seen, found := latestReading(r.job.Records)
	if !found {
		return
	}
	for _, entry := range seen.Entries {
		if entry.Sealed != nil {
			_, _ = r.openValue(entry.Value) // a step that needs it meets the error again
		}
	}
	for i := range r.tasks {
		if r.tasks[i].readsState && !r.tasks[i].beginsAfresh() {
			r.holdReading(seen)
			return
		}
	}
}

// latestReading goes by revisions, as a record that was waiting keeps its early Seq when its attempt begins.
func latestReading(records []Record) (latest flowstate.State, found bool) {
	for _, record := range records {
		if record.Reading == nil {
			continue
		}
		seen, err := flowstate.Decode(record.Reading)
		if err == nil && seen.Revision >= latest.Revision {
			latest = seen
			found = true
		}
	}
	return latest, found
}

// beginsAfresh reports whether no attempt that the task has made still counts.
func (t *task) beginsAfresh() bool {
	yetToBegin := t.record.Status == Waiting && t.record.WakeAt.IsZero()
	return !t.begun || t.state == active && t.loop == nil && t.failures == 0 && yetToBegin
}
