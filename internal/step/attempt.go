package step

import (
	"context"
	"time"

	"belfry/internal/connection"
	"belfry/internal/expression"
	"belfry/internal/notify"
	"belfry/internal/outbound"
	"belfry/internal/secret"
)

// MaxData is the most that a response body, or output that a later step reads, may hold.
const MaxData = 10 << 20

// An Action is a compiled step. It is immutable, as all runs of a flow share it.
type Action interface {
	// Prepare fills in the step's templates and has no side effect. The scope is nil unless Compiler.NeedsScope was set.
	Prepare(scope *expression.Scope, call *Call) (Attempt, error)
}

// An Expecter is an Action that can get ready for a run which will begin with it at a time, as by opening a connection.
// That must have no effect on anyone's data, as the run may yet be taken back.
type Expecter interface {
	Expect(services *Services, at time.Time)
}

// An Attempt is a step ready to be done, once. Its Data is the step's input, as the run shows it.
type Attempt interface {
	Data
	// Do does the work. It gives up when ctx ends, which is how a timeout or a cancel reaches it.
	Do(ctx context.Context, call *Call) Result
}

// A Previewer is an Attempt that can give the first rows of its output, and whether there are more, without changing anything.
type Previewer interface {
	Preview(ctx context.Context, call *Call, rows int) (first expression.Table, more bool, err error)
}

// A Sizer is an Attempt whose input may be large. That counts against the memory budget while it is in flight.
type Sizer interface {
	InputSize() int
}

// A Notice, as the cause of the end of an attempt's context, gives it until Deadline to clean up.
type Notice struct {
	Cause    error
	Deadline time.Time
}

func (n Notice) Error() string { return n.Cause.Error() }

func (n Notice) Unwrap() error { return n.Cause }

// Data is an input or an output, which takes the form of a plain value only when someone asks.
type Data interface {
	Value() any
}

// An Appender is Data that can write itself as JSON without making its Value.
type Appender interface {
	AppendJSON([]byte) []byte
}

// A Screener is Data that can rule out credentials without making its Value. Other Data is searched in full.
type Screener interface {
	MayHoldCredentials() bool
}

// A Packed is Data that is far smaller than its Value, which the runner then makes only if it must.
type Packed interface {
	// MayHoldSecrets reports whether the mask may change its Value.
	MayHoldSecrets(*secret.Masker) bool
	// PackedValue is Value for later steps, with an expression.Table in place of a field that is a list of objects.
	PackedValue() any
}

// A Sampler is Data that was read from JSON, whose names have an order that its Value does not keep.
type Sampler interface {
	// Sample returns that JSON, or its start.
	Sample() []byte
}

// Plain is Data that is already a plain value: nil, a bool, an int, a float64, a string, or an []any
// or a map[string]any of those. expression.Plain turns other values into one.
type Plain struct{ Is any }

// Value returns what p holds.
func (p Plain) Value() any { return p.Is }

// Services is what steps use of the server.
type Services struct {
	Now        func() time.Time
	Client     *outbound.Client
	Notify     func(ctx context.Context, channel string, message notify.Message) error
	NoCommands bool
	// Connections is for Connected.
	Connections connection.Finder
	// RemoveLater has a job's folder removed from a connection's host once that can be reached, and the job ended first.
	RemoveLater func(connection, dir string)
}

// A Run is what a step may ask of its run, on any goroutine.
type Run interface {
	// Variables are those by which a command knows its run: BELFRY_RUN_ID, BELFRY_RUN_FLOW and BELFRY_RUN_PLANNED_AT.
	Variables() []Pair
}

// A Call is the setting of one attempt.
type Call struct {
	*Services
	// Key is the same for every attempt at one run, step and item.
	Key string
	// Version identifies the stored document, on which it depends what connections the step may use.
	Version int64
	// Run is the run that the attempt belongs to.
	Run Run
	// Mask hides the run's secrets. The runner masks all that it stores, so a kind needs it only to cut text or to send it to people.
	Mask *secret.Masker
	// Progress takes the log so far. It is set for kinds with the trait LiveLog.
	Progress func(log string)
	// Detach, Timeout and AttemptKey are set for steps with the trait Outlives. Detach stores what a Rejoiner needs to find the
	// work, which may begin once it returns nil. The attempt keeps to Timeout itself, unless that is 0.
	Detach  func(handle string) error
	Timeout time.Duration
	// AttemptKey is Key for this attempt alone. It is the same if the attempt is begun afresh after a restart.
	AttemptKey string
}

// A Result is what came of an attempt. One that failed may still have an output.
type Result struct {
	// Output has the fields that Spec.Outputs names.
	Output Data
	// Size is roughly the bytes that Output holds.
	Size int
	Log  string
	// Next is the outcome that a Brancher chose.
	Next []string
	// WakeAt, if it lies ahead, is when the step ends, without an output. The run holds no worker meanwhile.
	WakeAt time.Time
	// EndedAt is set if work that outlives servers had ended some time before this one heard of it.
	EndedAt time.Time

	Err error
	// Retryable is set if another attempt may succeed, after RetryAfter if the other side asked for that.
	Retryable  bool
	RetryAfter time.Duration
}

// Computed is the Attempt of a pure kind, whose result is known once it is prepared.
type Computed struct {
	// Input is a plain value, or nil.
	Input  any
	Result Result
}

// Value returns the input.
func (c Computed) Value() any { return c.Input }

// Do returns the result.
func (c Computed) Do(context.Context, *Call) Result { return c.Result }
