package api

import (
	"context"
	"strconv"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/flow"
)

// A Version is a published document.
type Version struct {
	Number      int64          `json:"version"`
	Note        string         `json:"note"`
	Author      string         `json:"author"`
	PublishedAt Time           `json:"published_at"`
	Document    *flow.Document `json:"document,omitempty" doc:"Left out of lists."`
	Warnings    []string       `json:"warnings,omitempty" doc:"On going live: what became of each once rule whose time had passed."`
}

// A VersionPage is some versions, newest first.
type VersionPage struct {
	Versions   []Version `json:"versions"`
	NextCursor Cursor    `json:"next_cursor"`
}

func versionOf(v authoring.Version) Version {
	return Version{Number: v.Number, Note: v.Note, Author: v.Author, PublishedAt: at(v.PublishedAt)}
}

func versionAnswer(v authoring.Version, err error) (*reply[Version], error) {
	version := versionOf(v)
	version.Document = &v.Flow
	return ok(version, err)
}

func publicationAnswer(live authoring.Publication, err error) (*reply[Version], error) {
	version := versionOf(live.Version)
	version.Document = &live.Flow
	version.Warnings = live.Warnings
	return ok(version, err)
}

// A PublishRequest may say why.
type PublishRequest struct {
	Note string `json:"note,omitempty"`
}

// OneVersion is the path of an operation on a version.
type OneVersion struct {
	OneFlow
	Number int64 `path:"n"`
}

func (s *server) versionRoutes() {
	handle(s, op{
		id: "publishFlow", route: "POST /flows/{slug}/publish", action: access.EditFlow, narrow: access.BySlug, summary: "Publish the draft",
		about: "A draft with errors is a 422 that names each. Publishing what is live already makes no new version.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneFlow
		IfMatch
		Body *PublishRequest
	},
	) (*reply[Version], error) {
		live, err := s.App.Flows.Publish(ctx, who, in.Slug, orZero(in.Body).Note, in.revision())
		return publicationAnswer(live, preconditionFailed(err))
	})
	handle(s, op{id: "listVersions", route: "GET /flows/{slug}/versions", action: access.Read, narrow: access.BySlug, summary: "List a flow's versions"}, s.listVersions)
	handle(s, op{id: "getVersion", route: "GET /flows/{slug}/versions/{n}", action: access.Read, narrow: access.BySlug, summary: "Get a version"},
		func(ctx context.Context, who auth.Actor, in *OneVersion) (*reply[Version], error) {
			return versionAnswer(s.App.Flows.Version(ctx, who, in.Slug, in.Number))
		})
	handle(s, op{
		id: "activateVersion", route: "POST /flows/{slug}/versions/{n}/activate", action: access.EditFlow, narrow: access.BySlug,
		summary: "Make an older version live", about: "The draft stays as it is.",
	}, func(ctx context.Context, who auth.Actor, in *OneVersion) (*reply[Version], error) {
		return publicationAnswer(s.App.Flows.Activate(ctx, who, in.Slug, in.Number))
	})
}

func (s *server) listVersions(ctx context.Context, who auth.Actor, in *struct {
	OneFlow
	NumberedPage
},
) (*reply[VersionPage], error) {
	versions, err := s.App.Flows.Versions(ctx, who, in.Slug, in.Cursor, in.Limit+1)
	var page VersionPage
	if len(versions) > in.Limit {
		versions = versions[:in.Limit]
		page.NextCursor = Cursor(strconv.FormatInt(versions[in.Limit-1].Number, 10))
	}
	page.Versions = each(versions, versionOf)
	return ok(page, err)
}
