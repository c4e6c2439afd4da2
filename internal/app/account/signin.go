package account

import (
	"context"
	"errors"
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
func (s *Service) SignIn(ctx context.Context, offered Credentials) (session string, err error) {
	err = s.withPassword(ctx, offered, func(tx *store.Tx, user *store.User) error {
		session, err = s.startSession(tx, user, "with a password")
		return err
	})
	if errors.Is(err, errWrongPassword) {
		return "", problem.New("password", "%v", err)
	}
	return session, err
}

// withPassword runs change if the password is the user's, and counts the attempt against the limits if not.
func (s *Service) withPassword(ctx context.Context, offered Credentials, change func(*store.Tx, *store.User) error) error {
	email := auth.NormalEmail(offered.Email)
	limits := limitsFor(email, offered.Network)
	if err := s.store.Write(store.WithReserve(ctx), func(tx *store.Tx) error { return s.countAttempt(tx, limits) }); err != nil {
		return err
	}
	checked, err := s.store.Read(ctx).UserByEmail(email)
	if errors.Is(err, store.ErrNotFound) {
		checked = &store.User{}
		err = nil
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
	return s.changeAccounts(ctx, func(tx *store.Tx) error {
		// The user may have been removed, or the password reset, while it was being checked.
		user, err := tx.User(checked.ID)
		if errors.Is(err, store.ErrNotFound) || err == nil && user.PasswordHash != checked.PasswordHash {
			return errWrongPassword
		}
		if err != nil {
			return err
		}
		// Failures at other accounts, or from elsewhere, still count: they may be someone else's guesses.
		if err := tx.ForgiveAttempts(limits.pair.source, limits.network.source, limits.account.source); err != nil {
			return err
		}
		return change(tx, user)
	})
}

type attemptLimit struct {
	source string
	most   int64
}

// attemptLimits is tight for the pair of one network and one account, so that it takes many to lock the owner out.
type attemptLimits struct{ network, account, pair attemptLimit }

// limitsFor hashes the address, because people type passwords into the wrong field.
func limitsFor(email, network string) attemptLimits {
	account := auth.Digest(email)
	return attemptLimits{
		network: attemptLimit{network, 30},
		account: attemptLimit{account, 100},
		pair:    attemptLimit{account + " " + network, 5},
	}
}

// countAttempt comes before the password is checked, so that attempts made at once cannot all slip through.
// A refusal undoes the transaction, and so counts against no other limit.
func (s *Service) countAttempt(tx *store.Tx, limits attemptLimits) error {
	now := s.Instant()
	for _, limit := range []attemptLimit{limits.network, limits.account, limits.pair} {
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
func (s *Service) startSession(tx *store.Tx, user *store.User, how string) (string, error) {
	now := s.Instant()
	secret := auth.NewSecret()
	user.SignedInAt = now
	if err := tx.SaveUser(user); err != nil {
		return "", err
	}
	session := store.Session{Hash: auth.Digest(secret), UserID: user.ID, ExpiresAt: now.Add(SessionLifetime)}
	if err := tx.AddSession(session, now); err != nil {
		return "", err
	}
	return secret, s.Audit(tx, actorFor(user), "signed in", user.Email, how)
}

func actorFor(user *store.User) auth.Actor {
	return auth.Actor{UserID: user.ID, Name: user.Email, Role: user.Role}
}

// SessionActor returns who holds a session, or a stranger.
func (s *Service) SessionActor(ctx context.Context, session string) (auth.Actor, error) {
	user, err := s.store.Read(ctx).SessionUser(auth.Digest(session), s.Instant())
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
func (s *Service) SignOut(ctx context.Context, session string) error {
	return s.store.Write(store.WithReserve(ctx), func(tx *store.Tx) error { return tx.EndSession(auth.Digest(session)) })
}
