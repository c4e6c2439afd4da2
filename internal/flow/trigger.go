package flow

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"belfry/internal/schedule"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

// Schedule holds a schedule's fields, and the few that every kind of trigger has: id, name, overlap, input and next.
type Schedule = schedule.Trigger

// A Trigger says when a flow runs.
type Trigger struct {
	Schedule
	// Spec is written under its kind's name. A trigger without one is a schedule.
	Spec TriggerSpec `json:"-"`
	// Inputs gives its runs values for the flow's inputs.
	Inputs InputValues `json:"inputs,omitempty"`
}

// A TriggerKind is what documents and pages know of a kind of trigger. The engine's part is in trigger.Kind.
type TriggerKind struct {
	// Name is the field that holds the kind's Spec in a trigger, and the source of its runs.
	Name string
	// Label and Icon present the kind on pages. Icon is the name of a Lucide icon.
	Label string
	Icon  string
	// Doc describes the kind in the JSON Schema and the API reference.
	Doc string
	// New returns the Spec that a trigger begins with in the editor.
	New func() TriggerSpec
	// Overlap is the policy of a trigger that names none. By default it is skip, as for a schedule.
	Overlap schedule.OverlapPolicy
	// Zoned says that the kind goes by the trigger's timezone.
	Zoned bool
}

// A TriggerSpec is the fields of one trigger that belong to its kind. It is a pointer to a struct,
// which is stored as its JSON. Each field is exported, and has a json tag and a doc tag.
type TriggerSpec interface {
	// Summary says in a line when the trigger fires.
	Summary() string
	// Form describes the trigger's form, with each control pointing at the field that it edits.
	Form() []stepform.Control
	// Check reports what stands in the way of publishing.
	Check(*step.Checker)
}

// ScheduleKind is the kind of a trigger without a Spec.
var ScheduleKind = TriggerKind{Name: "schedule", Label: "Schedule", Icon: "calendar-clock"}

// Kinds of trigger stand above this package, as they speak to the engine and the store. So they add themselves.
var (
	triggerKinds []TriggerKind
	triggerForm  = newStoredForm(triggerType, nil)
)

// AddTriggerKind lets documents hold a kind's Spec. Call it only while the program initializes.
func AddTriggerKind(kind TriggerKind) {
	// JSON would silently drop both of two fields that have one name.
	if slices.Contains(fieldNames(triggerForm.written), kind.Name) {
		panic(fmt.Sprintf("a kind of trigger cannot be named %q, which is already a field of triggers", kind.Name))
	}
	triggerKinds = append(triggerKinds, kind)
	var fields []specField
	for _, kind := range triggerKinds {
		fields = append(fields, specField{name: kind.Name, doc: kind.Doc, holds: reflect.TypeOf(kind.New())})
	}
	triggerForm = newStoredForm(triggerType, fields)
}

// TriggerKinds lists the kinds that have a Spec, in the order in which the editor offers them.
func TriggerKinds() []TriggerKind { return triggerKinds }

// Schedules returns triggers that are those schedules.
func Schedules(schedules ...Schedule) []Trigger {
	triggers := make([]Trigger, len(schedules))
	for i, each := range schedules {
		triggers[i].Schedule = each
	}
	return triggers
}

// SchedulesIn returns the schedules among triggers.
func SchedulesIn(triggers []Trigger) []Schedule {
	var schedules []Schedule
	for _, t := range triggers {
		if t.IsSchedule() {
			schedules = append(schedules, t.Schedule)
		}
	}
	return schedules
}

// IsSchedule reports whether the trigger goes by its rules, as a monitor does too.
func (t Trigger) IsSchedule() bool { return t.Spec == nil }

// Kind returns the trigger's kind.
func (t Trigger) Kind() TriggerKind {
	if t.IsSchedule() && t.Monitor {
		return MonitorKind
	}
	if t.IsSchedule() {
		return ScheduleKind
	}
	return triggerKinds[triggerForm.indexOf(t.Spec)]
}

// HasZone reports whether the trigger's timezone applies.
func (t Trigger) HasZone() bool { return t.IsSchedule() || t.Kind().Zoned }

// OverlapPolicy is the policy that a valid trigger names, or else its kind's.
func (t Trigger) OverlapPolicy() schedule.OverlapPolicy {
	if usual := t.Kind().Overlap; usual != "" && fold(t.Overlap) == "" {
		return usual
	}
	return t.Schedule.OverlapPolicy()
}

// Title is the trigger's name, or else its id.
func (t Trigger) Title() string { return cmp.Or(t.Name, t.ID, t.Kind().Label) }

// Summary says in a line when the trigger fires.
func (t Trigger) Summary() string {
	if t.IsSchedule() {
		return schedule.Summary(t.Schedule)
	}
	return cmp.Or(t.Spec.Summary(), t.Kind().Label)
}
