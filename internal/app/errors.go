package app

import (
	"errors"
	"fmt"

	"belfry/internal/auth"
	"belfry/internal/store"
)

// The kinds of refusal beside a problem.List. An error of such a kind reads as a message for the user.
var (
	// ErrNotFound is for what the caller named. A bare store.ErrNotFound is a row that Belfry itself relies on, and so a fault.
	ErrNotFound  = fmt.Errorf("%w", store.ErrNotFound)
	ErrForbidden = errors.New("not allowed")
	ErrConflict  = errors.New("conflict")
)

type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }

func (r refusal) Unwrap() error { return r.kind }

// refuse returns an error of a kind that says only its message.
func refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// missing names what a lookup did not find, and passes other errors on.
func missing(err error, format string, args ...any) error {
	if errors.Is(err, store.ErrNotFound) {
		return refuse(ErrNotFound, "There is no "+format+".", args...)
	}
	return err
}

func require(who auth.Actor, role auth.Role) error {
	if !who.Role.Includes(role) {
		return refuse(ErrForbidden, "This needs the %s role.", role)
	}
	return nil
}

func (a *App) audit(tx *store.Tx, who auth.Actor, action, subject, detail string) error {
	return tx.Audit(store.AuditEntry{At: a.now(), Actor: who.Name, Action: action, Subject: subject, Detail: detail})
}
