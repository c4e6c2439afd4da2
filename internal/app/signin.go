package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belfry/internal/auth"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 30 * 24 * time.Hour

const attemptWindow = 15 * time.Minute

var errWrongPassword = errors.New("wrong email address or password")

// Credentials are what someone offers to sign in.
type Credentials struct {
	Email, Password string
	// Network is where the attempt comes from.
	Network string
}

// SignIn returns the secret of a new session.
func (a *App) SignIn(ctx context.Context, offered Credentials) (session string, err error) {
	err = a.withPassword(ctx, offered, func(tx *store.Tx, user *store.User) error {
		session, err = a.startSession(tx, user, "with a password")
		return err
	})
	if errors.Is(err, errWrongPassword) {
		return "", problem.New("password", "%v", err)
	}
	return session, err
}

// withPassword runs change if the password is the user's, and counts the attempt against the limits if not.
func (a *App) withPassword(ctx context.Context, offered Credentials, change func(*store.Tx, *store.User) error) error {
	email := auth.NormalEmail(offered.Email)
	limits := attemptLimits(email, offered.Network)
	if err := a.store.Write(ctx, func(tx *store.Tx) error { return a.countAttempt(tx, limits) }); err != nil {
		return err
	}
	checked, err := a.store.Read(ctx).UserByEmail(email)
	if errors.Is(err, store.ErrNotFound) {
		checked, err = &store.User{}, nil
	}
	if err != nil {
		return err
	}
	matches, err := auth.PasswordMatches(ctx, checked.PasswordHash, offered.Password)
	if err != nil {
		return err
	}
	if !matches {
		return errWrongPassword
	}
	return a.changeAccounts(ctx, func(tx *store.Tx) error {
		// The user may have been removed, or the password reset, while it was being checked.
		user, err := tx.User(checked.ID)
		if errors.Is(err, store.ErrNotFound) || err == nil && user.PasswordHash != checked.PasswordHash {
			return errWrongPassword
		}
		if err != nil {
			return err
		}
		for _, limit := range limits {
			if err := tx.ForgiveAttempt(limit.source); err != nil {
				return err
			}
		}
		return change(tx, user)
	})
}

type attemptLimit struct {
	source string
	most   int64
}

// attemptLimits is tight for one network guessing at one account, so that it takes many to lock the owner out.
// Addresses are hashed because people type passwords into the wrong field.
func attemptLimits(email, network string) []attemptLimit {
	account := auth.Digest(email)
	return []attemptLimit{{network, 30}, {account, 100}, {account + " " + network, 5}}
}

// countAttempt comes before the password is checked, so that attempts made at once cannot all slip through.
// A refusal undoes the transaction, and so counts against no other limit.
func (a *App) countAttempt(tx *store.Tx, limits []attemptLimit) error {
	now := a.now()
	for _, limit := range limits {
		counted, err := tx.CountAttempt(limit.source, now, now.Add(attemptWindow))
		if err != nil {
			return err
		}
		if counted.Attempts > limit.most {
			wait := counted.ExpiresAt.Sub(now).Truncate(time.Minute) + time.Minute
			return problem.New("", "too many failed attempts: try again in %s", format.Duration(min(wait, attemptWindow)))
		}
	}
	return nil
}

// startSession also stores any changes to user.
func (a *App) startSession(tx *store.Tx, user *store.User, how string) (string, error) {
	now, secret := a.now(), auth.NewSecret()
	user.SignedInAt = now
	if err := tx.SaveUser(user); err != nil {
		return "", err
	}
	session := store.Session{Hash: auth.Digest(secret), UserID: user.ID, ExpiresAt: now.Add(SessionLifetime)}
	if err := tx.AddSession(session, now); err != nil {
		return "", err
	}
	return secret, a.audit(tx, actorFor(user), "signed in", user.Email, how)
}

func actorFor(user *store.User) auth.Actor {
	return auth.Actor{UserID: user.ID, Name: user.Email, Role: user.Role}
}

// SessionActor returns who holds a session, or a stranger.
func (a *App) SessionActor(ctx context.Context, session string) (auth.Actor, error) {
	user, err := a.store.Read(ctx).SessionUser(auth.Digest(session), a.now())
	if err != nil {
		return auth.Actor{}, unlessMissing(err)
	}
	return actorFor(user), nil
}

func unlessMissing(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// SignOut ends a session.
func (a *App) SignOut(ctx context.Context, session string) error {
	return a.store.Write(ctx, func(tx *store.Tx) error { return tx.EndSession(auth.Digest(session)) })
}

// SignInAs returns a session for an identity that belongs to a user, was invited or is admitted.
func (a *App) SignInAs(ctx context.Context, identity auth.Identity, admission auth.Admission) (session string, err error) {
	if !identity.Verified {
		return "", problem.New("", "the sign-in provider did not give a verified email address")
	}
	err = a.changeAccounts(ctx, func(tx *store.Tx) error {
		user, err := tx.UserByIdentity(identity.ID)
		if errors.Is(err, store.ErrNotFound) {
			user, err = tx.UserByEmail(identity.Email)
		}
		if errors.Is(err, store.ErrNotFound) {
			user, err = a.admit(tx, identity.Email, admission)
		}
		if err != nil {
			return err
		}
		if user.Identity != "" && user.Identity != identity.ID {
			return problem.New("", "%s belongs to another account at the sign-in provider: ask an admin to reset its password", identity.Email)
		}
		user.Identity = identity.ID
		session, err = a.startSession(tx, user, "with single sign-on")
		return err
	})
	return session, err
}

func (a *App) admit(tx *store.Tx, email string, admission auth.Admission) (*store.User, error) {
	invitation, err := tx.LiveInvitationFor(email, a.now())
	switch {
	case err == nil:
		return a.addUser(tx, store.User{Email: email, Role: invitation.Role})
	case !errors.Is(err, store.ErrNotFound):
		return nil, fmt.Errorf("looking for an invitation: %w", err)
	case admission.Admits(email):
		return a.addUser(tx, store.User{Email: email, Role: admission.Role})
	}
	return nil, problem.New("", "%s has no account here: ask an admin for an invitation", email)
}
