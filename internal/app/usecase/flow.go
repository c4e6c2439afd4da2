package usecase

import (
	"belfry/internal/app/refusal"
	"belfry/internal/store"
)

// FindFlow returns the flow that the caller named, and refuses a slug that no flow has.
func FindFlow(r *store.Reader, slug string) (*store.Flow, error) { return flowBy(r.Flow, slug) }

// FindAndLockFlow is FindFlow for a flow that is to be changed.
func (c *Change) FindAndLockFlow(slug string) (*store.Flow, error) { return flowBy(c.LockFlow, slug) }

func flowBy(lookUp func(slug string) (*store.Flow, error), slug string) (*store.Flow, error) {
	row, err := lookUp(slug)
	return row, refusal.IfMissing(err, "flow %q", slug)
}
