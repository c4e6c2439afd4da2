package flow

import (
	"fmt"
	"reflect"
	"slices"
)

// A storedForm is how a Step or a Trigger is written down: as a struct that has, in the place of Spec, an optional
// field for each kind. It is made from the list of kinds, so JSON, YAML and the schema need no code for a kind.
type storedForm struct {
	written reflect.Type
	specs   []specField
	shared  []sharedField
}

// A specField holds one kind's Spec.
type specField struct {
	name, doc string
	holds     reflect.Type
	position  int
}

// A sharedField is one that all kinds have.
type sharedField struct {
	inOwn    []int
	position int
}

func newStoredForm(own reflect.Type, specs []specField) *storedForm {
	form := &storedForm{specs: specs}
	var fields []reflect.StructField
	for _, field := range reflect.VisibleFields(own) {
		switch {
		case field.Name == "Spec":
			for i, spec := range specs {
				specs[i].position = len(fields)
				tag := fmt.Sprintf(`json:"%s,omitempty" doc:%q`, spec.name, spec.doc)
				fields = append(fields, reflect.StructField{Name: "Kind_" + spec.name, Type: spec.holds, Tag: reflect.StructTag(tag)})
			}
		case field.IsExported() && !field.Anonymous:
			form.shared = append(form.shared, sharedField{inOwn: field.Index, position: len(fields)})
			fields = append(fields, reflect.StructField{Name: field.Name, Type: field.Type, Tag: field.Tag})
		}
	}
	form.written = reflect.StructOf(fields)
	return form
}

// indexOf is the place of a spec's kind in the list of kinds.
func (f *storedForm) indexOf(spec any) int {
	i := slices.IndexFunc(f.specs, func(field specField) bool { return field.holds == reflect.TypeOf(spec) })
	if i < 0 {
		panic(fmt.Sprintf("the kind of %T is not listed", spec))
	}
	return i
}

// readForm copies the shared fields from what was written into own, which is a pointer, and returns the specs.
func readForm[Spec any](f *storedForm, written reflect.Value, own any) []Spec {
	into := reflect.ValueOf(own).Elem()
	for _, field := range f.shared {
		into.FieldByIndex(field.inOwn).Set(written.Field(field.position))
	}
	var specs []Spec
	for _, field := range f.specs {
		if spec := written.Field(field.position); !spec.IsNil() {
			specs = append(specs, spec.Interface().(Spec))
		}
	}
	return specs
}

func encodeForm[Spec any](f *storedForm, own any, specs []Spec) ([]byte, error) {
	written := reflect.New(f.written)
	from := reflect.ValueOf(own)
	for _, field := range f.shared {
		written.Elem().Field(field.position).Set(from.FieldByIndex(field.inOwn))
	}
	for _, spec := range specs {
		written.Elem().Field(f.specs[f.indexOf(spec)].position).Set(reflect.ValueOf(spec))
	}
	return encodeJSON(written.Interface())
}

// decode reads JSON into a new written form, and passes that to load.
func (f *storedForm) decode(data []byte, load func(written reflect.Value)) error {
	written := reflect.New(f.written)
	err := decodeJSON(data, written.Interface())
	load(written.Elem())
	return err
}
