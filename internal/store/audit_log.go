package store

import (
	"strings"
	"unicode/utf8"
)

// An AuditFilter picks a page of the audit log. Empty fields match everything.
type AuditFilter struct {
	// Actor matches in any case, and a person's address also matches their tokens.
	Actor   string
	Subject string
	// Before is the ID of the last entry of the previous page.
	Before int64
	Limit  int
}

// AuditEntries returns entries, newest first.
func (r *Reader) AuditEntries(filter AuditFilter) ([]*AuditEntry, error) {
	query := r.db.Where(&AuditEntry{Subject: Text(filter.Subject)})
	if actor := Text(strings.TrimSpace(filter.Actor)); actor != "" {
		byToken := actor + " (token "
		query = query.Where("LOWER(actor) = LOWER(?) OR LOWER(SUBSTR(actor, 1, ?)) = LOWER(?)", actor, utf8.RuneCountInString(byToken), byToken)
	}
	if filter.Before > 0 {
		query = query.Where("id < ?", filter.Before)
	}
	return findAll[AuditEntry](query.Order("id DESC").Limit(filter.Limit))
}
