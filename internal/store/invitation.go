package store

import (
	"belfry/internal/auth"
	"belfry/internal/ledger"
)

// An Invitation is a one-time link that makes an account. A set-up link is one with no Email.
type Invitation struct {
	ID        int64
	Hash      string
	Email     string
	Role      auth.Role
	InviterID int64
	// TokenID is the token that made it, or 0.
	TokenID   int64
	ExpiresAt ledger.Millis
}

// Invitations returns those made for an address, expired or not.
func (r *Reader) Invitations() ([]*Invitation, error) {
	return findAll[Invitation](r.db.Where("email <> ''").Order("email"))
}

// Invitation returns the invitation with an ID.
func (r *Reader) Invitation(id int64) (*Invitation, error) {
	return findOne[Invitation](r.db.Where("id = ? AND email <> ''", id))
}

// LiveInvitation returns the invitation that has that hash and has not expired.
func (r *Reader) LiveInvitation(hash string, now ledger.Millis) (*Invitation, error) {
	return findOne[Invitation](r.db.Where("hash = ? AND expires_at > ?", hash, now))
}

// LiveInvitationFor returns the invitation for an address, unless it has expired.
func (r *Reader) LiveInvitationFor(email string, now ledger.Millis) (*Invitation, error) {
	return findOne[Invitation](r.db.Where("email = ? AND email <> '' AND expires_at > ?", email, now))
}

// AddInvitation stores an invitation and sets its ID.
func (tx *Tx) AddInvitation(invitation *Invitation) error { return tx.db.Create(invitation).Error }

// DeleteInvitationsFor withdraws the invitations for these addresses, where "" stands for the set-up links.
func (tx *Tx) DeleteInvitationsFor(emails ...string) error {
	return tx.db.Where("email IN ?", emails).Delete(&Invitation{}).Error
}
