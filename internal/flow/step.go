package flow

import (
	"cmp"
	"errors"
	"slices"

	"belfry/internal/format"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

// A Step is one piece of work.
type Step struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`

	// Spec says what the step does. It is written under its kind's name; see StoredStep. In a draft it may be nil.
	Spec step.Spec `json:"-"`
	// surplus keeps the other specs of a draft's step that was given several, until someone removes them.
	surplus []step.Spec
	// saysNoNext has an empty next written out; see Document.written.
	saysNoNext bool

	Timeout     string   `json:"timeout,omitempty"`
	Retry       *Retry   `json:"retry,omitempty"`
	Idempotent  bool     `json:"idempotent,omitempty"`
	Sensitive   bool     `json:"sensitive,omitempty"`
	ForEach     string   `json:"for_each,omitempty"`
	Parallel    int      `json:"parallel,omitempty"`
	OnItemError string   `json:"on_item_error,omitempty"`
	Next        []string `json:"next,omitempty"`
	OnError     []string `json:"on_error,omitempty"`
}

// Retry repeats a step after a passing fault. Attempts counts the first; Delay doubles.
type Retry struct {
	Attempts int    `json:"attempts,omitempty"`
	Delay    string `json:"delay,omitempty"`
}

// noKind is the kind of a step without a Spec.
var noKind = &step.Kind{
	Label:  "Placeholder",
	Icon:   "puzzle",
	Traits: step.Traits{Pure: true, OpenToEditors: true},
}

// OfferedKinds lists the kinds that someone can give a step.
func OfferedKinds() []*step.Kind {
	return slices.DeleteFunc(slices.Clone(Kinds), func(kind *step.Kind) bool { return kind.StandIn })
}

// offeredNames reads as "http, command or set".
func offeredNames() string {
	var names []string
	for _, kind := range OfferedKinds() {
		names = append(names, kind.Name)
	}
	return format.Joined(names, "or")
}

// Kind returns the step's kind. That of a step without a Spec has no Name.
func (s Step) Kind() *step.Kind {
	if s.Spec == nil {
		return noKind
	}
	return kindOf(s.Spec)
}

// Traits are those of the step's kind, as its fields refine them.
func (s Step) Traits() step.Traits {
	if refiner, ok := s.Spec.(step.Refiner); ok {
		return refiner.Refine(s.Kind().Traits)
	}
	return s.Kind().Traits
}

// specs lists all that the step was given, which in a valid step is one.
func (s *Step) specs() []step.Spec {
	if s.Spec == nil {
		return nil
	}
	return append([]step.Spec{s.Spec}, s.surplus...)
}

// Title is the step's name, or its id if it has none.
func (s Step) Title() string { return cmp.Or(s.Name, s.ID) }

// Summary says in a line what the step does.
func (s Step) Summary() string {
	summary := ""
	if s.Spec != nil {
		summary = s.Spec.Summary()
	}
	if s.ForEach != "" {
		summary = "Each: " + summary
	}
	return cmp.Or(summary, s.Kind().Label)
}

// Caption is how a review introduces the step.
func (s Step) Caption() string {
	if captioner, ok := s.Spec.(step.Captioner); ok {
		return captioner.Caption()
	}
	return s.Kind().Label
}

// Form describes the controls for the step's Spec.
func (s Step) Form() []stepform.Control {
	if s.Spec == nil {
		return []stepform.Control{stepform.Replace{}}
	}
	return s.Spec.Form()
}

// Channels lists what the step's fields for a channel hold, which in a draft may be "".
func (s Step) Channels() []string {
	var names []string
	for _, control := range stepform.Flatten(s.Form()) {
		if channel, ok := control.(stepform.Channel); ok {
			names = append(names, *channel.Value)
		}
	}
	return names
}

// AddressedChannels lists the channels for which the document's steps name recipients of their own.
func (d Document) AddressedChannels() []string {
	var names []string
	for i := range d.Steps {
		for _, spec := range d.Steps[i].specs() {
			if addresser, ok := spec.(step.Addresser); ok && addresser.AddressedChannel() != "" {
				names = append(names, addresser.AddressedChannel())
			}
		}
	}
	return names
}

// Branches reports whether the step has outcomes of its own in place of next.
func (s Step) Branches() bool { return s.brancher() != nil }

func (s *Step) brancher() step.Brancher {
	for _, spec := range s.specs() {
		if brancher, ok := spec.(step.Brancher); ok {
			return brancher
		}
	}
	return nil
}

// Outcomes lists the ways out of a step, empty ones included.
func (s *Step) Outcomes() []step.Outcome {
	outcomes := make([]step.Outcome, 0, 2)
	brancher := s.brancher()
	if brancher != nil {
		outcomes = brancher.Outcomes()
	}
	if brancher == nil || len(s.Next) > 0 {
		outcomes = append(outcomes, step.Outcome{Path: "next", Targets: &s.Next})
	}
	return append(outcomes, step.Outcome{Path: "on_error", Label: "on error", Targets: &s.OnError})
}

// Compile makes the step's Action.
func (s *Step) Compile(compiler *step.Compiler) (step.Action, error) {
	if s.Spec == nil {
		return nil, errors.New("it does nothing; give it one of " + offeredNames())
	}
	action := s.Spec.Compile(compiler)
	return action, compiler.Err()
}

// AdminKind returns the kind of the first step that is not open to editors, or nil.
func (d Document) AdminKind() *step.Kind {
	for i := range d.Steps {
		for _, spec := range d.Steps[i].specs() {
			if alone := (Step{Spec: spec}); !alone.Traits().OpenToEditors {
				return alone.Kind()
			}
		}
	}
	return nil
}

// Queue is the queue that the document's runs take: that of its first step with one other than the default.
func (d Document) Queue() step.Queue {
	for i := range d.Steps {
		if queue := d.Steps[i].Traits().Queue; queue != step.DefaultQueue {
			return queue
		}
	}
	return step.DefaultQueue
}

// Kinds lists the kinds that the document uses, each once.
func (d Document) Kinds() []*step.Kind {
	var kinds []*step.Kind
	for i := range d.Steps {
		for _, spec := range d.Steps[i].specs() {
			if kind := kindOf(spec); !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}
