// Package manual is starting a run by hand, afresh or as a rerun. It borrows a trigger of any kind, or none.
package manual

import (
	"cmp"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
	"belfry/internal/trigger/scheduled"
)

// No overlap or pause stops a run that a person asks for, though it is in the way of planned times like any other.
// The queue lets runs of this source out during a pause.
var policy = trigger.Policy{Overlap: schedule.OverlapAllow, QueuesWhilePaused: true}

// A Start is a run that a person asks for.
type Start struct {
	Version *store.Version
	// Document is the version's. A start that repeats a row needs none.
	Document *flow.Document
	// Trigger is the id of the trigger whose input and first steps the run takes, or "".
	Trigger string
	Actor   string
	// At is the time that the run takes itself to be planned for; 0 is now.
	At ledger.Millis
	// Repeats is the ledger row whose time and input the run keeps, or nil. Its input must be loaded.
	Repeats *store.Run
	// StandsFor is the row whose time the run makes good if it succeeds, or 0.
	StandsFor int64
	// These are as in trigger.Request. A start that repeats a row keeps its Input and HTTP.
	Input, HTTP, Inputs, Key string
}

// Batch is what to submit, with the flow locked.
func (s Start) Batch(past scheduled.Past) (trigger.Batch, error) {
	request, err := s.request(past)
	return trigger.Batch{
		FlowID:   s.Version.FlowID,
		Trigger:  s.Trigger,
		Source:   ledger.Manual,
		ByHand:   &trigger.ByHand{Actor: s.Actor, Policy: policy, Version: s.Version},
		Requests: []trigger.Request{request},
	}, err
}

func (s Start) request(past scheduled.Past) (trigger.Request, error) {
	links := &trigger.Links{ScheduledAt: s.At, Repeats: s.Repeats, StandsFor: s.StandsFor}
	request := trigger.Request{Links: links, Input: s.Input, HTTP: s.HTTP, Inputs: s.Inputs, Key: s.Key}
	var err error
	if s.Repeats == nil {
		at := cmp.Or(s.At, past.Now)
		request.Input = cmp.Or(s.Input, s.Document.InputByHand(s.Trigger, at.Time()))
		links.PreviousAt, err = past.TimeBefore(at, s.Version.FlowID, *s.Document, s.Trigger)
		return request, err
	}
	request.Input = s.Repeats.Input
	request.HTTP = s.Repeats.Request
	links.ScheduledAt = s.Repeats.ScheduledAt
	links.PreviousAt, err = past.TimeBeforeRow(s.Repeats, s.Version)
	return request, err
}
