package step

import "errors"

var (
	// ErrShutdown, as the cause of the end of an attempt's context, says that this server is giving the run up.
	// An attempt that Outlives it then returns that error at once, and leaves its work going.
	ErrShutdown = errors.New("the server stopped")
	// ErrTimedOut is the error of an attempt that took longer than its step's timeout.
	ErrTimedOut = errors.New("timed out")
)

// A Rejoiner is the Action of a step with the trait Outlives. A handle is what one of its attempts gave Call.Detach.
type Rejoiner interface {
	// Rejoin returns an Attempt that sees through what an earlier one began, whose log had got that far.
	// Its Do is called even if its context has ended, so that a cancel reaches the work.
	Rejoin(handle, log string) Attempt
	// Release removes what the work left elsewhere, now that its result is stored. It may be called again, and must return soon.
	Release(call Call, handle string)
}

// A Refiner is a Spec whose traits depend on its fields.
type Refiner interface {
	// Refine is given those of its kind.
	Refine(Traits) Traits
}
