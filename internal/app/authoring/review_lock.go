package authoring

import (
	"context"
	"fmt"
	"slices"

	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/store"
)

// listedSharers is how many of the flows that share a lock a review names.
const listedSharers = 10

// A LockReview is the lock that a document names, and who else does.
type LockReview struct {
	Name  string `json:"name"`
	Limit int64  `json:"limit"`
	// SharedWith begins with the flows that give another limit.
	SharedWith []LockSharer `json:"shared_with" doc:"Up to 10 other live flows that name it."`
	More       bool         `json:"more,omitempty" doc:"Further flows name it."`
}

// A LockSharer is another flow that names a lock.
type LockSharer struct {
	Flow  string `json:"flow"`
	Limit int64  `json:"limit"`
}

// reviewLock is nil for a document without a lock.
func (s *Service) reviewLock(ctx context.Context, who auth.Actor, slug string, lock *flow.Lock) (*LockReview, error) {
	if lock == nil {
		return nil, nil
	}
	users, err := s.store.Read(ctx).LockUsers(lock.Key(), lock.Most(), listedSharers+2)
	users = slices.DeleteFunc(users, func(user store.LockUser) bool { return user.Slug == slug })
	review := &LockReview{Name: lock.Key(), Limit: lock.Most(), SharedWith: []LockSharer{}}
	for i, user := range users {
		if i < listedSharers && who.Reach.HasSlug(user.Slug) {
			review.SharedWith = append(review.SharedWith, LockSharer{Flow: user.Slug, Limit: user.Most})
		} else {
			review.More = true
		}
	}
	return review, err
}

// Words says what the lock does.
func (l LockReview) Words() string {
	words := fmt.Sprintf("Runs wait for the lock %s, which %s can hold at a time.", l.Name, format.Plural(l.Limit, "run"))
	var others []string
	for _, sharer := range l.SharedWith {
		others = append(others, sharer.Flow)
	}
	if l.More {
		others = append(others, "other flows")
	}
	if len(others) == 0 {
		return words + " No other live flow names it."
	}
	return words + " It is shared with " + format.Joined(others, "and") + "."
}

// Disagreement tells of the flows that give the lock another limit, or is "".
func (l LockReview) Disagreement() string {
	var limits []string
	for _, sharer := range l.SharedWith {
		if sharer.Limit != l.Limit {
			limits = append(limits, fmt.Sprintf("%d in %s", sharer.Limit, sharer.Flow))
		}
	}
	if len(limits) == 0 {
		return ""
	}
	return fmt.Sprintf("The limit of %s is %d here, but %s. The lowest among the runs that hold it applies.", l.Name, l.Limit, format.Joined(limits, "and"))
}
