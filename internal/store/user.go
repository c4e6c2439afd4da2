package store

import (
	"belfry/internal/auth"
	"belfry/internal/ledger"
)

// A User is someone who can sign in.
type User struct {
	ID    int64
	Email string
	Role  auth.Role
	// PasswordHash is empty for someone who only uses single sign-on.
	PasswordHash string
	// Identity is who they are to the single sign-on provider, once they have used it.
	Identity   string
	AddedAt    ledger.Millis
	SignedInAt ledger.Millis
}

// LockAccounts makes changes to accounts take turns, so that two admins cannot remove each other.
func (tx *Tx) LockAccounts() error { return tx.onPostgres("LOCK TABLE users IN EXCLUSIVE MODE") }

// Users returns everyone, by email address.
func (r *Reader) Users() ([]*User, error) { return findAll[User](r.db.Order("email")) }

// User returns the user with an ID.
func (r *Reader) User(id int64) (*User, error) { return scanOne[User](r.db.Where("id = ?", id)) }

// UserByEmail returns the user with an address, which must be normalised.
func (r *Reader) UserByEmail(email string) (*User, error) {
	return findOne[User](r.db.Where("email = ?", email))
}

// UserByIdentity returns the user who has signed in as an identity before.
func (r *Reader) UserByIdentity(identity string) (*User, error) {
	return findOne[User](r.db.Where("identity = ? AND identity <> ''", identity))
}

// CountAdmins is zero only until Belfry is set up.
func (r *Reader) CountAdmins() (int64, error) {
	var count int64
	err := r.db.Model(&User{}).Where("role = ?", auth.Admin).Count(&count).Error
	return count, err
}

// SaveUser stores a user, setting the ID of a new one.
func (tx *Tx) SaveUser(user *User) error { return tx.db.Save(user).Error }

// DeleteUser removes a user with their sessions and tokens.
func (tx *Tx) DeleteUser(id int64) error {
	if err := tx.EndSessionsOf(id); err != nil {
		return err
	}
	if err := tx.db.Where("user_id = ?", id).Delete(&Token{}).Error; err != nil {
		return err
	}
	return tx.db.Delete(&User{}, id).Error
}
