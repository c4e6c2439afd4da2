package store

// An AuditFilter picks a page of the audit log. Empty fields match everything.
type AuditFilter struct {
	Actor, Subject string
	// Before is the ID of the last entry of the previous page.
	Before int64
	Limit  int
}

// AuditEntries returns entries, newest first.
func (r *Reader) AuditEntries(filter AuditFilter) ([]*AuditEntry, error) {
	query := r.db.Where(&AuditEntry{Actor: filter.Actor, Subject: filter.Subject})
	if filter.Before > 0 {
		query = query.Where("id < ?", filter.Before)
	}
	return scanAll[AuditEntry](query.Order("id DESC").Limit(filter.Limit))
}
