// Package flowstate is what a flow remembers between runs, and the rules by which runs and people change that. It is pure.
package flowstate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"belfry/internal/expression"
	"belfry/internal/ledger"
)

// The limits of one flow's state.
const (
	MaxBytes = 1 << 20
	MaxNames = 10_000
)

var (
	// ErrTooLarge is the error of a change that would take a state past its limits.
	ErrTooLarge = errors.New("the flow's state would be larger than the limit of 1 MiB, or 10,000 names")
	// ErrDamaged is the error of reading what Encode did not write.
	ErrDamaged = errors.New("the flow's stored state cannot be read; clear it on the flow's State tab")
)

// A State is a flow's values by name. The zero State is that of a flow that has never remembered anything.
type State struct {
	// Revision counts the changes of values.
	Revision int64            `json:"revision"`
	Entries  map[string]Entry `json:"entries,omitempty"`
}

// An Entry is one name's value, and how it came to be.
type Entry struct {
	Value
	// Revision is the state's at the value's last change.
	Revision int64 `json:"revision,omitempty"`
	// RunID is the last run that remembered the name, and ActsFor the time that it ran for.
	RunID   int64         `json:"run,omitempty"`
	ActsFor ledger.Millis `json:"acts_for,omitempty"`
	// EditedBy is who has set or removed the value since, if anyone has.
	EditedBy string        `json:"edited_by,omitempty"`
	SavedAt  ledger.Millis `json:"saved_at,omitempty"`
}

// Removed reports whether someone has taken the name away. Its entry stays, so that an old run cannot bring it back.
func (e Entry) Removed() bool { return e.Shown == nil }

// Decode reads what Encode wrote, or nothing.
func Decode(stored []byte) (State, error) {
	var state State
	if len(stored) == 0 {
		return state, nil
	}
	if err := json.Unmarshal(stored, &state); err != nil {
		return State{}, fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	return state, nil
}

// Encode returns the state as it is stored.
func (s State) Encode() []byte { return Encode(s) }

// Encode writes any of the package's types, leaving the values in them byte for byte as they are.
func Encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // they hold only numbers, text and JSON
	return bytes.TrimSpace(out.Bytes())
}

// Names lists the names that have a value, in order.
func (s State) Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Entries)), func(name string) bool { return s.Entries[name].Removed() })
}

// Only returns the part of the state that has those names.
func (s State) Only(names []string) State {
	part := State{Revision: s.Revision, Entries: map[string]Entry{}}
	for _, name := range names {
		if entry := s.Entries[name]; !entry.Removed() {
			part.Entries[name] = Entry{Value: entry.Value}
		}
	}
	return part
}

// Shown is the JSON object that people may see.
func (s State) Shown() json.RawMessage {
	shown := map[string]json.RawMessage{}
	for _, name := range s.Names() {
		shown[name] = s.Entries[name].Shown
	}
	return Encode(shown)
}

// Size is the length of the state as one JSON object.
func (s State) Size() int {
	size := len("{}")
	for i, name := range s.Names() {
		size += min(i, len(",")) + len(expression.AppendString(nil, name)) + len(":") + s.Entries[name].size()
	}
	return size
}

// Fits returns ErrTooLarge if the state cannot take those values.
func (s State) Fits(values map[string]Value) error {
	joined := s.clone()
	for name, value := range values {
		joined.Entries[name] = Entry{Value: value}
	}
	if len(joined.Names()) > MaxNames || joined.Size() > MaxBytes {
		return ErrTooLarge
	}
	return nil
}

func (s State) clone() State {
	entries := make(map[string]Entry, len(s.Entries))
	maps.Copy(entries, s.Entries)
	return State{Revision: s.Revision, Entries: entries}
}
