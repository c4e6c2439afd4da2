package authoring

import (
	"context"
	"errors"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// A DraftReview is one flow in a review of several that are to go live for the first time.
type DraftReview struct {
	Flow
	// Review is empty for a flow that is live already. Changes to those have a review of their own.
	Review Review
	// Refusal says why the caller may not publish it, or is nil.
	Refusal error
}

// Ready reports whether publishing it would work.
func (d DraftReview) Ready() bool {
	return d.LiveVersionID == 0 && d.Refusal == nil && len(d.Review.Problems) == 0
}

// A ReviewedDraft names the very draft that someone saw. The ID tells it from a later flow with the same slug.
type ReviewedDraft struct {
	Slug         string
	ID, Revision int64
}

// ReviewDrafts says what would fire if these flows were published. One that has been deleted is left out.
func (s *Service) ReviewDrafts(ctx context.Context, who auth.Actor, slugs []string) ([]DraftReview, error) {
	if err := access.Authorize(who, access.EditFlow, access.Any); err != nil {
		return nil, err
	}
	if len(slugs) > usecase.PageSize {
		return nil, problem.New("flow", "Select up to %d flows.", usecase.PageSize)
	}
	rights := s.Rights(ctx, who)
	var drafts []DraftReview
	for _, slug := range slugs {
		f, err := s.Flow(ctx, who, slug)
		if errors.Is(err, refusal.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		draft := DraftReview{Flow: f, Refusal: rights.Change(f)}
		if draft.Refusal != nil && !errors.Is(draft.Refusal, refusal.ErrForbidden) {
			return nil, draft.Refusal
		}
		if f.LiveVersionID == 0 {
			if draft.Review, err = s.Review(ctx, who, slug, f.Draft); err != nil {
				return nil, err
			}
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

// ImportedSlugs lists a page of the flows that one import created, from after a flow's ID.
// Next is what gives the following page, or 0.
func (s *Service) ImportedSlugs(ctx context.Context, who auth.Actor, importID string, after int64) (slugs []string, next int64, err error) {
	if err := access.Authorize(who, access.EditFlow, access.Any); err != nil {
		return nil, 0, err
	}
	rows, err := s.store.Read(ctx).ImportedFlows(importID, after, usecase.PageSize+1)
	if len(rows) > usecase.PageSize {
		rows = rows[:usecase.PageSize]
		next = rows[usecase.PageSize-1].ID
	}
	for _, row := range rows {
		slugs = append(slugs, row.Slug)
	}
	return slugs, next, err
}

// PublishReviewed gives each flow its first version, if its draft is still the one that was reviewed.
// It returns the slugs of those that it left as they were. Asking twice publishes once.
func (s *Service) PublishReviewed(ctx context.Context, who auth.Actor, drafts []ReviewedDraft) (left []string, err error) {
	if err := access.Authorize(who, access.EditFlow, access.Any); err != nil {
		return nil, err
	}
	if len(drafts) == 0 || len(drafts) > usecase.PageSize {
		return nil, problem.New("flow", "Tick from 1 to %d flows.", usecase.PageSize)
	}
	for _, draft := range drafts {
		err := s.ChangeFlow(ctx, who, access.EditFlow, draft.Slug, func(c *usecase.Change, row *store.Flow) error {
			if row.ID != draft.ID || row.Revision != draft.Revision || row.LiveVersionID != 0 && row.Differs {
				return refusal.ErrConflict
			}
			if row.LiveVersionID != 0 {
				return nil
			}
			_, err := s.publishDraft(c, who, row, "")
			return err
		})
		_, invalid := errors.AsType[problem.List](err)
		if invalid || errors.Is(err, refusal.ErrForbidden) || errors.Is(err, refusal.ErrConflict) || errors.Is(err, refusal.ErrNotFound) {
			left = append(left, draft.Slug)
		} else if err != nil {
			return nil, err
		}
	}
	return left, nil
}
