package app

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"belfry/internal/auth"
	"belfry/internal/store"
)

const (
	// The prefix lets people and secret scanners recognise a token.
	tokenPrefix  = "belfry_"
	maxTokenName = 80
	// Use is recorded this coarsely so that checking a token is nearly always only a read.
	tokenUseResolution = 10 * time.Minute
)

// A TokenRequest describes a token to make.
type TokenRequest struct {
	Name string
	// Role defaults to the caller's.
	Role string
	// Lifetime is 0 for a token that does not expire.
	Lifetime time.Duration
}

// A NewToken carries its secret, which cannot be read again.
type NewToken struct {
	store.Token
	Secret string
}

// An OwnedToken is a token with who it acts for.
type OwnedToken struct {
	store.Token
	Owner string
}

// CreateToken makes a token that belongs to the caller and can do no more than they can.
func (a *App) CreateToken(ctx context.Context, who auth.Actor, request TokenRequest) (*NewToken, error) {
	if err := require(who, auth.Viewer); err != nil {
		return nil, err
	}
	name := strings.TrimSpace(request.Name)
	role, problems := auth.ParseRole(cmp.Or(request.Role, string(who.Role)))
	if !who.Role.Includes(role) {
		problems.Add("role", "a token cannot do more than you can as %s", who.Role)
	}
	if name == "" || utf8.RuneCountInString(name) > maxTokenName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		problems.Add("name", "give the token a name of up to %d characters, on one line", maxTokenName)
	}
	if request.Lifetime < 0 {
		problems.Add("expires", "must be in the future")
	}
	if problems != nil {
		return nil, problems
	}
	now, secret := a.now(), tokenPrefix+auth.NewSecret()
	token := store.Token{Hash: auth.Digest(secret), Name: name, UserID: who.UserID, Role: role, AddedAt: now, ExpiresAt: store.At(who.Expires)}
	if request.Lifetime > 0 {
		token.ExpiresAt = min(now.Add(request.Lifetime), cmp.Or(token.ExpiresAt, store.Forever))
	}
	err := a.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.AddToken(&token); err != nil {
			return err
		}
		return a.audit(tx, who, "created token", name, "as "+string(role))
	})
	if err != nil {
		return nil, err
	}
	return &NewToken{Token: token, Secret: secret}, nil
}

// actingAs returns who a token acts as now, which is never more than its owner. The owner is nil for the command line's.
func actingAs(token *store.Token, owner *store.User) auth.Actor {
	who := auth.Actor{UserID: token.UserID, Name: "token " + token.Name, Role: token.Role, Expires: token.ExpiresAt.Time()}
	if owner != nil {
		who.Name, who.Role = owner.Email+" ("+who.Name+")", who.Role.AtMost(owner.Role)
	}
	return who
}

// TokenActor returns who a token acts as, or a stranger.
func (a *App) TokenActor(ctx context.Context, secret string) (auth.Actor, error) {
	now, read := a.now(), a.store.Read(ctx)
	token, err := read.LiveToken(auth.Digest(secret), now)
	var owner *store.User
	if err == nil && token.UserID != 0 {
		owner, err = read.User(token.UserID)
	}
	if err != nil {
		return auth.Actor{}, unlessMissing(err)
	}
	if now.Sub(token.UsedAt) > tokenUseResolution {
		// A full disk must not lock out the programs that would report it.
		_ = a.store.Write(ctx, func(tx *store.Tx) error { return tx.MarkTokenUsed(token.ID, now) })
	}
	return actingAs(token, owner), nil
}

// manageableTokens returns everyone's tokens to an admin, and to others those of their own that can do no more than they.
func manageableTokens(read *store.Reader, who auth.Actor) ([]OwnedToken, error) {
	if err := require(who, auth.Viewer); err != nil {
		return nil, err
	}
	tokens, err := read.Tokens()
	if err != nil {
		return nil, err
	}
	users, err := read.Users()
	if err != nil {
		return nil, err
	}
	owners := map[int64]*store.User{}
	for _, user := range users {
		owners[user.ID] = user
	}
	var found []OwnedToken
	for _, token := range tokens {
		owned, owner := OwnedToken{Token: *token, Owner: CommandLine.Name}, owners[token.UserID]
		if owner != nil {
			owned.Owner, owned.Role = owner.Email, actingAs(token, owner).Role
		}
		if who.Role == auth.Admin || token.UserID == who.UserID && who.Role.Includes(owned.Role) {
			found = append(found, owned)
		}
	}
	return found, nil
}

// Tokens returns those that the caller may revoke, newest first.
func (a *App) Tokens(ctx context.Context, who auth.Actor) ([]OwnedToken, error) {
	return manageableTokens(a.store.Read(ctx), who)
}

// RevokeToken ends a token at once.
func (a *App) RevokeToken(ctx context.Context, who auth.Actor, id int64) error {
	return a.store.Write(ctx, func(tx *store.Tx) error {
		tokens, err := manageableTokens(&tx.Reader, who)
		if err != nil {
			return err
		}
		for _, token := range tokens {
			if token.ID != id {
				continue
			}
			if err := tx.DeleteTokens([]int64{id}); err != nil {
				return err
			}
			return a.audit(tx, who, "revoked token", token.Name, "of "+token.Owner)
		}
		return missing(ErrNotFound, "token %d", id)
	})
}
