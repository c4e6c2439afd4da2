package flow

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/format"
	"belfry/internal/problem"
)

// The limits of inputs. MaxInputBytes is for all the values of one run, as JSON.
const (
	MaxInputs     = 50
	MaxChoices    = 500
	MaxInputBytes = 256 << 10
)

// The types of input.
const (
	TextInput    = "text"
	NumberInput  = "number"
	BooleanInput = "boolean"
	DateInput    = "date"
	ChoiceInput  = "choice"
	JSONInput    = "json"
)

// InputTypes lists them.
var InputTypes = []string{TextInput, NumberInput, BooleanInput, DateInput, ChoiceInput, JSONInput}

// An InputField declares one value that a run is given, and that its steps read as $.inputs.NAME.
type InputField struct {
	Name        string   `json:"name" doc:"Steps read the value as $.inputs.NAME."`
	Type        string   `json:"type,omitempty" enum:"text,number,boolean,date,choice,json" doc:"By default text."`
	Label       string   `json:"label,omitempty" doc:"What the form calls it. By default its name."`
	Description string   `json:"description,omitempty" doc:"Shown under its field."`
	Required    bool     `json:"required,omitempty" doc:"No run starts without a value."`
	Choices     []string `json:"choices,omitempty" doc:"choice: the values to choose from."`
	Min         any      `json:"min,omitempty" doc:"number: the least that it may be."`
	Max         any      `json:"max,omitempty" doc:"number: the most that it may be."`
	Default     any      `json:"default,omitempty" doc:"The value if none is given. It is data, never a template."`
}

// Kind is the input's type, as one of InputTypes if it is valid.
func (f InputField) Kind() string { return cmp.Or(fold(f.Type), TextInput) }

// Title is what a form calls the input.
func (f InputField) Title() string { return cmp.Or(f.Label, f.Name) }

// Inputs are those that a flow declares.
type Inputs []InputField

// InputValues are values by the name of their input. They are what encoding/json gives, with numbers as json.Number.
type InputValues = map[string]any

// Names lists the inputs' names, in order.
func (in Inputs) Names() []string {
	names := make([]string, len(in))
	for i, field := range in {
		names[i] = field.Name
	}
	return names
}

// Find returns the input of that name.
func (in Inputs) Find(name string) (InputField, bool) {
	i := slices.IndexFunc(in, func(field InputField) bool { return field.Name == name })
	if i < 0 {
		return InputField{}, false
	}
	return in[i], true
}

// Declared returns those of the values that belong to one of the inputs.
func (in Inputs) Declared(values InputValues) InputValues {
	declared := InputValues{}
	for _, field := range in {
		if value, given := values[field.Name]; given {
			declared[field.Name] = value
		}
	}
	return declared
}

// Presets returns what each input is unless a run is given something else: a trigger's value, or else its default, or else nil.
func (in Inputs) Presets(ofTrigger InputValues) InputValues {
	if len(in) == 0 {
		return nil
	}
	presets := make(InputValues, len(in))
	for _, field := range in {
		written := ofTrigger[field.Name]
		if written == nil {
			written = field.Default
		}
		presets[field.Name], _ = field.readWritten(written) // Validate tells of a value that does not fit.
	}
	return presets
}

// Check is the one judge of the values that a run is given. It fills in Presets for those that are left out or null,
// and returns JSON for trigger.Request.Inputs, which is "" if the flow has no inputs. Problems are at inputs.NAME.
func (in Inputs) Check(given, ofTrigger InputValues) (string, problem.List) {
	problems := in.undeclared(given)
	if len(in) == 0 {
		return "", problems
	}
	values := in.Presets(ofTrigger)
	for _, field := range in {
		var err error
		if given[field.Name] != nil {
			values[field.Name], err = field.accept(given[field.Name])
		}
		if err != nil {
			problems.Add(InputPath(field.Name), "%v", err)
		} else if field.lacks(values[field.Name]) {
			problems.Add(InputPath(field.Name), "is required")
		}
	}
	if problems != nil {
		return "", problems
	}
	return encodeInputs(values)
}

// InputPath is where a problem with an input's value is.
func InputPath(name string) string { return "inputs." + name }

func (f InputField) lacks(value any) bool {
	text, isText := value.(string)
	return f.Required && (value == nil || isText && f.Kind() == TextInput && strings.TrimSpace(text) == "")
}

func (in Inputs) undeclared(values InputValues) problem.List {
	var problems problem.List
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if _, declared := in.Find(name); declared || len(problems) == maxProblems {
			continue
		}
		has := "it takes none"
		if len(in) > 0 {
			has = "it takes " + format.Joined(in.Names(), "and")
		}
		problems.Add(InputPath(format.Excerpt(name, maxName)), "the flow has no such input; %s", has)
	}
	return problems
}

