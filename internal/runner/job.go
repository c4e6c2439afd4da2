// Package runner walks one run's steps. It stores nothing itself: a run's state is its records.
package runner

import (
	"context"
	"time"

	"belfry/internal/flowstate"
	"belfry/internal/step"
)

// A Job is a run to begin or to go on with.
type Job struct {
	// Key is unique to the run across installations; idempotency keys derive from it.
	Key  string
	Name Name
	Fire Fire
	// Flow identifies the flow, as slots are shared among flows.
	Flow int64
	// Seat, if set, is told when the run waits.
	Seat Seat
	// Version identifies the stored document, on which it depends what secrets the run may have.
	Version int64
	// Records is what the run has done so far, in Seq order. It is empty for a new run.
	Records []Record
	// Unread, if set, stands in for Records that are large.
	Unread *Unread
	// UnreadInput, if set, stands in for a Fire.Input and Fire.Inputs that are large.
	UnreadInput *UnreadInput
	// Entry says how the run came to be picked up.
	Entry Entry
	// Stop is closed when the server is stopping: steps in flight finish, and no more begin.
	Stop <-chan struct{}
	// Notice, if set, ends some time after that, with a step.Notice. It cuts off the steps that clean up.
	Notice context.Context
	// Marker, if set, has the last word before each side effect.
	Marker Marker
	// Unbegun lists, by Seq, records whose attempts a Marker shows to have had no effect, even if they say Running.
	Unbegun []int
	// AfterCrash says that the run is being recovered from a server that died.
	AfterCrash bool
	// SetAside, if set, is why the run may begin nothing more. It is interrupted once its detached attempts are over.
	SetAside string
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
	// Input is JSON that is $.trigger in place of the trigger's own input, or "".
	Input string
	// Inputs is JSON that is $.inputs in place of the trigger's values and the defaults, or "".
	Inputs string
	// Request is from StoredRequest, or is "".
	Request string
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
	// Note queues a record for the next group commit and returns at once. What is on disk after a
	// crash must be all that was noted up to some moment.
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
	// EndedAt is set if the run may have ended before now, with work that no server was following.
	EndedAt time.Time
	// Remembered is what a run that has succeeded leaves for its flow's state, or nil.
	Remembered *flowstate.Write
}

// ErrShutdown, as the cause of a cancelled context, says that the server cannot wait any longer.
// Steps in flight are then treated as after a crash, and the run is not counted as canceled.
var ErrShutdown = step.ErrShutdown
