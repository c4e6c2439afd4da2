// Package capacity shares out what a server has only so much of, and is how a step says that it is waiting for some.
//
// Wait, Begun and Reserve take the context of an attempt, and are called one at a time on the goroutine that performs it.
package capacity

import "context"

// What a run may be queued for. The words follow "queued for".
const (
	ForRoom        = "room on the server"
	ForMemory      = "memory"
	ForCommandSlot = "a command slot"
)

const (
	// SmallData is the largest output that needs no Reserve.
	SmallData = 64 << 10
	// ParsedSize is roughly how many times larger JSON is once it is parsed.
	ParsedSize = 10
	// TextCopies is roughly how often text is in memory while it is masked, encoded and stored.
	TextCopies = 6
)

// An Attempt is the runner's side of Wait, Begun and Reserve.
type Attempt interface {
	Wait(what string, turn <-chan struct{}) error
	Begun()
	Reserve(bytes int) error
	Release()
	Spool() *Spool
}

// AttemptKey is the key under which a context holds its Attempt.
type AttemptKey struct{}

// Wait blocks until turn can be received from. Meanwhile the step's timeout stands still, and its run uses no
// room and shows as queued for what. Unless Begun was called, the actual time is when the wait ends.
//
// After an error the step must give up, although it may have been given its turn. That is not its failure:
// the run was canceled, or the server is stopping.
func Wait(ctx context.Context, what string, turn <-chan struct{}) error {
	if attempt, ok := ctx.Value(AttemptKey{}).(Attempt); ok {
		return attempt.Wait(what, turn)
	}
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Begun says that the step may have had an effect. A later wait does not move its actual time,
// and does not let it be begun afresh after a stop or a crash.
func Begun(ctx context.Context) {
	if attempt, ok := ctx.Value(AttemptKey{}).(Attempt); ok {
		attempt.Begun()
	}
}

// Reserve waits until there is memory to load, mask and store an output. The runner gives it back.
// It implies Begun, and ends the step's use of its slot. The step should hold nothing meanwhile that another may wait for, such as a connection.
func Reserve(ctx context.Context, bytes int) error {
	if attempt, ok := ctx.Value(AttemptKey{}).(Attempt); ok {
		return attempt.Reserve(bytes)
	}
	return nil
}

// Release gives back what Reserve took, for a step that has let go of that data and has more to fetch.
func Release(ctx context.Context) {
	if attempt, ok := ctx.Value(AttemptKey{}).(Attempt); ok {
		attempt.Release()
	}
}

// NewSpoolFile returns a file in which large data can wait for its Reserve. The caller must remove it.
func NewSpoolFile(ctx context.Context) *SpoolFile {
	var spool *Spool
	if attempt, ok := ctx.Value(AttemptKey{}).(Attempt); ok {
		spool = attempt.Spool()
	}
	return spool.NewFile()
}
