package app

import (
	"context"

	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
)

const maxAuditPage = 1000

// AuditLog returns a page of entries, newest first, and the filter's Before for the next page, or 0 after the last.
func (a *App) AuditLog(ctx context.Context, who auth.Actor, filter store.AuditFilter) ([]*store.AuditEntry, int64, error) {
	if err := require(who, auth.Admin); err != nil {
		return nil, 0, err
	}
	size := filter.Limit
	if size < 1 || size > maxAuditPage {
		return nil, 0, problem.New("limit", "must be from 1 to %d", maxAuditPage)
	}
	filter.Limit++
	entries, err := a.store.Read(ctx).AuditEntries(filter)
	if err != nil || len(entries) <= size {
		return entries, 0, err
	}
	return entries[:size], entries[size-1].ID, nil
}