// encodeInputs blames the largest value if they are too large together.
func encodeInputs(values InputValues) (string, problem.List) {
	encoded, err := encodeJSON(values)
	if err != nil {
		return "", problem.New("inputs", "%v", err)
	}
	if len(encoded) <= MaxInputBytes {
		return string(encoded), nil
	}
	largest := slices.MaxFunc(slices.Sorted(maps.Keys(values)), func(a, b string) int {
		return cmp.Compare(len(InputText(values[a])), len(InputText(values[b])))
	})
	return "", problem.New(InputPath(largest), "is too large: a run's inputs may be %s in all", format.Bytes(MaxInputBytes))
}

// DecodeInputs reads a JSON object of values, such as Check gives. Its numbers stay as they were written.
func DecodeInputs(encoded string) (InputValues, error) {
	var values InputValues
	if encoded == "" {
		return nil, nil
	}
	err := decodeJSON([]byte(encoded), &values)
	return values, err
}

// InputsOf returns the values that a trigger gives, or nil if there is no such trigger.
func (d Document) InputsOf(trigger string) InputValues {
	for _, t := range d.Triggers {
		if t.ID == trigger {
			return t.Inputs
		}
	}
	return nil
}

var validInputName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)

func (v *validator) inputs() {
	if len(v.doc.Inputs) > MaxInputs {
		v.problems.Add("inputs", "%d inputs are more than the limit of %d", len(v.doc.Inputs), MaxInputs)
		return
	}
	names := v.doc.Inputs.Names()
	for i, field := range v.doc.Inputs {
		path := fmt.Sprintf("inputs[%d]", i)
		switch {
		case field.Name == "":
			v.problems.Add(path+".name", "give it a name, such as customer")
		case !validInputName.MatchString(field.Name):
			v.problems.Add(path+".name", "%.80q cannot be a name: use up to 64 letters, digits and _, and begin with a letter", field.Name)
		case slices.Index(names, field.Name) < i:
			v.problems.Add(path+".name", "another input has the name %q", field.Name)
		}
		v.length(path+".label", field.Label, maxName)
		v.problems = append(v.problems, field.checkType().Under(path)...)
	}
}

// checkType checks the type, and the choices, range and default that depend on it.
func (f InputField) checkType() problem.List {
	switch {
	case !slices.Contains(InputTypes, f.Kind()):
		return problem.New("type", "%.80q is not one of %s", f.Type, format.Joined(InputTypes, "or"))
	case f.Kind() != ChoiceInput && len(f.Choices) > 0:
		return problem.New("choices", "only an input of the type choice has choices")
	case f.Kind() == ChoiceInput && len(f.Choices) == 0:
		return problem.New("choices", "list the values to choose from")
	case len(f.Choices) > MaxChoices:
		return problem.New("choices", "%d choices are more than the limit of %d", len(f.Choices), MaxChoices)
	}
	for i, choice := range f.Choices {
		if choice == "" || choice != strings.TrimSpace(choice) || strings.ContainsAny(choice, "\r\n") {
			return problem.New("choices", "%.80q cannot be a choice: write it on one line, with no space around it", choice)
		}
		if slices.Index(f.Choices, choice) < i {
			return problem.New("choices", "%.80q is listed twice", choice)
		}
	}
	if problems := f.checkRange(); problems != nil {
		return problems
	}
	if _, err := f.readWritten(f.Default); err != nil {
		return problem.New("default", "%v", err)
	}
	return nil
}

// inputsOfTrigger checks that a trigger's runs, which nobody fills a form in for, have all that they need.
func (v *validator) inputsOfTrigger(t Trigger) problem.List {
	problems := v.doc.Inputs.undeclared(t.Inputs)
	if t.Monitor || len(v.doc.Inputs) == 0 || len(v.doc.Inputs) > MaxInputs {
		return problems
	}
	presets := v.doc.Inputs.Presets(t.Inputs)
	for _, field := range v.doc.Inputs {
		if _, err := field.readWritten(t.Inputs[field.Name]); err != nil {
			problems.Add(InputPath(field.Name), "%v", err)
		} else if field.lacks(presets[field.Name]) && !t.Monitor {
			problems.Add(InputPath(field.Name), "the input %s is required: give it a value here, or a default", field.Name)
		}
	}
	_, tooLarge := encodeInputs(presets)
	return append(problems, tooLarge...)
}

// checkInputRef refuses a name that is not declared. That is never there, so not even ?? excuses it.
func (c *pathChecker) checkInputRef(ref expression.Ref) error {
	if len(c.doc.Inputs) == 0 && len(ref.Path) > 1 {
		return fmt.Errorf("%s does not exist; declare it under inputs, in the flow's settings", expression.Path(ref.Path[:2]...))
	}
	return within(ref.Path, 1, c.doc.Inputs.Names())
}
