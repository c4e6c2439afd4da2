package store

import "belfry/internal/ledger"

// An AuditEntry says who did what.
type AuditEntry struct {
	ID    int64
	At    ledger.Millis
	Actor string
	// Action is a past-tense phrase, such as "published flow".
	Action string
	// Subject is what it was done to, such as a flow's slug.
	Subject string
	Detail  string
}

// Audit adds an entry to the audit log.
func (tx *Tx) Audit(entry AuditEntry) error {
	entry.Subject, entry.Detail = Text(entry.Subject), Text(entry.Detail)
	return tx.db.Create(&entry).Error
}

// AuditAll adds many entries, at a fraction of the cost of adding each.
func (tx *Tx) AuditAll(entries []*AuditEntry) error {
	_, err := insertColumns(tx, entries, columnsBesideID[AuditEntry](), "")
	return err
}
