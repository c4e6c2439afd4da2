package authoring

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// MaxApplied is how many flows one call to Apply or Check takes.
const MaxApplied = 1000

// flowsPerChange shares one commit among several flows, while leaving the writer free often enough for firing.
const flowsPerChange = 20

// A FlowFile is a document and the slug to keep it under.
type FlowFile struct {
	Slug     string
	Document flow.Document
}

// An ApplyRequest brings stored flows into line with files.
type ApplyRequest struct {
	Files   []FlowFile
	Publish bool
	Note    string
	// DryRun stores nothing, and asks for each flow's Review.
	DryRun bool
}

func (f FlowFile) replacement() Replacement {
	return Replacement{Document: f.Document, Revision: AnyRevision, Source: store.FromApply}
}

// A DraftOutcome is what happened to a flow's draft, or would.
type DraftOutcome string

// The outcomes.
const (
	DraftCreated   DraftOutcome = "created"
	DraftChanged   DraftOutcome = "changed"
	DraftUnchanged DraftOutcome = "unchanged"
)

// An Applied is what Apply did with one file, or would.
type Applied struct {
	FlowFile
	Draft     DraftOutcome
	Published bool
	// Version is the live one afterwards; in a dry run, the present one.
	Version  int64
	Problems problem.List
	Review   *Review
	// Kept is the draft that the file replaced, if that was unpublished work.
	Kept *ReplacedDraft
	// Warnings tell of once rules that were published after their time.
	Warnings []string
}

// Check returns, for each file, all that would keep it from being published here.
func (s *Service) Check(ctx context.Context, who auth.Actor, files []FlowFile) ([]problem.List, error) {
	if err := access.Authorize(who, access.EditFlow, access.Any); err != nil {
		return nil, err
	}
	if len(files) > MaxApplied {
		return nil, problem.New("flows", "%d flows are more than the limit of 1,000 at a time", len(files))
	}
	r := s.store.Read(ctx)
	env := s.flowEnv(r)
	chains := newChains(r, who, files)
	seen := map[string]bool{}
	found := make([]problem.List, len(files))
	for i, file := range files {
		if wrong, ok := errors.AsType[problem.List](flow.CheckSlug(file.Slug)); ok {
			return nil, wrong.Under(fmt.Sprintf("flows[%d]", i))
		}
		if seen[file.Slug] {
			return nil, problem.New(fmt.Sprintf("flows[%d].slug", i), "%q is given twice", file.Slug)
		}
		if !who.Reach.HasSlug(file.Slug) {
			return nil, access.OutOfReach(file.Slug)
		}
		seen[file.Slug] = true
		found[i] = append(flow.Validate(file.Document, env), chains.problems(file.Slug, file.Document)...)
	}
	return found, r.Failure()
}

// Apply saves each file as a draft and may publish it. What is in line already is left alone, so applying
// twice changes nothing. Nothing is stored unless the caller may change every flow and, to publish, all are valid.
func (s *Service) Apply(ctx context.Context, who auth.Actor, request ApplyRequest) (results []Applied, err error) {
	if request.Note, err = CleanNote(request.Note); err != nil {
		return nil, err
	}
	found, err := s.Check(ctx, who, request.Files)
	if err != nil {
		return nil, err
	}
	var invalid problem.List
	var pending []*Applied
	results = make([]Applied, len(request.Files))
	for i, file := range request.Files {
		results[i] = Applied{FlowFile: file, Problems: found[i]}
		if err := s.planApply(ctx, who, request, &results[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Slug, err)
		}
		if results[i].Published || results[i].Draft != DraftUnchanged {
			pending = append(pending, &results[i])
		}
		invalid = append(invalid, found[i].Under(fmt.Sprintf("flows[%d].document", i))...)
	}
	switch {
	case request.DryRun:
		return results, nil
	case request.Publish && invalid != nil:
		return nil, invalid
	}
	pending = newChains(s.store.Read(ctx), who, request.Files).followedFirst(pending)
	return results, inBatches(ctx, s, pending, func(c *usecase.Change, result *Applied) error {
		row, kept, err := s.overwriteDraft(c, who, result.Slug, result.replacement())
		result.Kept = kept
		if err != nil || !result.Published {
			return err
		}
		live, err := s.publishDraft(c, who, row, request.Note)
		if err != nil {
			return err
		}
		result.Version = live.Number
		result.Warnings = live.Warnings
		return c.SaveFlow(row)
	})
}

// planApply works out what applying one file comes to.
func (s *Service) planApply(ctx context.Context, who auth.Actor, request ApplyRequest, result *Applied) error {
	stored, err := s.Flow(ctx, who, result.Slug)
	if err != nil && !errors.Is(err, refusal.ErrNotFound) {
		return err
	}
	// An export differs from what it was made of only in spelling out the anchors that are stored.
	for _, known := range []*flow.Document{&stored.Draft, stored.Live} {
		if known != nil && bytes.Equal(result.Document.JSON(), stored.pinned(*known).JSON()) {
			result.Document = *known
			break
		}
	}
	switch {
	case err != nil:
		result.Draft = DraftCreated
	case bytes.Equal(result.Document.JSON(), stored.Draft.JSON()):
		result.Draft = DraftUnchanged
	default:
		result.Draft = DraftChanged
	}
	live := stored.Live != nil && bytes.Equal(result.Document.JSON(), stored.Live.JSON())
	result.Version = stored.LiveNumber
	result.Published = request.Publish && !live
	if result.Published || result.Draft != DraftUnchanged {
		if err := s.Rights(ctx, who).Change(stored, result.Document); err != nil {
			return err
		}
	}
	if request.DryRun && result.Draft == DraftChanged {
		r := s.store.Read(ctx)
		row, err := r.FlowByID(stored.ID)
		if err != nil {
			return err
		}
		kept, err := s.draftToKeep(r, who, row, result.replacement())
		if err != nil {
			return err
		}
		result.Kept = replacedDraftOf(kept)
	}
	if request.DryRun && !live {
		review, err := s.reviewAmong(ctx, who, result.Slug, result.Document, request.Files)
		result.Review = &review
		return err
	}
	return nil
}

func inBatches[T any](ctx context.Context, a *Service, items []T, change func(*usecase.Change, T) error) error {
	for batch := range slices.Chunk(items, flowsPerChange) {
		err := usecase.Transact(ctx, a.engine, func(c *usecase.Change) error {
			for _, item := range batch {
				if err := change(c, item); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Export returns a flow's draft, or its live version, as it should be kept in a file: with the anchors of
// its every-N rules written out, so that it fires at the same times wherever it is applied.
func (s *Service) Export(ctx context.Context, who auth.Actor, slug string, live bool) (flow.Document, error) {
	f, err := s.Flow(ctx, who, slug)
	switch {
	case err != nil:
		return flow.Document{}, err
	case !live:
		return f.pinned(f.Draft), nil
	case f.Live == nil:
		return flow.Document{}, refusal.New(refusal.ErrConflict, "Flow %q is not published yet.", slug)
	}
	return f.pinned(*f.Live), nil
}

func (f Flow) pinned(document flow.Document) flow.Document {
	document.Triggers = slices.Clone(document.Triggers)
	for i, trigger := range document.Triggers {
		document.Triggers[i].Schedule = schedule.Pin(trigger.Schedule, f.Triggers[trigger.ID].Rules)
	}
	return document
}
