package flowform

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/problem"
)

// InputValues returns the form that shows values. Each field is named by its flow.InputPath.
func InputValues(inputs flow.Inputs, values flow.InputValues) url.Values {
	form := url.Values{}
	for name, value := range values {
		field, _ := inputs.Find(name)
		form.Set(flow.InputPath(name), field.Typed(value))
	}
	return form
}

func typedIn(form url.Values, field flow.InputField) string {
	return strings.TrimSpace(form.Get(flow.InputPath(field.Name)))
}

// ReadRun returns the values in the form that starts a run, with all that is wrong with them.
// That form began with the presets in it, so text that was cleared is empty, and an unticked box is false.
func ReadRun(form url.Values, inputs flow.Inputs, ofTrigger flow.InputValues) (flow.InputValues, problem.List) {
	values, problems := ReadOverrides(form, inputs)
	presets := inputs.Presets(ofTrigger)
	for _, field := range inputs {
		switch {
		case typedIn(form, field) != "":
		case field.Kind() == flow.BooleanInput:
			values[field.Name] = false
		case field.Kind() == flow.TextInput && presets[field.Name] != nil:
			values[field.Name] = ""
		}
	}
	_, refused := inputs.Check(values, ofTrigger)
	for _, p := range refused {
		if problems.At(p.Path) == "" {
			problems = append(problems, p)
		}
	}
	return values, problems
}

// ReadOverrides returns the values in a form whose blank fields leave an input as it would be otherwise.
func ReadOverrides(form url.Values, inputs flow.Inputs) (flow.InputValues, problem.List) {
	values := flow.InputValues{}
	var problems problem.List
	for _, field := range inputs {
		typed := typedIn(form, field)
		if typed == "" {
			continue
		}
		value, err := field.Read(typed)
		if err != nil {
			problems.Add(flow.InputPath(field.Name), "%v", err)
			continue
		}
		values[field.Name] = value
	}
	return values, problems
}

// TriggerInputs lists what a trigger's panel has fields for: the flow's inputs, then any other name
// that the trigger has a value for, so that it can be cleared.
func TriggerInputs(inputs flow.Inputs, t flow.Trigger) flow.Inputs {
	var fields flow.Inputs
	add := func(field flow.InputField) {
		if _, listed := fields.Find(field.Name); !listed && field.Name != "" {
			fields = append(fields, field)
		}
	}
	// A monitor starts no runs.
	if t.Monitor {
		inputs = nil
	}
	for _, field := range inputs {
		add(field)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Inputs)) {
		add(flow.InputField{Name: name})
	}
	return fields
}

// ReadTriggerInputs applies a trigger's panel to the values that it gives, and returns what cannot be saved.
func ReadTriggerInputs(form url.Values, inputs flow.Inputs, t *flow.Trigger) (unsaved problem.List) {
	values := flow.InputValues{}
	for _, field := range TriggerInputs(inputs, *t) {
		path := flow.InputPath(field.Name)
		value := t.Inputs[field.Name]
		if form.Has(path) && form.Get(path) != field.Typed(value) {
			value = written(field, typedIn(form, field), value, path, &unsaved)
		}
		if value != nil {
			values[field.Name] = value
		}
	}
	t.Inputs = nil
	if len(values) > 0 {
		t.Inputs = values
	}
	return unsaved
}

// written is what a document keeps of a typed value. A mistake is kept as text, for validation to point at,
// except in JSON, where any text would be a valid value, and a date, which a browser sends only once it is whole. There the old value stays.
func written(field flow.InputField, typed string, old any, path string, unsaved *problem.List) any {
	if typed == "" {
		return nil
	}
	value, err := field.Read(typed)
	switch {
	case err == nil:
		return value
	case field.Kind() == flow.JSONInput || field.Kind() == flow.DateInput:
		unsaved.Add(path, "%v", err)
		return old
	}
	return typed
}
