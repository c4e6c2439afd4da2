// Package runner walks one run's steps. It stores nothing itself: a run's state is its records.
package runner

import (
	"context"
	"encoding/json"
	"time"
)

// A Job is a run to begin or to go on with.
type Job struct {
	// Key is unique to the run across installations; idempotency keys derive from it.
	Key  string
	Fire Fire
	// Records is what the run has done so far, in Seq order. It is empty for a new run.
	Records []Record
	// Entry says how the run came to be picked up.
	Entry Entry
	// Stop is closed when the server is stopping: steps in flight finish, and no more begin.
	Stop <-chan struct{}
}

// Fire is the occasion of a run: what $.trigger, $.fire and $.planned are made from.
type Fire struct {
	// Trigger is the trigger's id, or "" in a flow that has none.
	Trigger     string
	Source      string
	ScheduledAt time.Time
	// Previous and LastSuccess are zero where there is none.
	Previous    time.Time
	LastSuccess time.Time
}

// Entry says what may have happened to a run since its last record.
type Entry int

const (
	// Orderly means nothing did: the run is new, or was put down by a Result.
	Orderly Entry = iota
	// Recovered means its server died, so any step that the records made ready may have begun.
	Recovered
	// Resumed means a person asked to go on from the steps that failed or were cut off.
	Resumed
)

// A Record is one attempt at one step, or at one item of its for_each.
type Record struct {
	// Seq numbers a run's records from 0. Noting a Seq again replaces that record.
	Seq     int    `json:"seq"`
	Step    string `json:"step"`
	Item    *int   `json:"item,omitempty"`
	Attempt int    `json:"attempt"`
	Status  Status `json:"status"`

	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// WakeAt is when a wait ends or the next attempt is due.
	WakeAt time.Time `json:"wake_at,omitzero"`

	// Input, Output, Error and Log have secrets masked.
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
	Error  string          `json:"error,omitempty"`
	Log    string          `json:"log,omitempty"`
	// Next is the outcome that the step took.
	Next []string `json:"next,omitempty"`
}

// Status is the state of a Record or of a whole run.
type Status string

// The statuses that the runner gives.
const (
	Running     Status = "running"
	Waiting     Status = "waiting"
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Canceled    Status = "canceled"
	Interrupted Status = "interrupted"
)

// A Journal keeps a run's records. It is safe for concurrent use.
type Journal interface {
	// Note queues a record for the next group commit and returns at once.
	Note(Record)
	// Sync returns once everything noted is on disk. After an error the run must do nothing more.
	Sync(context.Context) error
}

// A Result is how a run was left: ended, or Waiting to be picked up again at WakeAt.
type Result struct {
	Status Status
	// Reason is one line for the runs list, such as "Upload: 503 after 3 attempts".
	Reason string
	WakeAt time.Time
}
