package account

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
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
	// ExpiresIn is a duration such as 90d, or blank for a token that does not expire.
	ExpiresIn string
	// Flows, unless it is nil, has the slugs of the only flows that the token is to reach.
	Flows []string
}

// lifetime is 0 for a token that does not expire.
func (r TokenRequest) lifetime() (time.Duration, error) {
	if strings.TrimSpace(r.ExpiresIn) == "" {
		return 0, nil
	}
	lifetime, err := schedule.ParseDuration(r.ExpiresIn)
	if err == nil && lifetime <= 0 {
		err = errors.New("must be more than zero; leave it out for a token that does not expire")
	}
	return lifetime, err
}

// A NewToken carries its secret, which cannot be read again.
type NewToken struct {
	Token
	Secret string
}

// An OwnedToken is a token with who it acts for.
type OwnedToken struct {
	Token
	Owner string
	// Made names the tokens that end with it: those that it made, and that those made.
	Made []string
}

// CreateToken makes a token that belongs to the caller and can do no more than they can.
func (s *Service) CreateToken(ctx context.Context, who auth.Actor, request TokenRequest) (*NewToken, error) {
	if err := access.Authorize(who, access.ManageOwnAccount, access.Any); err != nil {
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
	lifetime, err := request.lifetime()
	if err != nil {
		problems.Add("expires_in", "%v", err)
	}
	reach, err := reachFor(s.store.Read(ctx), who, request.Flows, &problems)
	if err != nil {
		return nil, err
	}
	if problems != nil {
		return nil, problems
	}
	now := s.Instant()
	secret := tokenPrefix + auth.NewSecret()
	token := store.Token{
		Hash: auth.Digest(secret), Name: name, UserID: who.UserID, MakerID: who.TokenID, Role: role, AddedAt: now, ExpiresAt: ledger.At(who.Expires),
	}
	token.SetFlows(reach.Only())
	if lifetime > 0 {
		token.ExpiresAt = min(now.Add(lifetime), cmp.Or(token.ExpiresAt, ledger.Forever))
	}
	err = s.changeAccounts(ctx, func(tx *store.Tx) error {
		if err := checkNotRevoked(tx, who); err != nil {
			return err
		}
		if err := tx.AddToken(&token); err != nil {
			return err
		}
		return s.Audit(tx, who, "created token", name, "as "+string(role)+reachWords(reach))
	})
	if err != nil {
		return nil, err
	}
	made := &NewToken{Token: tokenOf(&token), Secret: secret}
	made.Reach = reach
	return made, nil
}

// checkNotRevoked keeps a token that was revoked while its request was on the way from leaving a way in behind.
func checkNotRevoked(tx *store.Tx, who auth.Actor) error {
	if who.TokenID == 0 {
		return nil
	}
	_, err := tx.Token(who.TokenID)
	if errors.Is(err, store.ErrNotFound) {
		return refusal.New(refusal.ErrForbidden, "This token has been revoked.")
	}
	return err
}

// actingAs returns who a token acts as now, which is never more than its owner. The owner is nil for the command line's.
func actingAs(token *store.Token, owner *store.User) auth.Actor {
	who := auth.Actor{UserID: token.UserID, TokenID: token.ID, Name: "token " + token.Name, Role: token.Role, Expires: token.ExpiresAt.Time()}
	who.Reach = reachOf(token)
	if owner != nil {
		who.Name = owner.Email + " (" + who.Name + ")"
		who.Role = who.Role.AtMost(owner.Role)
	}
	return who
}

// TokenActor returns who a token acts as, or a stranger.
func (s *Service) TokenActor(ctx context.Context, secret string) (auth.Actor, error) {
	now := s.Instant()
	read := s.store.LookUp(ctx)
	token, err := read.LiveToken(auth.Digest(secret), now)
	var owner *store.User
	if err == nil && token.UserID != 0 {
		owner, err = read.User(token.UserID)
	}
	if err != nil {
		return auth.Actor{}, unlessMissing(err)
	}
	if now.Sub(token.UsedAt) > tokenUseResolution {
		s.markUsed(ctx, token, now)
	}
	who := actingAs(token, owner)
	return who, findSlugs(read, who.Reach)
}

// markUsed gives up rather than keep a request waiting for the writer, or fail it on a full disk. The next request tries again.
func (s *Service) markUsed(ctx context.Context, token *store.Token, now ledger.Millis) {
	const patience = 250 * time.Millisecond
	ctx, cancel := context.WithTimeout(store.Unsynced(ctx), patience)
	defer cancel()
	_ = s.store.Write(ctx, func(tx *store.Tx) error { return tx.MarkTokenUsed(token.ID, now) })
}

// ownedTokens returns every token, newest first.
func ownedTokens(read *store.Reader) ([]OwnedToken, error) {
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
	all := make([]OwnedToken, len(tokens))
	made := map[int64][]string{}
	for i, token := range tokens {
		all[i] = OwnedToken{Token: tokenOf(token), Owner: access.CommandLine.Name, Made: made[token.ID]}
		if owner := owners[token.UserID]; owner != nil {
			all[i].Owner = owner.Email
			all[i].Role = actingAs(token, owner).Role
		}
		// A token is newer than its maker, which is therefore still to come.
		made[token.MakerID] = append(append(made[token.MakerID], token.Name), all[i].Made...)
	}
	return all, nil
}

// lineage returns the IDs of a token and of all that descend from it, given every token, newest first.
func lineage(all []OwnedToken, id int64) map[int64]bool {
	ids := map[int64]bool{id: true}
	for _, token := range slices.Backward(all) {
		if token.MakerID != 0 && ids[token.MakerID] {
			ids[token.ID] = true
		}
	}
	return ids
}

// manageable keeps everyone's tokens for an admin, and for others those of their own that can do no more than they.
// Tokens from the command line have no owner in common, so each has only itself and what it made. So has a narrow one.
func manageable(all []OwnedToken, who auth.Actor) []OwnedToken {
	if access.Allowed(who, access.ManageUsers) {
		return all
	}
	descendants := lineage(all, who.TokenID)
	var found []OwnedToken
	for _, token := range all {
		owned := who.UserID != 0 && who.Reach == nil && token.UserID == who.UserID && who.Role.Includes(token.Role)
		if owned || descendants[token.ID] {
			found = append(found, token)
		}
	}
	return found
}

// Tokens returns those that the caller may revoke, newest first.
func (s *Service) Tokens(ctx context.Context, who auth.Actor) ([]OwnedToken, error) {
	if err := access.Authorize(who, access.ManageOwnAccount, access.Any); err != nil {
		return nil, err
	}
	read := s.store.Read(ctx)
	all, err := ownedTokens(read)
	tokens := manageable(all, who)
	for _, token := range tokens {
		err = cmp.Or(err, findSlugs(read, token.Reach))
	}
	return tokens, err
}

// RevokeToken ends a token at once, and with it the tokens, feeds and unused invitations that came from it.
func (s *Service) RevokeToken(ctx context.Context, who auth.Actor, id int64) error {
	if err := access.Authorize(who, access.ManageOwnAccount, access.Any); err != nil {
		return err
	}
	return s.changeAccounts(ctx, func(tx *store.Tx) error {
		all, err := ownedTokens(&tx.Reader)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(manageable(all, who), func(token OwnedToken) bool { return token.ID == id }) {
			return refusal.IfMissing(refusal.ErrNotFound, "token %d", id)
		}
		ended := lineage(all, id)
		for _, token := range all {
			if !ended[token.ID] {
				continue
			}
			detail := "of " + token.Owner
			if token.ID != id {
				detail += ", with the token that made it"
			}
			if err := tx.DeleteToken(token.ID); err != nil {
				return err
			}
			if err := s.Audit(tx, who, "revoked token", token.Name, detail); err != nil {
				return err
			}
		}
		if err := s.endFeeds(tx, who, ", with the token that made it", func(feed *store.Feed) bool { return ended[feed.TokenID] }); err != nil {
			return err
		}
		return s.withdrawInvitations(tx, who, "made with a token that was revoked", func(i *store.Invitation) bool { return ended[i.TokenID] })
	})
}
