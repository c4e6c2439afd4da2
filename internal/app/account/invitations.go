package account

import (
	"context"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/store"
)

const invitationLifetime = 7 * 24 * time.Hour

// JoinPath, followed by an invitation's secret, is the page that accepts it.
const JoinPath = "/join/"

// A NewInvitation carries its link, which cannot be read again.
type NewInvitation struct {
	Invitation
	// Path is the link without Belfry's address.
	Path string
}

func (s *Service) addInvitation(tx *store.Tx, who auth.Actor, email string, role auth.Role) (*NewInvitation, error) {
	secret := auth.NewSecret()
	row := &store.Invitation{
		Hash: auth.Digest(secret), Email: email, Role: role, InviterID: who.UserID, TokenID: who.TokenID,
		ExpiresAt: s.Instant().Add(invitationLifetime),
	}
	err := tx.AddInvitation(row)
	return &NewInvitation{Invitation: *invitationOf(row), Path: JoinPath + secret}, err
}

// NeedsSetUp reports whether Belfry has no admin yet.
func (s *Service) NeedsSetUp(ctx context.Context) (bool, error) {
	admins, err := s.store.Read(ctx).CountAdmins()
	return admins == 0, err
}

// SetUpPath returns a new one-time link that makes the first admin, or "" if there is one.
func (s *Service) SetUpPath(ctx context.Context) (path string, err error) {
	err = s.changeAccounts(ctx, func(tx *store.Tx) error {
		if admins, err := tx.CountAdmins(); err != nil || admins > 0 {
			return err
		}
		made, err := s.addInvitation(tx, access.CommandLine, "", auth.Admin)
		path = made.Path
		return err
	})
	return path, err
}

// Invite makes a link for an address, in place of any earlier one.
func (s *Service) Invite(ctx context.Context, who auth.Actor, address, roleName string) (made *NewInvitation, err error) {
	if err := access.Authorize(who, access.ManageUsers, access.Any); err != nil {
		return nil, err
	}
	email, problems := auth.ParseEmail(address)
	role, roleProblems := auth.ParseRole(roleName)
	problems = append(problems, roleProblems...)
	if problems != nil {
		return nil, problems
	}
	err = s.changeAccounts(ctx, func(tx *store.Tx) error {
		if err := checkNotRevoked(tx, who); err != nil {
			return err
		}
		if err := refuseTaken(tx, email); err != nil {
			return err
		}
		if err := tx.DeleteInvitationsFor(email); err != nil {
			return err
		}
		if made, err = s.addInvitation(tx, who, email, role); err != nil {
			return err
		}
		return s.Audit(tx, who, "invited user", email, "as "+string(role))
	})
	return made, err
}

// Invitations returns those not yet accepted.
func (s *Service) Invitations(ctx context.Context, who auth.Actor) ([]*Invitation, error) {
	if err := access.Authorize(who, access.ManageUsers, access.Any); err != nil {
		return nil, err
	}
	rows, err := s.store.Read(ctx).Invitations()
	return usecase.Views(rows, invitationOf), err
}

// WithdrawInvitation makes its link useless.
func (s *Service) WithdrawInvitation(ctx context.Context, who auth.Actor, id int64) error {
	if err := access.Authorize(who, access.ManageUsers, access.Any); err != nil {
		return err
	}
	return s.changeAccounts(ctx, func(tx *store.Tx) error {
		invitation, err := tx.Invitation(id)
		if err != nil {
			return refusal.IfMissing(err, "invitation %d", id)
		}
		if err := tx.DeleteInvitationsFor(invitation.Email); err != nil {
			return err
		}
		return s.Audit(tx, who, "withdrew invitation", invitation.Email, "")
	})
}

// withdrawInvitations ends those that match, each with an entry in the audit log.
func (s *Service) withdrawInvitations(tx *store.Tx, who auth.Actor, why string, match func(*store.Invitation) bool) error {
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
		if err := s.Audit(tx, who, "withdrew invitation", invitation.Email, why); err != nil {
			return err
		}
	}
	return nil
}

// InvitationAt returns the invitation that a link's secret opens.
func (s *Service) InvitationAt(ctx context.Context, secret string) (*Invitation, error) {
	invitation, err := s.store.Read(ctx).LiveInvitation(auth.Digest(secret), s.Instant())
	if err != nil {
		return nil, refusal.IfMissing(err, "such invitation")
	}
	return invitationOf(invitation), nil
}

// Join spends an invitation on a new account, and returns a session for it. Only a set-up link may choose the address.
func (s *Service) Join(ctx context.Context, secret, address, password string) (session string, err error) {
	invitation, err := s.InvitationAt(ctx, secret)
	if err != nil {
		return "", err
	}
	email, problems := auth.ParseEmail(address)
	if invitation.Email != "" {
		email = invitation.Email
		problems = nil
	}
	problems = append(problems, auth.CheckPassword("password", password)...)
	if problems != nil {
		return "", problems
	}
	hash, err := auth.HashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	err = s.changeAccounts(ctx, func(tx *store.Tx) error {
		if _, err := tx.LiveInvitation(auth.Digest(secret), s.Instant()); err != nil {
			return refusal.IfMissing(err, "such invitation")
		}
		user, err := s.addUser(tx, store.User{Email: email, Role: invitation.Role, PasswordHash: hash})
		if err != nil {
			return err
		}
		session, err = s.startSession(tx, user, "with a password")
		return err
	})
	return session, err
}
