// Package step says what a kind of step must provide, and holds what kinds share. Each kind is a
// folder below it, and flow.Kinds lists them. Order, retries and records are the runner's.
//
// A path, here and in the kinds, leads from the step to a field, as in "http.url".
package step

import (
	"encoding/json"

	"belfry/internal/stepform"
)

// A Kind is what all steps of one kind have in common.
type Kind struct {
	// Name is the field that holds the kind's Spec in a step, as http does in {id: a, http: {url: …}}.
	Name string
	// Label, Icon and About present the kind in the editor. Icon is the name of a Lucide icon.
	Label string
	Icon  string
	About string
	// Doc describes the kind in the JSON Schema and the API reference.
	Doc string
	// New returns the Spec that a step begins with in the editor.
	New func() Spec

	Traits

	// Unavailable, if set, says why a server would not run a step of the kind, or "" if it would.
	Unavailable func(Env, Spec) string
	// When two people's edits are merged, MergeWhole names the fields that are taken whole from one
	// side, and MergeByRow the lists that are merged row by row. Maps are otherwise merged name by name.
	MergeWhole []string
	MergeByRow []string
}

// Traits decide how Belfry treats a kind. The zero value is the safe one: the kind has side effects,
// gets a timeout, is not repeated after a crash unless its step is idempotent, and needs an admin.
type Traits struct {
	// Pure says that the kind only computes: it touches nothing outside its run and never blocks.
	// It then has no timeout, and is simply done again after a crash.
	Pure bool
	// OpenToEditors says that the kind gives no power over the server, so a flow needs no admin for it.
	OpenToEditors bool
	// Queue is where its steps, and the runs that have one, wait their turn.
	Queue Queue
	// Timeout is that of a step which gives none, as in "24h". Empty is DefaultTimeout.
	Timeout string

	// LiveLog says that an attempt passes its log to Call.Progress as it grows.
	LiveLog bool
	// CleansUp says that an attempt needs time to end in good order, so a stopping server cuts it off early, with a Notice.
	CleansUp bool
	// Outlives says that its work goes on without the server, from the moment when it calls Call.Detach. Until then it has
	// no effect. It is never interrupted or repeated: whichever server has the run next rejoins it. Its Action is a Rejoiner.
	Outlives bool
	// OnlyRequests says that it has no effect but through an outbound.Client, so a crash before its first request is written leaves no doubt.
	OnlyRequests bool
	// RawJSON says that its output is stored with JSON as others wrote it, so that 1.50 is to be read back as the 1.5 that its Value had.
	RawJSON bool
	// NoOutput says that a success leaves nothing worth suggesting to later steps.
	NoOutput bool
	// Waits says that the kind only lets time pass, so a run that is told to succeed need not finish it.
	Waits bool
	// Reports says that the kind only tells people something. Its input is prose, and a failure that it
	// reported still counts as unhandled when the run is resumed.
	Reports bool
	// Remembers says that the fields of its output go into the flow's state if the run succeeds.
	Remembers bool
	// ToldPlannedTime says that its work gets Run.Variables, and so may go by its run's time though no expression reads that.
	ToldPlannedTime bool
	// StandIn says that the kind holds the place of another. It is not offered, and its output is unknown.
	StandIn bool
}

// DefaultTimeout is the timeout of a kind that declares none.
const DefaultTimeout = "30s"

// A Queue is a line in which work waits for something scarce.
type Queue string

// The queues.
const (
	// DefaultQueue is bounded only by the number of runs that a server works on at once.
	DefaultQueue Queue = ""
	// CommandQueue is for work that starts processes. A setting says how many run at once.
	CommandQueue Queue = "commands"
)

// A Spec is the fields of one step that belong to its kind. It is a pointer to a struct or a map, which
// is stored as its JSON. Each field is exported, and has a json tag and a doc tag.
type Spec interface {
	// Summary is the line that the canvas shows under the step's name.
	Summary() string
	// Form describes the step's form, with each control pointing at the field that it edits.
	Form() []stepform.Control
	// Templates shows the visitor each field that may hold expressions. That is how they are
	// checked, follow a renamed step, and get the secrets and outputs that they name.
	Templates(Visitor)
	// Outputs names the fields of the step's output.
	Outputs() []string
	// Check reports what stands in the way of publishing, apart from mistakes in expressions.
	Check(*Checker)
	// Compile does what is the same for every run.
	Compile(*Compiler) Action
}

// A Brancher is a Spec with outcomes of its own in place of next. Its Result says which it took.
type Brancher interface {
	Outcomes() []Outcome
}

// An Outcome is one way out of a step: an arrow, or several that start together.
type Outcome struct {
	Path string
	// Label is what the canvas writes on its arrows.
	Label string
	// Targets points at the field, so that an edit can change it.
	Targets *[]string
}

// An Addresser is a Spec that may name the recipients of a message itself.
type Addresser interface {
	// AddressedChannel is the channel for which it does, or "".
	AddressedChannel() string
}

// A Watcher is a Spec that may act only when a value differs from the last time. The runner keeps that in the flow's state.
type Watcher interface {
	// Watched is the expression for that value, or "". Templates visits it too.
	Watched() string
}

// A Captioner is a Spec that a review should introduce by more than its kind's Label.
type Captioner interface {
	Caption() string
}

// A Presenter is a Spec that lays out an attempt for the run's page, which otherwise shows JSON.
type Presenter interface {
	Present(input, output json.RawMessage) []Section
}
