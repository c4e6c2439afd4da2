package access

import (
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
)

// A Narrowing is how a route keeps a token that is limited to some flows within them.
type Narrowing int

const (
	// NotNarrowed, the zero value, refuses such a token.
	NotNarrowed Narrowing = iota
	// BySlug is for a route that concerns only the flow in its path. The guard checks that one.
	BySlug
	// ByUseCase says that the use case itself goes by auth.Actor.Reach.
	ByUseCase
	// OfNoFlow is for a route that tells of no flow and changes nothing.
	OfNoFlow
)

var errNarrowToken = refusal.New(refusal.ErrForbidden, "This token is limited to some flows, and this needs one that is not.")

// Admit returns why someone may not use a route that is narrowed so, or nil. Slug is the one in its path.
func (n Narrowing) Admit(who auth.Actor, slug string) error {
	switch {
	case who.Reach == nil:
		return nil
	case n == NotNarrowed:
		return errNarrowToken
	case n == BySlug && !who.Reach.HasSlug(slug):
		return OutOfReach(slug)
	}
	return nil
}

// OutOfReach refuses a flow to a narrow token, in the same words whether it exists or not.
func OutOfReach(slug string) error {
	return refusal.New(refusal.ErrNotFound, "There is no flow %q among those that this token is limited to.", slug)
}
