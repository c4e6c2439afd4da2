package authoring

import (
	"bytes"
	"context"
	"errors"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/store"
)

// Revisions that stand for more than one.
const (
	// AnyRevision matches whatever the draft is.
	AnyRevision int64 = -1
	// NewFlow matches only if the flow does not exist yet.
	NewFlow int64 = 0
)

// editAuditGap keeps one person's stream of autosaves to one entry in the audit log.
const editAuditGap = 10 * time.Minute

// SaveDraft stores a draft, which may hold errors, and creates the flow if need be. Nothing that is live changes.
// It is an ErrConflict unless the stored draft has the given revision. Saving what is already there changes nothing.
func (s *Service) SaveDraft(ctx context.Context, who auth.Actor, slug string, document flow.Document, revision int64) (saved Flow, err error) {
	if err := access.Authorize(who, access.EditFlow, access.Any); err != nil {
		return Flow{}, err
	}
	err = usecase.Transact(ctx, s.engine, func(c *usecase.Change) error {
		row, err := s.saveDraft(c, who, slug, document, revision)
		if err == nil {
			saved, err = s.flowWith(&c.Reader, row, document)
		}
		return err
	})
	return saved, err
}

// saveDraft is SaveDraft within a change. It leaves the flow locked.
func (s *Service) saveDraft(c *usecase.Change, who auth.Actor, slug string, document flow.Document, revision int64) (*store.Flow, error) {
	row, err := s.lockForSaving(c, who, slug, document, revision)
	if err != nil {
		return nil, err
	}
	if err := s.replaceDraft(c, who, row, document); err != nil {
		return nil, err
	}
	return row, c.SaveFlow(row)
}

// lockForSaving locks a flow, creating it if need be, provided that who may make document its draft.
func (s *Service) lockForSaving(c *usecase.Change, who auth.Actor, slug string, document flow.Document, revision int64) (*store.Flow, error) {
	if err := flow.CheckSlug(slug); err != nil {
		return nil, err
	}
	if err := document.CheckLimits().Err(); err != nil {
		return nil, err
	}
	if err := c.CreateFlow(slug); err != nil {
		return nil, err
	}
	row, err := c.FindAndLockFlow(slug)
	if err != nil {
		return nil, err
	}
	if err := authorizeOn(who, access.EditFlow, row); err != nil {
		return nil, err
	}
	if err := checkRevision(row, revision); err != nil {
		return nil, err
	}
	return row, s.MayChange(&c.Reader, who, row, document)
}

func checkRevision(row *store.Flow, revision int64) error {
	switch {
	case revision == AnyRevision || revision == row.Revision:
		return nil
	case revision == NewFlow:
		return refusal.New(refusal.ErrConflict, "There is already a flow %q.", row.Slug)
	case row.Revision == NewFlow:
		return refusal.New(refusal.ErrNotFound, "There is no flow %q.", row.Slug)
	default:
		return refusal.New(refusal.ErrConflict, "%s has changed the draft in the meantime.", row.SavedBy)
	}
}

// replaceDraft stores the draft of a locked flow. The caller saves the flow.
func (s *Service) replaceDraft(c *usecase.Change, who auth.Actor, row *store.Flow, document flow.Document) error {
	encoded := document.JSON()
	stored, err := c.Draft(row.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if bytes.Equal(stored, encoded) {
		return s.WakeTrial(c, who, row, document)
	}
	if err := s.auditEdit(c, who, row); err != nil {
		return err
	}
	before := *row
	row.Name = store.Text(document.Name)
	row.Revision = row.Revision + 1
	row.SavedAt = c.Now()
	row.SavedBy = who.Name
	row.Differs = true
	row.SetTags(document.Tags)
	if before.Revision == NewFlow || row.Name != before.Name || row.Tags != before.Tags {
		if err := c.IndexFlow(row); err != nil {
			return err
		}
	}
	if row.LiveVersionID != 0 {
		live, err := c.Version(row.LiveVersionID)
		if err != nil {
			return err
		}
		row.Differs = live.Document != string(encoded)
	}
	if err := c.SaveDraft(row.ID, encoded); err != nil {
		return err
	}
	return s.WakeTrial(c, who, row, document)
}

// auditEdit logs a save, unless the flow's latest entry is a recent one for this same stream of saves.
func (s *Service) auditEdit(c *usecase.Change, who auth.Actor, row *store.Flow) error {
	const created, edited = "created flow", "edited flow"
	if row.Revision == NewFlow {
		return s.Audit(c.Tx, who, created, row.Slug, "")
	}
	latest, err := c.AuditEntries(store.AuditFilter{Subject: row.Slug, Limit: 1})
	if err != nil {
		return err
	}
	for _, entry := range latest {
		saved := entry.Action == created || entry.Action == edited
		if saved && entry.Actor == who.Name && c.Now() <= entry.At.Add(editAuditGap) {
			return nil
		}
	}
	return s.Audit(c.Tx, who, edited, row.Slug, "")
}

// snapshot returns a version that holds the draft as it is now, for a run to finish on.
func snapshot(c *usecase.Change, who auth.Actor, row *store.Flow, draft flow.Document) (*store.Version, error) {
	document := string(draft.JSON())
	last, err := c.NumberedVersion(row.ID, 0)
	if err == nil && last.Document == document {
		return last, vouch(c.Tx, who, last)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	version := &store.Version{FlowID: row.ID, Author: who.Name, PublishedAt: c.Now(), Document: document, ByEditor: !access.Allowed(who, access.Approve)}
	return version, c.AddVersion(version)
}
