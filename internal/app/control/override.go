package control

import (
	"context"
	"errors"
	"fmt"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/engine"
	"belfry/internal/format"
	"belfry/internal/ledger"
)

type overrideKey struct{}

// WithOverride says whether the runs that are started, repeated or resumed in a context go ahead during a freeze.
func WithOverride(ctx context.Context, override bool) context.Context {
	return context.WithValue(ctx, overrideKey{}, override)
}

// overrides is false for an operator, who could not lift the freeze either.
func overrides(ctx context.Context, who auth.Actor) bool {
	return ctx.Value(overrideKey{}) == true && access.Allowed(who, access.RunFlow)
}

// Frozen is the refusal of a run by hand during a freeze, to someone who may override it. A page answers it by asking whether to.
type Frozen struct{ ledger.Freeze }

func (f Frozen) Error() string {
	return lastsUntil(f.Freeze) + ` To run all the same, send "override": true, or use --override.`
}

func (Frozen) Unwrap() error { return refusal.ErrConflict }

func lastsUntil(f ledger.Freeze) string {
	return fmt.Sprintf("The freeze %s lasts until %s.", f.Title(), format.Exact(f.Until.Time()))
}

// ifFrozen words the engine's refusal, and passes other errors on.
func ifFrozen(err error, who auth.Actor) error {
	frozen, is := errors.AsType[engine.FrozenError](err)
	switch {
	case !is:
		return err
	case access.Allowed(who, access.RunFlow):
		return Frozen{frozen.Freeze}
	}
	return refusal.New(refusal.ErrConflict, "%s To override it takes the %s role.", lastsUntil(frozen.Freeze), access.RunFlow.Role())
}
