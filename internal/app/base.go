package app

import (
	"belfry/internal/auth"
	"belfry/internal/store"
)

func (a *App) audit(tx *store.Tx, who auth.Actor, action, subject, detail string) error {
	return tx.Audit(store.AuditEntry{At: a.now(), Actor: who.Name, Action: action, Subject: subject, Detail: detail})
}
