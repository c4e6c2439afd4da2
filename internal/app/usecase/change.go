package usecase

import (
	"context"

	"belfry/internal/engine"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A Change is one transaction of a use case that touches flows. It writes flows, drafts, versions,
// calendars and audit entries itself, and asks Engine for anything that concerns triggers, runs or pauses.
type Change struct {
	*store.Tx
	Engine *engine.Change
}

// Now is the instant at which the change takes effect.
func (c *Change) Now() ledger.Millis { return c.Engine.Now() }

// Transact runs apply in one transaction. Like store.Write, it may run it more than once.
func Transact(ctx context.Context, e *engine.Engine, apply func(*Change) error) error {
	return e.Change(ctx, func(tx *store.Tx, c *engine.Change) error { return apply(&Change{Tx: tx, Engine: c}) })
}

// TransactAll is transact for something that concerns every trigger: nothing fires or is published meanwhile.
func TransactAll(ctx context.Context, e *engine.Engine, apply func(*Change) error) error {
	return e.ChangeAll(ctx, func(tx *store.Tx, c *engine.Change) error { return apply(&Change{Tx: tx, Engine: c}) })
}
