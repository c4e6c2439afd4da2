package account

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
)

const (
	// A feed's address is FeedPrefix, its secret and FeedSuffix, below the server's root.
	FeedPrefix = "/feeds/"
	FeedSuffix = ".ics"

	maxFeedsEach = 200
)

// A FeedScope names the flows that a feed shows: one flow, those with a tag or, with neither, all.
type FeedScope struct{ Flow, Tag string }

// Words reads as "the flow payroll".
func (s FeedScope) Words() string {
	switch {
	case s.Flow != "":
		return "the flow " + s.Flow
	case s.Tag != "":
		return "flows tagged " + s.Tag
	}
	return "all flows"
}

// A Feed is an address from which a calendar program reads planned runs, with no other sign-in.
type Feed struct {
	FeedScope
	ID    int64
	Owner string
	// TokenID is the token that made it, or 0. ExpiresAt is that token's.
	TokenID                    int64
	AddedAt, UsedAt, ExpiresAt ledger.Millis
}

// A NewFeed carries its path, which cannot be read again.
type NewFeed struct {
	Feed
	Path string
}

func feedOf(row *store.Feed, maker auth.Actor) Feed {
	return Feed{
		FeedScope: FeedScope{Flow: row.FlowSlug, Tag: row.Tag}, ID: row.ID, Owner: maker.Name, TokenID: row.TokenID,
		AddedAt: row.AddedAt, UsedAt: row.UsedAt, ExpiresAt: ledger.At(maker.Expires),
	}
}

// CreateFeed makes a feed that belongs to the caller.
func (s *Service) CreateFeed(ctx context.Context, who auth.Actor, scope FeedScope) (*NewFeed, error) {
	if err := access.Authorize(who, access.ManageOwnAccount, access.Any); err != nil {
		return nil, err
	}
	scope, err := s.checkScope(s.store.Read(ctx), who.Reach, scope)
	if err != nil {
		return nil, err
	}
	secret := auth.NewSecret()
	row := &store.Feed{
		Hash: auth.Digest(secret), FlowSlug: scope.Flow, Tag: scope.Tag, UserID: who.UserID, TokenID: who.TokenID, AddedAt: s.Instant(),
	}
	err = s.changeAccounts(ctx, func(tx *store.Tx) error {
		if err := checkRoomForFeed(tx, row); err != nil {
			return err
		}
		if err := tx.AddFeed(row); err != nil {
			return err
		}
		return s.Audit(tx, who, "created feed", feedSubject(row), "of "+scope.Words())
	})
	if err != nil {
		return nil, err
	}
	return &NewFeed{Feed: feedOf(row, who), Path: FeedPrefix + secret + FeedSuffix}, nil
}

func feedSubject(row *store.Feed) string { return fmt.Sprintf("feed %d", row.ID) }

// checkScope returns the scope as it is stored. A name that is only spaces is refused, and not taken to mean every flow.
func (s *Service) checkScope(r *store.Reader, reach *auth.Reach, asked FeedScope) (FeedScope, error) {
	scope := FeedScope{
		Flow: strings.ToLower(strings.TrimSpace(asked.Flow)),
		Tag:  strings.ToLower(strings.TrimSpace(asked.Tag)),
	}
	switch {
	case asked.Flow != "" && asked.Tag != "":
		return scope, problem.New("tag", "give a flow or a tag, not both")
	case asked.Flow != "":
		_, err := r.Flow(scope.Flow)
		if errors.Is(err, store.ErrNotFound) || !reach.HasSlug(scope.Flow) {
			return scope, problem.New("flow", "there is no flow with the slug %.80q", scope.Flow)
		}
		return scope, err
	case asked.Tag != "":
		tagged, err := r.Flows(store.FlowFilter{Tag: asked.Tag, Only: reach.Only()}, "", s.Instant(), 1)
		if err == nil && len(tagged) == 0 {
			return scope, problem.New("tag", "no flow has the tag %.80q", scope.Tag)
		}
		return scope, err
	}
	return scope, nil
}

// checkRoomForFeed also refuses a maker who was removed while the request was on the way.
func checkRoomForFeed(tx *store.Tx, feed *store.Feed) error {
	_, err := makerOf(&tx.Reader, feed)
	if errors.Is(err, store.ErrNotFound) {
		return refusal.New(refusal.ErrForbidden, "This account or token has ended.")
	}
	if err != nil {
		return err
	}
	all, err := tx.Feeds()
	own := slices.DeleteFunc(all, func(other *store.Feed) bool { return other.UserID != feed.UserID || other.TokenID != feed.TokenID })
	if len(own) >= maxFeedsEach {
		return problem.New("", "you have %d feeds, which is the limit: revoke one first", maxFeedsEach)
	}
	return err
}

