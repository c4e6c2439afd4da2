package account

import (
	"context"
	"errors"
	"fmt"

	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
)

const bySingleSignOn = "with single sign-on"

// SignInAs returns a session for an identity that is tied to an account, or whose verified address
// belongs to a user, was invited or is admitted.
func (s *Service) SignInAs(ctx context.Context, identity auth.Identity, admission auth.Admission) (session string, err error) {
	err = s.changeAccounts(ctx, func(tx *store.Tx) error {
		user, err := tx.UserByIdentity(identity.ID)
		if errors.Is(err, store.ErrNotFound) {
			user, err = s.userAtAddress(tx, identity, admission)
		}
		if err != nil {
			return err
		}
		user.Identity = identity.ID
		session, err = s.startSession(tx, user, bySingleSignOn)
		return err
	})
	return session, err
}

// userAtAddress finds or makes the account of an identity that is new here. Anyone may be able to put any address
// in their profile at the provider, so one that it does not vouch for gives nothing.
func (s *Service) userAtAddress(tx *store.Tx, identity auth.Identity, admission auth.Admission) (*store.User, error) {
	if !identity.Verified {
		return nil, problem.New("", "the sign-in provider did not give a verified email address: the first time, "+
			"start from your invitation link, or sign in with your password and connect single sign-on under Your account")
	}
	user, err := tx.UserByEmail(identity.Email)
	if errors.Is(err, store.ErrNotFound) {
		return s.admit(tx, identity.Email, admission)
	}
	if err == nil && user.Identity != "" {
		return nil, problem.New("", "%s belongs to another account at the sign-in provider: ask an admin to reset its password", identity.Email)
	}
	return user, err
}

func (s *Service) admit(tx *store.Tx, email string, admission auth.Admission) (*store.User, error) {
	invitation, err := tx.LiveInvitationFor(email, s.Instant())
	switch {
	case err == nil:
		return s.addUser(tx, store.User{Email: email, Role: invitation.Role})
	case !errors.Is(err, store.ErrNotFound):
		return nil, fmt.Errorf("looking for an invitation: %w", err)
	case admission.Admits(email):
		return s.addUser(tx, store.User{Email: email, Role: admission.Role})
	}
	return nil, problem.New("", "%s has no account here: ask an admin for an invitation", email)
}

// JoinAs is Join with an identity in place of a password. Holding the link is the proof,
// so the account gets the invited address whatever the provider says.
func (s *Service) JoinAs(ctx context.Context, secret string, identity auth.Identity) (session string, err error) {
	err = s.changeAccounts(ctx, func(tx *store.Tx) error {
		invitation, err := tx.LiveInvitation(auth.Digest(secret), s.Instant())
		if errors.Is(err, store.ErrNotFound) {
			return problem.New("", "that invitation has expired or was already used: ask an admin for a new one")
		}
		if err != nil {
			return err
		}
		if invitation.Email == "" {
			return problem.New("", "the first admin needs a password: open the set-up link again")
		}
		if err := refuseTied(tx, identity, 0); err != nil {
			return err
		}
		user, err := s.addUser(tx, store.User{Email: invitation.Email, Role: invitation.Role, Identity: identity.ID})
		if err != nil {
			return err
		}
		session, err = s.startSession(tx, user, bySingleSignOn)
		return err
	})
	return session, err
}

// MayConnect returns why the caller may not tie an identity to their account, or nil.
// A token may not, as that way in would outlive it.
func MayConnect(who auth.Actor) error {
	if who.UserID == 0 || who.TokenID != 0 {
		return problem.New("", "sign in with your password to connect single sign-on")
	}
	return nil
}

// Connect ties an identity to the caller's account, in place of any other.
func (s *Service) Connect(ctx context.Context, who auth.Actor, identity auth.Identity) error {
	if err := MayConnect(who); err != nil {
		return err
	}
	return s.changeAccounts(ctx, func(tx *store.Tx) error {
		user, err := tx.User(who.UserID)
		if err != nil {
			return refusal.IfMissing(err, "account behind %s", who.Name)
		}
		if err := refuseTied(tx, identity, user.ID); err != nil {
			return err
		}
		user.Identity = identity.ID
		if err := tx.SaveUser(user); err != nil {
			return err
		}
		return s.Audit(tx, who, "connected single sign-on", user.Email, identity.ID)
	})
}

// refuseTied refuses an identity that belongs to a user other than the given one.
func refuseTied(tx *store.Tx, identity auth.Identity, userID int64) error {
	holder, err := tx.UserByIdentity(identity.ID)
	if err != nil || holder.ID == userID {
		return unlessMissing(err)
	}
	return problem.New("", "that account at the sign-in provider is already connected to %s", holder.Email)
}
