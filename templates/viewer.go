// Package templates holds the layout, components and pages, on typed view models.
package templates

import (
	"context"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/format"
)

// A Viewer is who a page is rendered for, and when.
type Viewer struct {
	auth.Actor
	// Rights is asked before a control is offered whose action depends on what is in a flow.
	Rights authoring.Rights
	Zone   *time.Location
	Now    time.Time
	// Path is the address being shown, which marks the current link.
	Path string
	// Banners is a function so that fragments which do not need it do not pay for it.
	Banners func() Banners
}

type viewerKey struct{}

// WithViewer returns a context in which components render for v.
func WithViewer(ctx context.Context, v Viewer) context.Context {
	return context.WithValue(ctx, viewerKey{}, v)
}

// ViewerOf returns the viewer in ctx, or a stranger in UTC.
func ViewerOf(ctx context.Context) Viewer {
	if v, ok := ctx.Value(viewerKey{}).(Viewer); ok {
		return v
	}
	return Viewer{Zone: time.UTC}
}

// Can reports whether the viewer may take an action. Pages use it to leave out controls that would be refused.
func Can(ctx context.Context, action access.Action) bool {
	return access.Allowed(ViewerOf(ctx).Actor, action)
}

// When reads as "Wed 10 Mar, 08:15" in the viewer's zone.
func When(ctx context.Context, t time.Time) string {
	v := ViewerOf(ctx)
	return format.DateTime(t.In(v.Zone), v.Now)
}
