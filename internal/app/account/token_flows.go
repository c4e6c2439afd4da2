package account

import (
	"errors"
	"slices"
	"strings"

	"belfry/internal/auth"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// MaxTokenFlows is how many flows a narrow token can name.
const MaxTokenFlows = 100

// reachFor returns the reach of a new token, which is at most its maker's. Slugs is nil to ask for all of that.
func reachFor(r *store.Reader, maker auth.Actor, slugs []string, problems *problem.List) (*auth.Reach, error) {
	switch {
	case slugs == nil:
		return maker.Reach, nil
	case len(slugs) == 0:
		problems.Add("flows", "name at least one flow, or leave this out for a token that is not limited")
		return nil, nil
	case len(slugs) > MaxTokenFlows:
		problems.Add("flows", "%d flows are more than the limit of %d", len(slugs), MaxTokenFlows)
		return nil, nil
	}
	reach := &auth.Reach{}
	for _, slug := range slugs {
		slug = strings.ToLower(strings.TrimSpace(slug))
		row, err := r.Flow(slug)
		switch {
		case errors.Is(err, store.ErrNotFound) || err == nil && !maker.Reach.Has(row.ID):
			problems.Add("flows", "there is no flow with the slug %.80q", slug)
		case err != nil:
			return nil, err
		case !slices.Contains(reach.IDs, row.ID):
			reach.IDs = append(reach.IDs, row.ID)
			reach.Slugs = append(reach.Slugs, row.Slug)
		}
	}
	slices.Sort(reach.Slugs)
	return reach, nil
}

// reachOf returns a token's reach without its slugs, or nil.
func reachOf(token *store.Token) *auth.Reach {
	if ids := token.Flows(); ids != nil {
		return &auth.Reach{IDs: ids}
	}
	return nil
}

// findSlugs fills in those of a reach, which may be nil.
func findSlugs(r *store.Reader, reach *auth.Reach) (err error) {
	if reach != nil {
		reach.Slugs, err = r.SlugsOf(reach.IDs)
	}
	return err
}

// reachWords ends the audit log's words for a token.
func reachWords(reach *auth.Reach) string {
	if reach == nil {
		return ""
	}
	return ", only for " + format.Joined(reach.Slugs, "and")
}
