package api

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/auth"
)

// A Token is an API token.
type Token struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Owner     string    `json:"owner,omitempty"`
	Role      auth.Role `json:"role" enum:"viewer,operator,editor,admin"`
	Flows     []string  `json:"flows,omitzero" doc:"Present if it is limited to these flows. One that is deleted leaves the list."`
	AddedAt   Time      `json:"added_at"`
	ExpiresAt Time      `json:"expires_at"`
	UsedAt    Time      `json:"used_at" doc:"When it was last used, to within ten minutes."`
	MadeBy    int64     `json:"made_by,omitempty" doc:"The token that made it, and with which it ends."`
	Secret    string    `json:"token,omitempty" doc:"The token itself. It is given only once."`
}

// A TokenList is the caller's own tokens or, for an admin, everyone's.
type TokenList struct {
	Tokens []Token `json:"tokens"`
}

// A TokenRequest describes a token to make.
type TokenRequest struct {
	Name    string   `json:"name"`
	Role    string   `json:"role,omitempty" doc:"At most the caller's, which is the default."`
	Flows   []string `json:"flows,omitzero" doc:"The slugs of the only flows that it is to see and touch, at most 100. By default, all that the caller reaches."`
	Expires string   `json:"expires_in,omitempty" doc:"A duration, such as 90d. It never outlasts the token that makes it."`
}

func tokenOf(t account.Token) Token {
	return Token{
		ID: t.ID, Name: t.Name, Role: t.Role, Flows: slugsIn(t.Reach), MadeBy: t.MakerID,
		AddedAt: at(t.AddedAt), ExpiresAt: at(t.ExpiresAt), UsedAt: at(t.UsedAt),
	}
}

// slugsIn is nil only for a token that is not limited.
func slugsIn(reach *auth.Reach) []string {
	if reach == nil {
		return nil
	}
	return reach.Slugs
}

func (s *server) tokenRoutes() {
	handle(s, op{id: "listTokens", route: "GET /tokens", action: access.ManageOwnAccount, narrow: access.ByUseCase, summary: "List API tokens", about: "Your own or, for an admin, everyone's."},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[TokenList], error) {
			tokens, err := s.App.Accounts.Tokens(ctx, who)
			return ok(TokenList{each(tokens, func(t account.OwnedToken) Token {
				token := tokenOf(t.Token)
				token.Owner = t.Owner
				return token
			})}, err)
		})
	handle(s, op{id: "createToken", route: "POST /tokens", action: access.ManageOwnAccount, narrow: access.ByUseCase, summary: "Make an API token"}, s.createToken)
	handle(s, op{
		id: "revokeToken", route: "DELETE /tokens/{id}", action: access.ManageOwnAccount, narrow: access.ByUseCase, summary: "Revoke an API token",
		about: "The tokens and unused invitations that it made end too.",
	}, byID(s.App.Accounts.RevokeToken))
}

func (s *server) createToken(ctx context.Context, who auth.Actor, in *struct{ Body TokenRequest }) (*reply[Token], error) {
	request := account.TokenRequest{Name: in.Body.Name, Role: in.Body.Role, ExpiresIn: in.Body.Expires, Flows: in.Body.Flows}
	made, err := s.App.Accounts.CreateToken(ctx, who, request)
	if err != nil {
		return nil, err
	}
	token := tokenOf(made.Token)
	token.Secret = made.Secret
	return ok(token, nil)
}
