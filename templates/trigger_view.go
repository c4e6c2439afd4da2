package templates

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"belfry/internal/app/history"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/triggerform"
)

// A TriggerView is everything shown while a trigger is selected.
type TriggerView struct {
	Trigger  schedule.Trigger
	Kind     flow.TriggerKind
	Form     TriggerForm
	ReadOnly bool
	Status   TriggerStatus
	// MayRun says that the viewer may run the live version.
	MayRun bool
	// Inputs has the values that the trigger gives.
	Inputs InputsForm
	// Address is nil for a trigger that has none.
	Address *TriggerAddress
	// Webhook is nil for a trigger of another kind.
	Webhook *WebhookView
	// Zone is the trigger's, or UTC while that is unknown; Browser is the one that the viewer's browser is set to.
	Zone, Browser *time.Location
	Rules         []RuleView
	// Calendars names the stored ones.
	Calendars []string
	Box       ScheduleBox
	// Filled is the text that has just filled the trigger, and Kept words the settings that it left as they were.
	Filled string
	Kept   []string
	// Sample is what a run receives, as JSON.
	Sample string
	// SkipEffects says what each of the dates to skip does. It is nil when Preview is.
	SkipEffects map[string]schedule.SkipEffect
	// Preview is nil while a problem affects every time.
	Preview *TriggerPreview
}

// A TriggerStatus is the state of a trigger as published.
type TriggerStatus struct {
	Live, Paused bool
	// Unplanned is for a kind that has no times of its own.
	Unplanned bool
	// HeldBy names a wider pause than the trigger's own, as in "The flow is paused".
	HeldBy, Note string
	// Fault says why the engine has set the trigger aside.
	Fault             string
	Until, Next, Last time.Time
	OverlapSkips      int64
}

// A RuleView is one rule's card.
type RuleView struct {
	schedule.Rule
	Index           int
	Form            TriggerForm
	Summary, Anchor string
	Notices         []schedule.Notice
	// Offers are the readings of a cron field that does not hold cron.
	Offers []BoxReading
	// AskFrom shows the start date although the rule has none.
	AskFrom bool
	// ChangedFrom words the rule as it was, if a switch of kind has changed its times.
	ChangedFrom string
}

// A TriggerPreview is the side column.
type TriggerPreview struct {
	schedule.Preview
	// Count is how many runs were asked for, and More how many the button asks for, or 0.
	Count, More int
	// Caveats say where the list stops, and what it does not take into account.
	Caveats []string
	Notices []schedule.Notice
	Exports []schedule.Export
	Month   time.Time
	Days    []schedule.Day
	// Chosen is the day whose times are listed, if any.
	Chosen *schedule.Day
	// Answer is to "Would it run at…?", or nil while nothing is asked.
	Answer history.Explanation
}

// A TriggerForm gives the controls below one path their values, problems and ids.
type TriggerForm struct {
	Values   url.Values
	Problems problem.List
	// Focus names the control that takes the focus, if any.
	Focus string
	Path  string
}

func (f TriggerForm) under(path string) TriggerForm {
	f.Path += path
	return f
}

var idSpelling = strings.NewReplacer("[", "-", "]", "", ".", "-")

func (f TriggerForm) id(name string) string      { return "t-" + idSpelling.Replace(f.Path+name) }
func (f TriggerForm) value(name string) string   { return f.Values.Get(f.Path + name) }
func (f TriggerForm) problem(name string) string { return f.Problems.At(f.Path + name) }
func (f TriggerForm) has(name, value string) bool {
	return slices.Contains(f.Values[f.Path+name], value)
}

func (f TriggerForm) second(name string) string { return triggerform.Part(f.Values[f.Path+name], 1) }

func (f TriggerForm) hasProblem(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.problem(name) != "" })
}

func (f TriggerForm) focus(name string) templ.Attributes {
	return templ.Attributes{"autofocus": f.Focus == f.Path+name}
}

// control is for an input inside a sentence, whose label only a screen reader needs.
func (f TriggerForm) control(name, label string) templ.Attributes {
	attributes := templ.Attributes{"id": f.id(name), "name": f.Path + name, "aria-label": label, "autocomplete": "off"}
	maps.Copy(attributes, Invalid(f.id(name), f.problem(name)))
	maps.Copy(attributes, f.focus(name))
	return attributes
}

// secondControl is for the second of two inputs that share a name.
func (f TriggerForm) secondControl(name, label string) templ.Attributes {
	attributes := f.control(name, label)
	attributes["id"] = f.id(name) + "-2"
	attributes["autofocus"] = false
	return attributes
}

func (f TriggerForm) field(name, label, placeholder, hint string) Field {
	return Field{
		ID: f.id(name), Name: f.Path + name, Label: label, Value: f.value(name), Error: f.problem(name),
		Placeholder: placeholder, Hint: hint, Attrs: templ.Attributes{"autocomplete": "off"},
	}
}

// options adds the present value if it is none of them, so that posting the form cannot change it.
func (f TriggerForm) options(name string, options []Option) []Option {
	value := f.value(name)
	if slices.ContainsFunc(options, func(o Option) bool { return o.Value == value }) {
		return options
	}
	return append(slices.Clone(options), Option{value, value})
}

// triggerAction makes a button post the panel with an action.
func triggerAction(parts ...string) templ.Attributes {
	return templ.Attributes{"type": "submit", "name": "action", "value": strings.Join(parts, ":")}
}

func (r RuleView) action(verb string, arguments ...string) templ.Attributes {
	return triggerAction(append([]string{verb, strconv.Itoa(r.Index)}, arguments...)...)
}

func ruleName(index int) string { return "Rule " + strconv.Itoa(index+1) }

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
