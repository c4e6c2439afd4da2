package flow

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"belfry/internal/step"
)

var (
	stepType    = reflect.TypeFor[Step]()
	triggerType = reflect.TypeFor[Trigger]()
	stepForm    = newStoredForm(stepType, stepSpecFields())
)

// StoredStep is the type of a step as it is written down, with an optional field for each kind.
func StoredStep() reflect.Type { return stepForm.written }

// StoredTrigger is that of a trigger.
func StoredTrigger() reflect.Type { return triggerForm.written }

func stepSpecFields() []specField {
	var fields []specField
	for _, kind := range Kinds {
		fields = append(fields, specField{name: kind.Name, doc: kind.Doc, holds: reflect.TypeOf(kind.New())})
	}
	return fields
}

func kindOf(spec step.Spec) *step.Kind { return Kinds[stepForm.indexOf(spec)] }

// load makes s the step that a StoredStep holds.
func (s *Step) load(written reflect.Value) {
	*s = Step{}
	specs := readForm[step.Spec](stepForm, written, s)
	if len(specs) > 0 {
		s.Spec = specs[0]
	}
	if len(specs) > 1 {
		s.surplus = specs[1:]
	}
}

// MarshalJSON implements json.Marshaler.
func (s Step) MarshalJSON() ([]byte, error) {
	encoded, err := encodeForm(stepForm, s, s.specs())
	if err != nil || !s.saysNoNext {
		return encoded, err
	}
	return append(bytes.TrimSuffix(encoded, []byte("}")), `,"next":[]}`...), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Step) UnmarshalJSON(data []byte) error { return stepForm.decode(data, s.load) }

// load makes t the trigger that a StoredTrigger holds.
func (t *Trigger) load(written reflect.Value) {
	*t = Trigger{}
	if specs := readForm[TriggerSpec](triggerForm, written, t); len(specs) > 0 {
		t.Spec = specs[0]
	}
}

// MarshalJSON implements json.Marshaler.
func (t Trigger) MarshalJSON() ([]byte, error) {
	if t.IsSchedule() {
		return encodeForm[TriggerSpec](triggerForm, t, nil)
	}
	return encodeForm(triggerForm, t, []TriggerSpec{t.Spec})
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Trigger) UnmarshalJSON(data []byte) error { return triggerForm.decode(data, t.load) }

// Clone returns a copy that shares nothing with s.
func (s Step) Clone() Step {
	var clone Step
	encoded, err := s.MarshalJSON()
	if err == nil {
		err = clone.UnmarshalJSON(encoded)
	}
	if err != nil {
		panic(fmt.Errorf("a step holds a value that is not JSON: %w", err))
	}
	return clone
}

// Decode reads what Document.JSON wrote. It reads triggers and steps in the same pass as the rest, where
// UnmarshalJSON would take two more, because the engine decodes every flow of a burst.
func Decode(data []byte) (Document, error) {
	var stored struct {
		Document
		Triggers any `json:"triggers"`
		Steps    any `json:"steps"`
	}
	triggers := reflect.New(reflect.SliceOf(triggerForm.written))
	steps := reflect.New(reflect.SliceOf(stepForm.written))
	stored.Triggers = triggers.Interface()
	stored.Steps = steps.Interface()
	if err := decodeJSON(data, &stored); err != nil {
		return Document{}, fmt.Errorf("read the stored flow: %w", err)
	}
	doc := stored.Document
	doc.Triggers = loadAll(triggers.Elem(), (*Trigger).load)
	doc.Steps = loadAll(steps.Elem(), (*Step).load)
	doc.dropEmptyNext()
	return doc, nil
}

func loadAll[Part any](written reflect.Value, load func(*Part, reflect.Value)) []Part {
	if written.IsNil() {
		return nil
	}
	parts := make([]Part, written.Len())
	for i := range parts {
		load(&parts[i], written.Index(i))
	}
	return parts
}

// JSON returns the canonical form, which is what is stored: equal documents give equal bytes.
func (d Document) JSON() []byte {
	encoded, err := encodeJSON(d.written())
	if err != nil {
		panic(fmt.Errorf("a flow document holds a value that is not JSON: %w", err))
	}
	return encoded
}

// Equal reports whether two documents would be stored alike.
func (d Document) Equal(other Document) bool { return bytes.Equal(d.JSON(), other.JSON()) }

// Clone returns a copy that shares nothing with d.
func (d Document) Clone() Document {
	clone, err := Decode(d.JSON())
	if err != nil {
		panic(err)
	}
	return clone
}

func encodeJSON(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// decodeJSON keeps numbers as they were written. It refuses a field that this Belfry does not know,
// such as a newer replica may have stored: to run or save the flow without it would change its meaning.
func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
