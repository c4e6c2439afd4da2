package api

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/auth"
)

// A FeedRequest names a flow or a tag. With neither, the feed has every flow.
type FeedRequest struct {
	Flow string `json:"flow,omitempty" minLength:"1" doc:"A flow's slug."`
	Tag  string `json:"tag,omitempty" minLength:"1"`
}

// A Feed is an iCalendar address for planned runs.
type Feed struct {
	ID int64 `json:"id"`
	FeedRequest
	Owner     string `json:"owner"`
	AddedAt   Time   `json:"added_at"`
	UsedAt    Time   `json:"used_at" doc:"When it was last read, to within ten minutes."`
	ExpiresAt Time   `json:"expires_at" doc:"When the token that made it expires."`
	MadeBy    int64  `json:"made_by,omitempty" doc:"The token that made it, and with which it ends."`
	URL       string `json:"url,omitempty" doc:"The address, which needs no other sign-in. It is given only once."`
}

// A FeedList is the caller's own feeds or, for an admin, everyone's.
type FeedList struct {
	Feeds []Feed `json:"feeds"`
}

func feedOf(f account.Feed) Feed {
	return Feed{
		ID: f.ID, FeedRequest: FeedRequest(f.FeedScope), Owner: f.Owner, MadeBy: f.TokenID,
		AddedAt: at(f.AddedAt), UsedAt: at(f.UsedAt), ExpiresAt: at(f.ExpiresAt),
	}
}

func (s *server) feedRoutes() {
	handle(s, op{id: "listFeeds", route: "GET /feeds", action: access.ManageOwnAccount, narrow: access.ByUseCase, summary: "List calendar feeds", about: "Your own or, for an admin, everyone's."},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[FeedList], error) {
			feeds, err := s.App.Accounts.Feeds(ctx, who)
			return ok(FeedList{each(feeds, feedOf)}, err)
		})
	handle(s, op{
		id: "createFeed", route: "POST /feeds", action: access.ManageOwnAccount, narrow: access.ByUseCase, summary: "Make a calendar feed",
		about: "An iCalendar address with the planned runs of a flow, of those with a tag, or of all. It ends with the token that makes it.",
	}, s.createFeed)
	handle(s, op{id: "revokeFeed", route: "DELETE /feeds/{id}", action: access.ManageOwnAccount, narrow: access.ByUseCase, summary: "Revoke a calendar feed"}, byID(s.App.Accounts.RevokeFeed))
}

type newFeedInput struct {
	Reached
	Body *FeedRequest
}

func (s *server) createFeed(ctx context.Context, who auth.Actor, in *newFeedInput) (*reply[Feed], error) {
	made, err := s.App.Accounts.CreateFeed(ctx, who, account.FeedScope(orZero(in.Body)))
	if err != nil {
		return nil, err
	}
	feed := feedOf(made.Feed)
	feed.URL = s.Origin(in.request) + made.Path
	return ok(feed, nil)
}
