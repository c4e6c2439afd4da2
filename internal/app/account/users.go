package account

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
)

func (s *Service) changeAccounts(ctx context.Context, change func(*store.Tx) error) error {
	// A full disk must not keep out those who can see to it.
	return s.store.Write(store.WithReserve(ctx), func(tx *store.Tx) error {
		if err := tx.LockAccounts(); err != nil {
			return err
		}
		return change(tx)
	})
}

// Users returns everyone who has an account.
func (s *Service) Users(ctx context.Context, who auth.Actor) ([]*User, error) {
	if err := access.Authorize(who, access.ManageUsers, access.Any); err != nil {
		return nil, err
	}
	rows, err := s.store.Read(ctx).Users()
	return usecase.Views(rows, userOf), err
}

// Account returns the caller's own account.
func (s *Service) Account(ctx context.Context, who auth.Actor) (*User, error) {
	if err := access.Authorize(who, access.ManageOwnAccount, access.Any); err != nil {
		return nil, err
	}
	user, err := s.store.Read(ctx).User(who.UserID)
	if err != nil {
		return nil, refusal.IfMissing(err, "account behind %s", who.Name)
	}
	return userOf(user), nil
}

func (s *Service) addUser(tx *store.Tx, user store.User) (*store.User, error) {
	if err := refuseTaken(tx, user.Email); err != nil {
		return nil, err
	}
	spent := []string{user.Email}
	if user.Role == auth.Admin {
		spent = append(spent, "")
	}
	if err := tx.DeleteInvitationsFor(spent...); err != nil {
		return nil, err
	}
	user.AddedAt = s.Instant()
	if err := tx.SaveUser(&user); err != nil {
		return nil, err
	}
	return &user, s.Audit(tx, actorFor(&user), "joined", user.Email, "as "+string(user.Role))
}

func refuseTaken(tx *store.Tx, email string) error {
	if _, err := tx.UserByEmail(email); err != nil {
		return unlessMissing(err)
	}
	return problem.New("email", "%s already has an account", email)
}

// MayStepDown returns why a user may not be removed or given another role, or nil. Users is everyone.
func MayStepDown(user *User, users []*User) error {
	otherAdmin := slices.ContainsFunc(users, func(other *User) bool { return other.Role == auth.Admin && other.ID != user.ID })
	if user.Role == auth.Admin && !otherAdmin {
		return problem.New("", "%s is the last admin: make someone else an admin first", user.Email)
	}
	return nil
}

// changeUser runs an admin's change to a user.
func (s *Service) changeUser(ctx context.Context, who auth.Actor, id int64, change func(*store.Tx, *store.User) error) error {
	if err := access.Authorize(who, access.ManageUsers, access.Any); err != nil {
		return err
	}
	return s.changeAccounts(ctx, func(tx *store.Tx) error {
		user, err := tx.User(id)
		if err != nil {
			return refusal.IfMissing(err, "user %d", id)
		}
		return change(tx, user)
	})
}

// stepDown comes before a user loses their role. Only admins invite, so an invitation of theirs would be a way back to it.
func (s *Service) stepDown(tx *store.Tx, who auth.Actor, user *store.User) error {
	users, err := tx.Users()
	if err != nil {
		return err
	}
	if err := MayStepDown(userOf(user), usecase.Views(users, userOf)); err != nil {
		return err
	}
	why := "made by " + user.Email + ", who is no longer an admin"
	return s.withdrawInvitations(tx, who, why, func(i *store.Invitation) bool { return i.InviterID == user.ID })
}

// SetRole changes what a user, and so their sessions and tokens, may do. An admin's unused invitations end with that role.
func (s *Service) SetRole(ctx context.Context, who auth.Actor, id int64, roleName string) error {
	return s.changeUser(ctx, who, id, func(tx *store.Tx, user *store.User) error {
		role, problems := auth.ParseRole(roleName)
		if problems != nil || role == user.Role {
			return problems.Err()
		}
		if err := s.stepDown(tx, who, user); err != nil {
			return err
		}
		change := fmt.Sprintf("from %s to %s", user.Role, role)
		user.Role = role
		if err := tx.SaveUser(user); err != nil {
			return err
		}
		return s.Audit(tx, who, "changed role", user.Email, change)
	})
}

// RemoveUser deletes an account with its sessions, its tokens, its feeds and the invitations that it made.
func (s *Service) RemoveUser(ctx context.Context, who auth.Actor, id int64) error {
	return s.changeUser(ctx, who, id, func(tx *store.Tx, user *store.User) error {
		if err := s.stepDown(tx, who, user); err != nil {
			return err
		}
		if err := s.endFeeds(tx, who, ", with the account of "+user.Email, func(feed *store.Feed) bool { return feed.UserID == id }); err != nil {
			return err
		}
		if err := tx.DeleteUser(id); err != nil {
			return err
		}
		return s.Audit(tx, who, "removed user", user.Email, "")
	})
}

// A PasswordChange replaces the caller's password.
type PasswordChange struct {
	Current, New string
	// Network is where the request comes from.
	Network string
}

// ChangePassword ends all of the caller's sessions, and returns a new one.
func (s *Service) ChangePassword(ctx context.Context, who auth.Actor, change PasswordChange) (session string, err error) {
	account, err := s.Account(ctx, who)
	if err != nil {
		return "", err
	}
	if problems := auth.CheckPassword("new", change.New); problems != nil {
		return "", problems
	}
	hash, err := auth.HashPassword(ctx, change.New)
	if err != nil {
		return "", err
	}
	offered := Credentials{Email: account.Email, Password: change.Current, Network: change.Network}
	err = s.withPassword(ctx, offered, func(tx *store.Tx, user *store.User) error {
		if err := s.setPassword(tx, who, user, hash, "changed password"); err != nil {
			return err
		}
		session, err = s.startSession(tx, user, "with a password")
		return err
	})
	if errors.Is(err, errWrongPassword) {
		return "", problem.New("current", "this is not your current password")
	}
	return session, err
}

// ResetPassword gives a user a random password and returns it.
// It also ends their sessions, lifts their sign-in limits and forgets their single sign-on identity.
func (s *Service) ResetPassword(ctx context.Context, who auth.Actor, email string) (string, error) {
	if err := access.Authorize(who, access.ManageUsers, access.Any); err != nil {
		return "", err
	}
	password := auth.NewSecret()
	hash, err := auth.HashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	err = s.changeAccounts(ctx, func(tx *store.Tx) error {
		user, err := tx.UserByEmail(auth.NormalEmail(email))
		if err != nil {
			return refusal.IfMissing(err, "user with the address %q", email)
		}
		user.Identity = ""
		return s.setPassword(tx, who, user, hash, "reset password")
	})
	if err != nil {
		return "", err
	}
	return password, nil
}

func (s *Service) setPassword(tx *store.Tx, who auth.Actor, user *store.User, hash, action string) error {
	user.PasswordHash = hash
	if err := tx.SaveUser(user); err != nil {
		return err
	}
	if err := tx.EndSessionsOf(user.ID); err != nil {
		return err
	}
	if err := tx.ForgetAttempts(auth.Digest(user.Email)); err != nil {
		return err
	}
	return s.Audit(tx, who, action, user.Email, "")
}
