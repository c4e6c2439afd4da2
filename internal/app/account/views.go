package account

import (
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// These are what leaves the package. None holds a hash.

// A User is someone who has an account.
type User struct {
	ID    int64
	Email string
	Role  auth.Role
	// HasPassword and HasSignOn say how they can sign in.
	HasPassword, HasSignOn bool
	AddedAt, SignedInAt    ledger.Millis
}

func userOf(row *store.User) *User {
	return &User{
		ID: row.ID, Email: row.Email, Role: row.Role, HasPassword: row.PasswordHash != "", HasSignOn: row.Identity != "",
		AddedAt: row.AddedAt, SignedInAt: row.SignedInAt,
	}
}

// An Invitation is a link that has yet to be used. The set-up link has no Email.
type Invitation struct {
	ID        int64
	Email     string
	Role      auth.Role
	InviterID int64
	ExpiresAt ledger.Millis
}

func invitationOf(row *store.Invitation) *Invitation {
	return &Invitation{ID: row.ID, Email: row.Email, Role: row.Role, InviterID: row.InviterID, ExpiresAt: row.ExpiresAt}
}

// A Token is an API token.
type Token struct {
	ID   int64
	Name string
	Role auth.Role
	// Reach is set if it is limited to some flows.
	Reach *auth.Reach
	// UserID is 0 for a token of the command line, and MakerID for one that no token made.
	UserID, MakerID            int64
	AddedAt, ExpiresAt, UsedAt ledger.Millis
}

func tokenOf(row *store.Token) Token {
	return Token{
		ID: row.ID, Name: row.Name, Role: row.Role, UserID: row.UserID, MakerID: row.MakerID, Reach: reachOf(row),
		AddedAt: row.AddedAt, ExpiresAt: row.ExpiresAt, UsedAt: row.UsedAt,
	}
}

// An AuditEntry says who did what.
type AuditEntry struct {
	ID                             int64
	At                             ledger.Millis
	Actor, Action, Subject, Detail string
}

func auditEntryOf(row *store.AuditEntry) *AuditEntry {
	return &AuditEntry{ID: row.ID, At: row.At, Actor: row.Actor, Action: row.Action, Subject: row.Subject, Detail: row.Detail}
}
