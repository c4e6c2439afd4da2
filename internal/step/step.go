// Package step does the work of single steps, one file to a kind. Order, retries and records are the runner's.
package step

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/notify"
	"belfry/internal/outbound"
	"belfry/internal/secret"
)

// MaxData is the most that a response body, or output that a later step reads, may hold.
const MaxData = 10 << 20

// An Action is a compiled step. It is immutable.
type Action interface {
	// Prepare fills in the step's templates and has no side effect. The scope is nil if it has no expressions.
	Prepare(scope *expression.Scope, call *Call) (Attempt, error)
}

// An Attempt is a step ready to be done, once. Its Data is the step's input.
type Attempt interface {
	Data
	Do(ctx context.Context, call *Call) Result
}

// Data is an input or an output, which takes the form of a plain value only when someone asks.
type Data interface {
	Value() any
}

// An Appender is Data that can write itself as JSON without making its Value.
type Appender interface {
	AppendJSON([]byte) []byte
}

// MayHoldCredentials is a quick first look, which spares most requests and answers the making of their Value.
func MayHoldCredentials(data Data) bool {
	switch data := data.(type) {
	case *exchange:
		return data.mentionsCredentials
	case *response:
		return data.mentionsCredentials()
	}
	return true
}

// Plain is Data that already has one of the forms of expression.Plain.
type Plain struct{ Is any }

// Value returns what p holds.
func (p Plain) Value() any { return p.Is }

// Services is what steps use of the server.
type Services struct {
	Now        func() time.Time
	Client     *outbound.Client
	Notify     func(ctx context.Context, channel string, message notify.Message) error
	NoCommands bool
}

// A Call is the setting of one attempt.
type Call struct {
	*Services
	// Key is the same for every attempt at one run, step and item.
	Key  string
	Mask *secret.Masker
	// Progress takes a command's log so far.
	Progress func(log string)
}

// A Result is what came of an attempt. One that failed may still have an output.
type Result struct {
	Output Data
	// Size is roughly the bytes that Output holds.
	Size int
	Log  string
	// Next is the outcome that a condition chose.
	Next []string
	// WakeAt is when a wait ends.
	WakeAt time.Time

	Err error
	// Retryable is set if another attempt may succeed, after RetryAfter if the other side asked for that.
	Retryable  bool
	RetryAfter time.Duration
}

// Compile prepares a step. read reports whether a later step reads a field of its output,
// which must then be kept whole.
func Compile(s *flow.Step, read func(field string) bool) (Action, error) {
	var t templates
	var action Action
	switch s.Kind() {
	case flow.KindHTTP:
		action = compileHTTP(&t, s, read("body"))
	case flow.KindCommand:
		action = compileCommand(&t, s.Command, read)
	case flow.KindCondition:
		action = compileCondition(&t, s.Condition)
	case flow.KindSet:
		action = set{t.structure(s.Set)}
	case flow.KindWait:
		action = wait{length: t.text(s.Wait.For), until: t.text(s.Wait.Until), timed: s.Wait.For != ""}
	case flow.KindNotify:
		action = message{s.Notify.Channel, t.text(s.Notify.Subject), t.text(s.Notify.Message)}
	case flow.KindPlaceholder:
		return nil, fmt.Errorf("it stands for %s, which Belfry cannot run; replace or delete it", s.Placeholder.Was)
	default:
		return nil, errors.New("it does nothing; give it one of http, command, condition, set, wait or notify")
	}
	return action, t.err
}

// decided is the Attempt of a step without side effects, whose result is known once it is prepared.
type decided struct {
	Plain
	result Result
}

func (d decided) Do(context.Context, *Call) Result { return d.result }
