package store

import "context"

// An EngineTx is a Tx that can also write runs, triggers, holds, pauses and leases. Those rows have to
// agree with one another, and only the engine knows how to keep them so.
type EngineTx struct{ *Tx }

// WriteAsEngine is Write for the engine. The linter keeps other packages from calling it.
func (s *Store) WriteAsEngine(ctx context.Context, change func(tx *EngineTx) error) error {
	return s.Write(ctx, func(tx *Tx) error { return change(&EngineTx{tx}) })
}
