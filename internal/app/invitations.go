package app

import (
	"context"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/store"
)

const invitationLifetime = 7 * 24 * time.Hour

// JoinPath, followed by an invitation's secret, is the page that accepts it.
const JoinPath = "/join/"

// A NewInvitation carries its link, which cannot be read again.
type NewInvitation struct {
	store.Invitation
	// Path is the link without Belfry's address.
	Path string
}

func (a *App) addInvitation(tx *store.Tx, who auth.Actor, email string, role auth.Role) (*NewInvitation, error) {
	secret := auth.NewSecret()
	made := &NewInvitation{Path: JoinPath + secret, Invitation: store.Invitation{
		Hash: auth.Digest(secret), Email: email, Role: role, InviterID: who.UserID, TokenID: who.TokenID,
		ExpiresAt: a.now().Add(invitationLifetime),
	}}
	return made, tx.AddInvitation(&made.Invitation)
}

// NeedsSetUp reports whether Belfry has no admin yet.
func (a *App) NeedsSetUp(ctx context.Context) (bool, error) {
	admins, err := a.store.Read(ctx).CountAdmins()
	return admins == 0, err
}

// SetUpPath returns a new one-time link that makes the first admin, or "" if there is one.
func (a *App) SetUpPath(ctx context.Context) (path string, err error) {
	err = a.changeAccounts(ctx, func(tx *store.Tx) error {
		if admins, err := tx.CountAdmins(); err != nil || admins > 0 {
			return err
		}
		made, err := a.addInvitation(tx, access.CommandLine, "", auth.Admin)
		path = made.Path
		return err
	})
	return path, err
}

// Invite makes a link for an address, in place of any earlier one.
func (a *App) Invite(ctx context.Context, who auth.Actor, address, roleName string) (made *NewInvitation, err error) {
	if err := access.Authorize(who, access.ManageUsers, access.Any); err != nil {
		return nil, err
	}
	email, problems := auth.ParseEmail(address)
	role, roleProblems := auth.ParseRole(roleName)
	if problems = append(problems, roleProblems...); problems != nil {
		return nil, problems
	}
	err = a.changeAccounts(ctx, func(tx *store.Tx) error {
		if err := checkNotRevoked(tx, who); err != nil {
			return err
		}
		if err := refuseTaken(tx, email); err != nil {
			return err
		}
		if err := tx.DeleteInvitationsFor(email); err != nil {
			return err
		}
		if made, err = a.addInvitation(tx, who, email, role); err != nil {
			return err
		}
		return a.audit(tx, who, "invited user", email, "as "+string(role))
	})
	return made, err
}

// Invitations returns those not yet accepted.
func (a *App) Invitations(ctx context.Context, who auth.Actor) ([]*store.Invitation, error) {
	if err := access.Authorize(who, access.ManageUsers, access.Any); err != nil {
		return nil, err
	}
	return a.store.Read(ctx).Invitations()
}

// WithdrawInvitation makes its link useless.
func (a *App) WithdrawInvitation(ctx context.Context, who auth.Actor, id int64) error {
	if err := access.Authorize(who, access.ManageUsers, access.Any); err != nil {
		return err
	}
	return a.changeAccounts(ctx, func(tx *store.Tx) error {
		invitation, err := tx.Invitation(id)
		if err != nil {
			return refusal.IfMissing(err, "invitation %d", id)
		}
		if err := tx.DeleteInvitationsFor(invitation.Email); err != nil {
			return err
		}
		return a.audit(tx, who, "withdrew invitation", invitation.Email, "")
	})
}

// withdrawInvitations ends those that match, each with an entry in the audit log.
func (a *App) withdrawInvitations(tx *store.Tx, who auth.Actor, why string, match func(*store.Invitation) bool) error {
	invitations, err := tx.Invitations()
	if err != nil {
		return err
	}
	for _, invitation := range invitations {
		if !match(invitation) {
			continue
		}
		if err := tx.DeleteInvitationsFor(invitation.Email); err != nil {
			return err
		}
		if err := a.audit(tx, who, "withdrew invitation", invitation.Email, why); err != nil {
			return err
		}
	}
	return nil
}

// InvitationAt returns the invitation that a link's secret opens.
func (a *App) InvitationAt(ctx context.Context, secret string) (*store.Invitation, error) {
	invitation, err := a.store.Read(ctx).LiveInvitation(auth.Digest(secret), a.now())
	return invitation, refusal.IfMissing(err, "such invitation")
}

// Join spends an invitation on a new account, and returns a session for it. Only a set-up link may choose the address.
func (a *App) Join(ctx context.Context, secret, address, password string) (session string, err error) {
	invitation, err := a.InvitationAt(ctx, secret)
	if err != nil {
		return "", err
	}
	email, problems := auth.ParseEmail(address)
	if invitation.Email != "" {
		email, problems = invitation.Email, nil
	}
	if problems = append(problems, auth.CheckPassword("password", password)...); problems != nil {
		return "", problems
	}
	hash, err := auth.HashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	err = a.changeAccounts(ctx, func(tx *store.Tx) error {
		if _, err := tx.LiveInvitation(invitation.Hash, a.now()); err != nil {
			return refusal.IfMissing(err, "such invitation")
		}
		user, err := a.addUser(tx, store.User{Email: email, Role: invitation.Role, PasswordHash: hash})
		if err != nil {
			return err
		}
		session, err = a.startSession(tx, user, "with a password")
		return err
	})
	return session, err
}
