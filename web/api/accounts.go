package api

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/auth"
)

// An Identity is who a token acts as.
type Identity struct {
	Name  string    `json:"name"`
	Role  auth.Role `json:"role" enum:"viewer,operator,editor,admin"`
	Flows []string  `json:"flows,omitzero" doc:"Present if the token is limited to these flows."`
}

// A User is someone with an account.
type User struct {
	ID         int64     `json:"id"`
	Email      string    `json:"email"`
	Role       auth.Role `json:"role" enum:"viewer,operator,editor,admin"`
	AddedAt    Time      `json:"added_at"`
	SignedInAt Time      `json:"signed_in_at"`
}

// A UserList is everyone.
type UserList struct {
	Users []User `json:"users"`
}

// A RoleRequest gives someone a role.
type RoleRequest struct {
	Role string `json:"role" doc:"viewer, operator, editor or admin."`
}

// A PasswordResetRequest names a user.
type PasswordResetRequest struct {
	Email string `json:"email"`
}

// A NewPassword is shown once.
type NewPassword struct {
	Password string `json:"password"`
}

// An InvitationRequest invites an address.
type InvitationRequest struct {
	Email string `json:"email"`
	RoleRequest
}

// An Invitation has not been accepted yet.
type Invitation struct {
	ID        int64     `json:"id"`
	Email     string    `json:"email"`
	Role      auth.Role `json:"role" enum:"viewer,operator,editor,admin"`
	ExpiresAt Time      `json:"expires_at"`
	Path      string    `json:"path,omitempty" doc:"The link to pass on, after Belfry's address. It is given only once."`
}

// An InvitationList is those not yet accepted.
type InvitationList struct {
	Invitations []Invitation `json:"invitations"`
}

func invitationOf(i *account.Invitation) Invitation {
	return Invitation{ID: i.ID, Email: i.Email, Role: i.Role, ExpiresAt: at(i.ExpiresAt)}
}

// byID adapts a use case that takes only an id and returns nothing.
func byID(act func(context.Context, auth.Actor, int64) error) func(context.Context, auth.Actor, *OneID) (*none, error) {
	return func(ctx context.Context, who auth.Actor, in *OneID) (*none, error) { return nil, act(ctx, who, in.ID) }
}

func (s *server) accountRoutes() {
	s.group("People and tokens")
	handle(s, op{id: "getIdentity", route: "GET /me", action: access.Read, narrow: access.OfNoFlow, summary: "See who the token acts as"},
		func(_ context.Context, who auth.Actor, _ *none) (*reply[Identity], error) {
			return ok(Identity{Name: who.Name, Role: who.Role, Flows: slugsIn(who.Reach)}, nil)
		})
	handle(s, op{id: "listUsers", route: "GET /users", action: access.ManageUsers, summary: "List users"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[UserList], error) {
			users, err := s.App.Accounts.Users(ctx, who)
			return ok(UserList{each(users, func(u *account.User) User {
				return User{ID: u.ID, Email: u.Email, Role: u.Role, AddedAt: at(u.AddedAt), SignedInAt: at(u.SignedInAt)}
			})}, err)
		})
	handle(s, op{
		id: "setRole", route: "PUT /users/{id}/role", action: access.ManageUsers, summary: "Change a user's role",
		about: "Demoting an admin withdraws their unused invitations, and the audit log lists each.",
	},
		func(ctx context.Context, who auth.Actor, in *struct {
			OneID
			Body RoleRequest
		},
		) (*none, error) {
			return nil, s.App.Accounts.SetRole(ctx, who, in.ID, in.Body.Role)
		})
	handle(s, op{
		id: "removeUser", route: "DELETE /users/{id}", action: access.ManageUsers, summary: "Remove a user",
		about: "Their sessions and tokens end. The last admin cannot be removed.",
	}, byID(s.App.Accounts.RemoveUser))
	handle(s, op{id: "resetPassword", route: "POST /password-resets", action: access.ManageUsers, summary: "Give a user a random password"},
		func(ctx context.Context, who auth.Actor, in *struct{ Body PasswordResetRequest }) (*reply[NewPassword], error) {
			password, err := s.App.Accounts.ResetPassword(ctx, who, in.Body.Email)
			return ok(NewPassword{password}, err)
		})
	s.invitationRoutes()
	s.tokenRoutes()
}

func (s *server) invitationRoutes() {
	handle(s, op{id: "listInvitations", route: "GET /invitations", action: access.ManageUsers, summary: "List open invitations"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[InvitationList], error) {
			invitations, err := s.App.Accounts.Invitations(ctx, who)
			return ok(InvitationList{each(invitations, invitationOf)}, err)
		})
	handle(s, op{id: "invite", route: "POST /invitations", action: access.ManageUsers, summary: "Make an invitation link"},
		func(ctx context.Context, who auth.Actor, in *struct{ Body InvitationRequest }) (*reply[Invitation], error) {
			made, err := s.App.Accounts.Invite(ctx, who, in.Body.Email, in.Body.Role)
			if err != nil {
				return nil, err
			}
			invitation := invitationOf(&made.Invitation)
			invitation.Path = made.Path
			return ok(invitation, nil)
		})
	handle(s, op{id: "withdrawInvitation", route: "DELETE /invitations/{id}", action: access.ManageUsers, summary: "Withdraw an invitation"},
		byID(s.App.Accounts.WithdrawInvitation))
}