// makerOf returns who made a feed, with the role that they have now, or store.ErrNotFound if they are gone.
func makerOf(r *store.Reader, feed *store.Feed) (auth.Actor, error) {
	maker := access.CommandLine
	var owner *store.User
	if feed.UserID != 0 {
		user, err := r.User(feed.UserID)
		if err != nil {
			return auth.Actor{}, err
		}
		owner = user
		maker = actorFor(user)
	}
	if feed.TokenID == 0 {
		return maker, nil
	}
	token, err := r.Token(feed.TokenID)
	if err != nil {
		return auth.Actor{}, err
	}
	return actingAs(token, owner), nil
}

// manageableFeeds returns everyone's for an admin, and for others their own and those of the tokens that they may revoke.
func manageableFeeds(r *store.Reader, who auth.Actor) ([]*store.Feed, error) {
	all, err := r.Feeds()
	if err != nil || access.Allowed(who, access.ManageUsers) {
		return all, err
	}
	tokens, err := ownedTokens(r)
	tokens = manageable(tokens, who)
	return slices.DeleteFunc(all, func(feed *store.Feed) bool {
		owned := who.UserID != 0 && who.Reach == nil && feed.UserID == who.UserID
		return !owned && !slices.ContainsFunc(tokens, func(token OwnedToken) bool { return token.ID == feed.TokenID })
	}), err
}

// Feeds returns those that the caller may revoke, newest first.
func (s *Service) Feeds(ctx context.Context, who auth.Actor) ([]Feed, error) {
	if err := access.Authorize(who, access.ManageOwnAccount, access.Any); err != nil {
		return nil, err
	}
	var feeds []Feed
	err := s.store.Snapshot(ctx, func(r *store.Reader) error {
		rows, err := manageableFeeds(r, who)
		if err != nil {
			return err
		}
		for _, row := range rows {
			maker, err := makerOf(r, row)
			if err != nil {
				return err
			}
			feeds = append(feeds, feedOf(row, maker))
		}
		return nil
	})
	return feeds, err
}

// RevokeFeed ends a feed at once.
func (s *Service) RevokeFeed(ctx context.Context, who auth.Actor, id int64) error {
	if err := access.Authorize(who, access.ManageOwnAccount, access.Any); err != nil {
		return err
	}
	return s.changeAccounts(ctx, func(tx *store.Tx) error {
		feeds, err := manageableFeeds(&tx.Reader, who)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(feeds, func(feed *store.Feed) bool { return feed.ID == id }) {
			return refusal.IfMissing(refusal.ErrNotFound, "feed %d", id)
		}
		return s.endFeeds(tx, who, "", func(feed *store.Feed) bool { return feed.ID == id })
	})
}

// endFeeds revokes the feeds that match. The audit log gives each one's scope, followed by why.
func (s *Service) endFeeds(tx *store.Tx, who auth.Actor, why string, matches func(*store.Feed) bool) error {
	feeds, err := tx.Feeds()
	if err != nil {
		return err
	}
	for _, feed := range feeds {
		if !matches(feed) {
			continue
		}
		if err := tx.DeleteFeed(feed.ID); err != nil {
			return err
		}
		scope := FeedScope{Flow: feed.FlowSlug, Tag: feed.Tag}
		if err := s.Audit(tx, who, "revoked feed", feedSubject(feed), "of "+scope.Words()+why); err != nil {
			return err
		}
	}
	return nil
}

// OpenFeed returns what the feed with a secret shows, and its maker, as whom it reads.
func (s *Service) OpenFeed(ctx context.Context, secret string) (FeedScope, auth.Actor, error) {
	now := s.Instant()
	read := s.store.Read(ctx)
	var maker auth.Actor
	row, err := read.FeedByHash(auth.Digest(secret))
	if err == nil {
		maker, err = makerOf(read, row)
	}
	expired := !maker.Expires.IsZero() && ledger.At(maker.Expires) <= now
	if expired || errors.Is(err, store.ErrNotFound) {
		return FeedScope{}, auth.Actor{}, refusal.New(refusal.ErrNotFound, "There is no feed at this address. It may have been revoked.")
	}
	if err != nil {
		return FeedScope{}, auth.Actor{}, err
	}
	if now.Sub(row.UsedAt) > tokenUseResolution {
		// The feed is served even if the disk is full.
		_ = s.store.Write(ctx, func(tx *store.Tx) error { return tx.MarkFeedUsed(row.ID, now) })
	}
	return feedOf(row, maker).FeedScope, maker, nil
}
