package store

import (
	"errors"

	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A DraftSource is the way by which a draft was last saved.
type DraftSource string

// The sources.
const (
	FromEditor DraftSource = "editor"
	FromAPI    DraftSource = "api"
	FromApply  DraftSource = "apply"
)

// A ReplacedDraft is a draft that was in no version when another document took its place.
type ReplacedDraft struct {
	ID         int64
	FlowID     int64
	Source     DraftSource
	SavedAt    ledger.Millis
	SavedBy    string
	ReplacedAt ledger.Millis
	ReplacedBy string
	Document   string
}

type draftOrigin struct {
	FlowID   int64 `gorm:"primaryKey;autoIncrement:false"`
	Revision int64
	Source   DraftSource
}

// SetDraftSource notes how a flow's draft came. It holds until the draft next changes.
func (tx *Tx) SetDraftSource(flow *Flow, source DraftSource) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&draftOrigin{flow.ID, flow.Revision, source}).Error
}

// DraftSource says how a flow's draft came.
func (r *Reader) DraftSource(flow *Flow) (DraftSource, error) {
	origin, err := findOne[draftOrigin](r.db.Where("flow_id = ? AND revision = ?", flow.ID, flow.Revision))
	if errors.Is(err, ErrNotFound) {
		return FromEditor, nil
	}
	if err != nil {
		return "", err
	}
	return origin.Source, nil
}

// IsPublished reports whether some published version of a flow is this very document.
func (r *Reader) IsPublished(flowID int64, document string) (bool, error) {
	var count int64
	err := r.db.Model(&Version{}).Where("flow_id = ? AND number > 0 AND document = ?", flowID, document).Count(&count).Error
	return count > 0, err
}

// KeepDraft stores a replaced draft of a locked flow, in place of any equal one, and sets its ID.
// Of the flow's drafts from the same source, the newest limit stay.
func (tx *Tx) KeepDraft(kept *ReplacedDraft, limit int) error {
	if err := tx.db.Where("flow_id = ? AND document = ?", kept.FlowID, kept.Document).Delete(&ReplacedDraft{}).Error; err != nil {
		return err
	}
	if err := tx.db.Create(kept).Error; err != nil {
		return err
	}
	const alike = "flow_id = ? AND source = ?"
	newest := tx.db.Model(&ReplacedDraft{}).Select("id").Where(alike, kept.FlowID, kept.Source).Order("id DESC").Limit(limit)
	return tx.db.Where(alike, kept.FlowID, kept.Source).Where("id NOT IN (?)", newest).Delete(&ReplacedDraft{}).Error
}

// ReplacedDrafts lists a flow's replaced drafts without their documents, newest first.
func (r *Reader) ReplacedDrafts(flowID int64) (drafts []ReplacedDraft, err error) {
	err = r.db.Omit("document").Where("flow_id = ?", flowID).Order("id DESC").Find(&drafts).Error
	return drafts, err
}

// ReplacedDraft returns one of a flow's replaced drafts.
func (r *Reader) ReplacedDraft(flowID, id int64) (*ReplacedDraft, error) {
	return findOne[ReplacedDraft](r.db.Where("flow_id = ? AND id = ?", flowID, id))
}

// DeleteReplacedDraft removes one replaced draft.
func (tx *Tx) DeleteReplacedDraft(id int64) error { return tx.db.Delete(&ReplacedDraft{}, id).Error }

// DeleteReplacedDrafts removes all of a flow's, and the note of how its draft came.
func (tx *Tx) DeleteReplacedDrafts(flowID int64) error {
	if err := tx.db.Delete(&draftOrigin{}, flowID).Error; err != nil {
		return err
	}
	return tx.db.Where("flow_id = ?", flowID).Delete(&ReplacedDraft{}).Error
}
