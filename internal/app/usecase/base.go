// Package usecase holds what the use cases of every subject share.
package usecase

import (
	"time"

	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// Audit logs a change in the transaction that makes it.
func (b Base) Audit(tx *store.Tx, who auth.Actor, action, subject, detail string) error {
	return tx.Audit(store.AuditEntry{At: b.Instant(), Actor: who.Name, Action: action, Subject: subject, Detail: detail})
}

// A Base is embedded in each service. It gives the clock, the audit log and the pause of everything.
type Base struct{ store *store.Store }

// NewBase returns the Base of a store.
func NewBase(s *store.Store) Base { return Base{store: s} }

// Now is the time that schedules go by.
func (b Base) Now() time.Time { return b.store.Now() }

// Instant is Now as the ledger keeps it.
func (b Base) Instant() ledger.Millis { return ledger.At(b.store.Now()) }
