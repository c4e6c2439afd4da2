package store

import (
	"encoding/json"

	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A Flow is the standing facts of one flow. Its documents are its draft and its versions.
type Flow struct {
	ID   int64
	Slug string
	// Name and Tags are the draft's. Tags is a JSON array.
	Name string
	Tags string
	// Revision counts the draft's changes.
	Revision int64
	// LiveVersionID and LiveNumber are 0 until the first publish.
	LiveVersionID int64
	LiveNumber    int64
	// Differs says that the draft is not the live version.
	Differs bool
	// Operators says that the live version lets operators run it.
	Operators bool
	// TrialUntil is when the trial pauses itself, or 0 if it is switched off.
	TrialUntil ledger.Millis
	Pause      ledger.Pause `gorm:"embedded;embeddedPrefix:paused_"`
	SavedAt    ledger.Millis
	SavedBy    string
	// ImportSource stands for the job that it was imported from, and ImportID for that import. Other flows have neither.
	ImportSource string
	ImportID     string
	// DeletedAt marks a flow that is kept only until its runs are gone. Its slug is free again.
	DeletedAt ledger.Millis
}

// TagList returns the flow's tags.
func (f *Flow) TagList() []string {
	var tags []string
	_ = json.Unmarshal([]byte(f.Tags), &tags) // a flow without tags holds ""
	return tags
}

// SetTags replaces the flow's tags.
func (f *Flow) SetTags(tags []string) {
	f.Tags = ""
	if len(tags) > 0 {
		encoded, _ := json.Marshal(tags) // strings always encode
		f.Tags = string(encoded)
	}
}

type draft struct {
	FlowID   int64 `gorm:"primaryKey;autoIncrement:false"`
	Document string
}

// Flow returns the flow with this slug.
func (r *Reader) Flow(slug string) (*Flow, error) {
	return scanOne[Flow](r.db.Where("slug = ? AND deleted_at = 0", Text(slug)))
}

// FlowByID returns a flow, even a deleted one.
func (r *Reader) FlowByID(id int64) (*Flow, error) { return scanOne[Flow](r.db.Where("id = ?", id)) }

// LockFlow returns a flow and keeps other writers from it until the transaction ends.
func (tx *Tx) LockFlow(slug string) (*Flow, error) {
	return scanOne[Flow](tx.db.Clauses(forUpdate).Where("slug = ? AND deleted_at = 0", Text(slug)))
}

// ShareLiveVersions returns the live version's ID of each of these flows that is not deleted.
// Until the transaction ends, nobody changes them.
func (tx *EngineTx) ShareLiveVersions(flowIDs []int64) (map[int64]int64, error) {
	shared := tx.db.Clauses(clause.Locking{Strength: clause.LockingStrengthShare})
	flows, err := scanAll[Flow](shared.Select("id, live_version_id").Where(tx.among("id", flowIDs)).Where("deleted_at = 0").Order("id"))
	live := make(map[int64]int64, len(flows))
	for _, flow := range flows {
		live[flow.ID] = flow.LiveVersionID
	}
	return live, err
}

// CreateFlow adds a flow with no draft yet, unless the slug is taken.
func (tx *Tx) CreateFlow(slug string) error {
	return tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(&Flow{Slug: slug}).Error
}

// SaveFlow writes a locked flow.
func (tx *Tx) SaveFlow(flow *Flow) error {
	return updateAll(tx, []*Flow{flow}, columnsBesideID[Flow]()...)
}

// Draft returns a flow's draft document.
func (r *Reader) Draft(flowID int64) ([]byte, error) {
	row, err := scanOne[draft](r.db.Where("flow_id = ?", flowID))
	if err != nil {
		return nil, err
	}
	return []byte(row.Document), nil
}

// SaveDraft replaces a flow's draft document.
func (tx *Tx) SaveDraft(flowID int64, document []byte) error {
	_, err := insertAll(tx, []*draft{{flowID, string(document)}}, "ON CONFLICT (flow_id) DO UPDATE SET document = excluded.document")
	return err
}

// DeleteDraft removes a flow's draft document.
func (tx *Tx) DeleteDraft(flowID int64) error { return tx.db.Delete(&draft{}, flowID).Error }

func columnsBesideID[T any]() []string { return schemaOf[T]().DBNames[1:] }
