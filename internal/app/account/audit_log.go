package account

import (
	"context"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
)

const (
	maxAuditPage = 1000
	keepRoutine  = 400 * 24 * time.Hour
)

// routineActions are those that everyday use, or a script, repeats without end. Other entries are kept for good.
var routineActions = []string{"signed in", "edited flow", "ran flow", "repeated run", "resumed run", "canceled run"}

// An AuditFilter asks for a page of the audit log. Actor includes that person's tokens.
type AuditFilter struct {
	Actor, Subject string
	// Before is where the page begins, or 0 for the newest entry.
	Before int64
	Limit  int
}

// AuditLog returns a page of entries, newest first, and the filter's Before for the next page, or 0 after the last.
func (s *Service) AuditLog(ctx context.Context, who auth.Actor, filter AuditFilter) ([]*AuditEntry, int64, error) {
	if err := access.Authorize(who, access.ReadAuditLog, access.Any); err != nil {
		return nil, 0, err
	}
	size := filter.Limit
	if size < 1 || size > maxAuditPage {
		return nil, 0, problem.New("limit", "must be from 1 to %d", maxAuditPage)
	}
	rows, err := s.store.Read(ctx).AuditEntries(store.AuditFilter{Actor: filter.Actor, Subject: filter.Subject, Before: filter.Before, Limit: size + 1})
	entries := usecase.Views(rows, auditEntryOf)
	if err != nil || len(entries) <= size {
		return entries, 0, err
	}
	return entries[:size], entries[size-1].ID, nil
}

// TrimAuditLog deletes old routine entries at the start, and then daily.
func (s *Service) TrimAuditLog(ctx context.Context) {
	const batch = 200
	for rest := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		ids, err := s.store.Read(ctx).OldAuditEntries(routineActions, s.Instant().Add(-keepRoutine), batch)
		if err == nil && len(ids) > 0 {
			err = s.store.Write(ctx, func(tx *store.Tx) error { return tx.ForgetAuditEntries(ids) })
		}
		if err != nil && ctx.Err() == nil {
			s.log.Error("cannot trim the audit log", "error", err)
		}
		rest = 24 * time.Hour
		if err == nil && len(ids) == batch {
			rest = time.Second
		}
	}
}
