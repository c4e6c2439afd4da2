package store

import (
	"gorm.io/gorm"

	"belfry/internal/ledger"
)

// A Version is a document that never changes: a published one, or a snapshot of a draft that ran.
type Version struct {
	ID     int64
	FlowID int64
	// Number counts a flow's published versions from 1. A snapshot has 0.
	Number      int64
	Note        string
	Author      string
	PublishedAt ledger.Millis
	Document    string
	// ByEditor is set if an editor published or ran it, until an admin does too or approves it.
	ByEditor bool
	// FlowSlug is that of its flow, which never changes. It is filled in for a version that may be about to run.
	FlowSlug string `gorm:"->"`
}

func (r *Reader) versionsWithSlug() *gorm.DB {
	return r.db.Select("versions.*, COALESCE((SELECT slug FROM flows WHERE flows.id = versions.flow_id), '') AS flow_slug")
}

// AddVersion stores a version and sets its ID and FlowSlug.
func (tx *Tx) AddVersion(version *Version) error {
	if err := tx.db.Create(version).Error; err != nil {
		return err
	}
	return tx.db.Model(&Flow{}).Where("id = ?", version.FlowID).Select("slug").Scan(&version.FlowSlug).Error
}

// Version returns a version by its ID.
func (r *Reader) Version(id int64) (*Version, error) {
	return scanOne[Version](r.versionsWithSlug().Where("id = ?", id))
}

// VersionsByID returns those of the versions that exist, in no order.
func (r *Reader) VersionsByID(ids []int64) ([]*Version, error) {
	return scanAll[Version](r.versionsWithSlug().Where(r.among("id", ids)))
}

// NumberedVersion returns a flow's version with that number; for 0, its newest snapshot.
func (r *Reader) NumberedVersion(flowID, number int64) (*Version, error) {
	return scanOne[Version](r.versionsWithSlug().Where("flow_id = ? AND number = ?", flowID, number).Order("id DESC"))
}

// Versions returns up to limit of a flow's published versions numbered below before, newest first.
func (r *Reader) Versions(flowID, before int64, limit int) ([]*Version, error) {
	return scanAll[Version](r.db.Where("flow_id = ? AND number > 0 AND number < ?", flowID, before).Order("number DESC").Limit(limit))
}

// LastVersionNumber returns a flow's highest version number, or 0.
func (r *Reader) LastVersionNumber(flowID int64) (number int64, err error) {
	err = r.db.Raw("SELECT COALESCE(MAX(number), 0) FROM versions WHERE flow_id = ?", flowID).Row().Scan(&number)
	return number, err
}

// IsByEditor reads a version's ByEditor without its document.
func (r *Reader) IsByEditor(id int64) (byEditor bool, err error) {
	err = r.queryRow("SELECT by_editor FROM versions WHERE id = $1", id).Scan(&byEditor)
	return byEditor, err
}

// ApproveVersion records that an admin stands behind a version.
func (tx *Tx) ApproveVersion(id int64) error {
	return tx.db.Model(&Version{}).Where("id = ?", id).Update("by_editor", false).Error
}

// LiveVersionsByEditors returns the live versions that no admin has approved and whose text has that word.
func (r *Reader) LiveVersionsByEditors(word string) ([]*Version, error) {
	live := r.db.Model(&Flow{}).Select("live_version_id").Where("deleted_at = 0")
	return scanAll[Version](r.db.Where("by_editor AND id IN (?) AND document LIKE ?", live, "%"+word+"%").Order("id"))
}
