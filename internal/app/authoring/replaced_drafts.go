package authoring

import (
	"context"
	"fmt"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/store"
)

// KeptDrafts is how many replaced drafts a flow keeps from each source, so that a busy script cannot push out a person's work.
const KeptDrafts = 10

// A DraftSource is the way by which a draft is saved.
type DraftSource = store.DraftSource

// The sources that callers name.
const (
	FromEditor = store.FromEditor
	FromAPI    = store.FromAPI
)

// A ReplacedDraft is unpublished work that another document took the place of.
type ReplacedDraft struct {
	// ID is 0 in a dry run.
	ID                  int64
	Source              DraftSource
	SavedAt, ReplacedAt time.Time
	SavedBy, ReplacedBy string
	// Document is set only where one is asked for by its ID.
	Document *flow.Document
}

func replacedDraftOf(row *store.ReplacedDraft) *ReplacedDraft {
	if row == nil {
		return nil
	}
	return &ReplacedDraft{
		ID: row.ID, Source: row.Source,
		SavedAt: row.SavedAt.Time(), SavedBy: row.SavedBy, ReplacedAt: row.ReplacedAt.Time(), ReplacedBy: row.ReplacedBy,
	}
}

// A Replacement is a whole document to take the place of a draft that has Revision.
type Replacement struct {
	Document flow.Document
	Revision int64
	Source   DraftSource
}

// ReplaceDraft is SaveDraft for a document that is no edit of the draft. It returns the old draft if it kept that.
func (s *Service) ReplaceDraft(ctx context.Context, who auth.Actor, slug string, with Replacement) (saved Flow, kept *ReplacedDraft, err error) {
	if err := access.Authorize(who, access.EditFlow, access.Any); err != nil {
		return Flow{}, nil, err
	}
	err = usecase.Transact(ctx, s.engine, func(c *usecase.Change) error {
		row, replaced, err := s.overwriteDraft(c, who, slug, with)
		if err != nil {
			return err
		}
		kept = replaced
		saved, err = s.flowWith(&c.Reader, row, with.Document)
		return err
	})
	return saved, kept, err
}

// overwriteDraft is ReplaceDraft within a change. It leaves the flow locked.
func (s *Service) overwriteDraft(c *usecase.Change, who auth.Actor, slug string, with Replacement) (*store.Flow, *ReplacedDraft, error) {
	row, err := s.lockForSaving(c, who, slug, with.Document, with.Revision)
	if err != nil {
		return nil, nil, err
	}
	kept, err := s.draftToKeep(&c.Reader, who, row, with)
	if err != nil {
		return nil, nil, err
	}
	if kept != nil {
		if err := c.KeepDraft(kept, KeptDrafts); err != nil {
			return nil, nil, err
		}
	}
	revision := row.Revision
	if err := s.replaceDraft(c, who, row, with.Document); err != nil {
		return nil, nil, err
	}
	if row.Revision != revision {
		if err := c.SetDraftSource(row, with.Source); err != nil {
			return nil, nil, err
		}
	}
	return row, replacedDraftOf(kept), c.SaveFlow(row)
}

// draftToKeep returns a flow's draft if a replacement would lose it, and otherwise nil.
func (s *Service) draftToKeep(r *store.Reader, who auth.Actor, row *store.Flow, with Replacement) (*store.ReplacedDraft, error) {
	if row.Revision == NewFlow || !row.Differs {
		return nil, nil
	}
	source, err := r.DraftSource(row)
	// A file that follows a file loses nobody's work.
	if err != nil || source == store.FromApply && with.Source == store.FromApply {
		return nil, err
	}
	stored, err := r.Draft(row.ID)
	document := string(stored)
	if err != nil || document == string(with.Document.JSON()) {
		return nil, err
	}
	published, err := r.IsPublished(row.ID, document)
	if err != nil || published {
		return nil, err
	}
	return &store.ReplacedDraft{
		FlowID: row.ID, Source: source, Document: document,
		SavedAt: row.SavedAt, SavedBy: row.SavedBy, ReplacedAt: s.Instant(), ReplacedBy: who.Name,
	}, nil
}

// ReplacedDrafts lists a flow's replaced drafts, newest first.
func (s *Service) ReplacedDrafts(ctx context.Context, who auth.Actor, slug string) ([]*ReplacedDraft, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	owner, err := usecase.FindFlow(r, slug)
	if err != nil {
		return nil, err
	}
	rows, err := r.ReplacedDrafts(owner.ID)
	return usecase.Views(rows, func(row store.ReplacedDraft) *ReplacedDraft { return replacedDraftOf(&row) }), err
}

// ReplacedDraft returns one of them with its document, which ReplaceDraft can bring back.
func (s *Service) ReplacedDraft(ctx context.Context, who auth.Actor, slug string, id int64) (*ReplacedDraft, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	owner, err := usecase.FindFlow(r, slug)
	if err != nil {
		return nil, err
	}
	row, err := r.ReplacedDraft(owner.ID, id)
	if err != nil {
		return nil, refusal.IfMissing(err, "replaced draft %d of flow %q", id, slug)
	}
	document, err := flow.Decode([]byte(row.Document))
	draft := replacedDraftOf(row)
	draft.Document = &document
	return draft, err
}

// DeleteReplacedDraft forgets one, which may hold something that was never meant to stay.
func (s *Service) DeleteReplacedDraft(ctx context.Context, who auth.Actor, slug string, id int64) error {
	return s.ChangeFlow(ctx, who, access.EditFlow, slug, func(c *usecase.Change, owner *store.Flow) error {
		row, err := c.ReplacedDraft(owner.ID, id)
		if err != nil {
			return refusal.IfMissing(err, "replaced draft %d of flow %q", id, slug)
		}
		document, _ := flow.Decode([]byte(row.Document)) // one that cannot be read needs no special right
		if err := s.MayChange(&c.Reader, who, owner, document); err != nil {
			return err
		}
		if err := c.DeleteReplacedDraft(id); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, "deleted replaced draft", slug, fmt.Sprintf("draft %d, saved by %s", id, row.SavedBy))
	})
}
