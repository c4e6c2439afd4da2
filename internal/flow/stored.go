package flow

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"belfry/internal/step"
)

// StoredStep is a step as it is written down: a struct like Step that has, in the place of Spec, an optional
// field for each of Kinds. It is made from that list, so JSON, YAML and the schema need no code for a kind.
var StoredStep = storedStepType()

var (
	stepType = reflect.TypeFor[Step]()
	// specTypes has the type of each kind's Spec, in the order of Kinds.
	specTypes = specTypesOfKinds()
	// kindFields has the position in StoredStep of each kind's field, in that order too.
	kindFields = positionsOfKinds()
	// sharedFields pairs the fields that Step and StoredStep both have.
	sharedFields = positionsOfSharedFields()
)

type sharedField struct{ inStep, inStored int }

func specTypesOfKinds() []reflect.Type {
	var types []reflect.Type
	for _, kind := range Kinds {
		types = append(types, reflect.TypeOf(kind.New()))
	}
	return types
}

func kindFieldName(kind *step.Kind) string { return "Kind_" + kind.Name }

func storedStepType() reflect.Type {
	var fields []reflect.StructField
	for field := range stepType.Fields() {
		switch {
		case field.Name == "Spec":
			for i, kind := range Kinds {
				tag := fmt.Sprintf(`json:"%s,omitempty" doc:%q`, kind.Name, kind.Doc)
				fields = append(fields, reflect.StructField{Name: kindFieldName(kind), Type: specTypes[i], Tag: reflect.StructTag(tag)})
			}
		case field.IsExported():
			fields = append(fields, field)
		}
	}
	return reflect.StructOf(fields)
}

func positionsOfKinds() []int {
	var positions []int
	for _, kind := range Kinds {
		field, _ := StoredStep.FieldByName(kindFieldName(kind))
		positions = append(positions, field.Index[0])
	}
	return positions
}

func positionsOfSharedFields() []sharedField {
	var shared []sharedField
	for field := range stepType.Fields() {
		if stored, found := StoredStep.FieldByName(field.Name); found {
			shared = append(shared, sharedField{inStep: field.Index[0], inStored: stored.Index[0]})
		}
	}
	return shared
}

func kindIndex(spec step.Spec) int {
	i := slices.Index(specTypes, reflect.TypeOf(spec))
	if i < 0 {
		panic(fmt.Sprintf("the kind of %T is not listed in flow.Kinds", spec))
	}
	return i
}

func kindOf(spec step.Spec) *step.Kind { return Kinds[kindIndex(spec)] }

// load makes s the step that a StoredStep holds.
func (s *Step) load(stored reflect.Value) {
	*s = Step{}
	own := reflect.ValueOf(s).Elem()
	for _, field := range sharedFields {
		own.Field(field.inStep).Set(stored.Field(field.inStored))
	}
	for _, position := range kindFields {
		field := stored.Field(position)
		if field.IsNil() {
			continue
		}
		spec := field.Interface().(step.Spec)
		if s.Spec == nil {
			s.Spec = spec
		} else {
			s.surplus = append(s.surplus, spec)
		}
	}
}

// MarshalJSON implements json.Marshaler.
func (s Step) MarshalJSON() ([]byte, error) {
	stored := reflect.New(StoredStep)
	own := reflect.ValueOf(s)
	for _, field := range sharedFields {
		stored.Elem().Field(field.inStored).Set(own.Field(field.inStep))
	}
	for _, spec := range s.specs() {
		stored.Elem().Field(kindFields[kindIndex(spec)]).Set(reflect.ValueOf(spec))
	}
	return encodeJSON(stored.Interface())
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Step) UnmarshalJSON(data []byte) error {
	stored := reflect.New(StoredStep)
	err := decodeJSON(data, stored.Interface())
	s.load(stored.Elem())
	return err
}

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

var storedSteps = reflect.SliceOf(StoredStep)

// Decode reads what Document.JSON wrote. It reads the steps in the same pass as the rest, where
// UnmarshalJSON would take two more, because the engine decodes every flow of a burst.
func Decode(data []byte) (Document, error) {
	var stored struct {
		Document
		Steps any `json:"steps"`
	}
	list := reflect.New(storedSteps)
	stored.Steps = list.Interface()
	if err := decodeJSON(data, &stored); err != nil {
		return Document{}, fmt.Errorf("read the stored flow: %w", err)
	}
	doc := stored.Document
	if steps := list.Elem(); !steps.IsNil() {
		doc.Steps = make([]Step, steps.Len())
		for i := range doc.Steps {
			doc.Steps[i].load(steps.Index(i))
		}
	}
	return doc, nil
}

// JSON returns the canonical form, which is what is stored: equal documents give equal bytes.
func (d Document) JSON() []byte {
	encoded, err := encodeJSON(d)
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

// decodeJSON keeps numbers as they were written.
func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
