package auth

import "slices"

// A Reach is the only flows that a narrow token sees and touches. A nil one has all flows.
// It goes by ID, so a new flow that takes a deleted one's slug is not in it.
type Reach struct {
	// IDs is never empty, and includes flows that have been deleted.
	IDs []int64
	// Slugs is those of the flows that still exist, in order.
	Slugs []string
}

// Has reports whether a flow is within reach.
func (r *Reach) Has(flowID int64) bool { return r == nil || slices.Contains(r.IDs, flowID) }

// HasSlug is Has for a flow's slug.
func (r *Reach) HasSlug(slug string) bool { return r == nil || slices.Contains(r.Slugs, slug) }

// Only returns the IDs to filter a list by, or nil for all flows.
func (r *Reach) Only() []int64 {
	if r == nil {
		return nil
	}
	return r.IDs
}
