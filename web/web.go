// Package web serves Belfry's pages and its JSON API. Each subject is a package below it.
package web

import (
	"github.com/labstack/echo/v4"

	"belfry/internal/app"
	"belfry/internal/app/access"
	"belfry/web/account"
	"belfry/web/calendars"
	"belfry/web/editor"
	"belfry/web/feeds"
	"belfry/web/flows"
	"belfry/web/health"
	"belfry/web/hooks"
	"belfry/web/pings"
	"belfry/web/reference"
	"belfry/web/runs"
	"belfry/web/settings"
	"belfry/web/site"
	"belfry/web/values"
)

var subjects = []func(*site.Site){
	mountAssets, editor.Mount, runs.Mount, flows.Mount, calendars.Mount, settings.Mount, values.Mount, account.Mount,
	feeds.Mount, hooks.Mount, health.Mount, pings.Mount, reference.Mount,
}

// New returns the HTTP handler for pages, assets and the API.
func New(a *app.App, config site.Config) (*site.Site, error) {
	s, err := site.New(a, config)
	if err != nil {
		return nil, err
	}
	s.Get("/", access.Enter, func(c echo.Context) error { return site.Redirect(c, site.HomePath) })
	for _, mount := range subjects {
		mount(s)
	}
	return s, nil
}
