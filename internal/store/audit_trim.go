package store

import "belfry/internal/ledger"

// OldAuditEntries returns the IDs of up to limit entries with one of the actions, made before an instant.
func (r *Reader) OldAuditEntries(actions []string, before ledger.Millis, limit int) (ids []int64, err error) {
	err = r.db.Model(&AuditEntry{}).Where("at < ? AND action IN ?", before, actions).Order("id").Limit(limit).Pluck("id", &ids).Error
	return ids, err
}

// ForgetAuditEntries deletes entries.
func (tx *Tx) ForgetAuditEntries(ids []int64) error {
	return tx.db.Where(tx.among("id", ids)).Delete(&AuditEntry{}).Error
}
