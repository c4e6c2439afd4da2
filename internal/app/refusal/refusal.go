// Package refusal is how a use case says no, where that is not a problem with the input.
// A refusal reads as a message for the user, and pages and the API turn its kind into a status.
package refusal

import (
	"errors"
	"fmt"

	"belfry/internal/store"
)

// The kinds of refusal.
var (
	// ErrNotFound is for what the caller named. A bare store.ErrNotFound is a row that Belfry itself relies on, and so a fault.
	ErrNotFound  = fmt.Errorf("%w", store.ErrNotFound)
	ErrForbidden = errors.New("not allowed")
	ErrConflict  = errors.New("conflict")
	// ErrFull comes from the store as it is, and its own words are for the log.
	ErrFull = store.ErrFull
)

type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }

func (r refusal) Unwrap() error { return r.kind }

// New returns an error of a kind that says only its message.
func New(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// IfMissing names what a lookup did not find, and passes other errors on.
func IfMissing(err error, format string, args ...any) error {
	if errors.Is(err, store.ErrNotFound) {
		return New(ErrNotFound, "There is no "+format+".", args...)
	}
	return err
}
