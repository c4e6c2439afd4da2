// Package pings takes the reports of jobs that run elsewhere, at addresses that behave like those of Healthchecks.
package pings

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/addresses"
	"belfry/internal/app/control"
	"belfry/internal/capacity"
	"belfry/internal/flow"
	"belfry/internal/ping"
	"belfry/web/site"
)

// mostDiscarded is how much of a longer body is read past the limit. A client that is cut off while it sends reports an error.
const mostDiscarded = 64 << 20

type pages struct {
	*site.Site
	uploads capacity.Uploads
}

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{Site: s, uploads: capacity.NewUploads()}
	for _, route := range []string{":secret", ":secret/:first", ":secret/:first/:second"} {
		s.Receive(flow.PingRoot+route, 0, p.takePing, http.MethodHead, http.MethodGet, http.MethodPost, http.MethodPut)
	}
}

func (s *pages) takePing(c echo.Context) error {
	header := c.Response().Header()
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Ping-Body-Limit", strconv.Itoa(ping.BodyLimit))
	ctx := c.Request().Context()
	target, err := s.App.Addresses.Find(ctx, flow.PingRoot, c.Param("secret"))
	if err != nil {
		return err
	}
	ending, err := s.endingOf(c, target)
	if err != nil {
		return err
	}
	p, err := ping.Parse(ending, c.QueryParam("rid"))
	if errors.Is(err, ping.ErrUnknownSignal) {
		return echo.NewHTTPError(http.StatusNotFound, err.Error())
	}
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, err.Error())
	}
	body, done, err := s.uploads.Read(ctx, target.FlowID, c.Request().Body, ping.BodyLimit)
	defer done()
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, "The ping's body broke off.")
	}
	// A traced script prints the address, and viewers read the log.
	p.Body = strings.ReplaceAll(string(body), c.Param("secret"), "[address]")
	p.Cut = len(body) == ping.BodyLimit && discardRest(c.Request().Body)
	p.Took = ping.ParseRan(c.QueryParam("ran"))
	err = s.App.Control.Ping(ctx, target.FlowID, target.Trigger, p)
	if errors.Is(err, control.ErrTooManyJobs) {
		return echo.NewHTTPError(http.StatusTooManyRequests, fmt.Sprintf("This start is refused, because %v.", err))
	}
	if err != nil {
		return err
	}
	return c.String(http.StatusOK, "OK")
}

// discardRest reports whether a body had more.
func discardRest(body io.Reader) bool {
	// The outcome matters more than the rest of the log, so the ping counts even if that breaks off.
	discarded, _ := io.CopyN(io.Discard, body, mostDiscarded)
	return discarded > 0
}

// endingOf returns what follows the secret. A client that asks for a ping key and a slug puts the flow's slug first.
func (s *pages) endingOf(c echo.Context, target addresses.Target) (string, error) {
	first := c.Param("first")
	second := c.Param("second")
	if _, err := ping.Parse(first, ""); err == nil && second == "" {
		return first, nil
	}
	slug, err := s.App.Addresses.SlugOf(c.Request().Context(), target)
	if err != nil || strings.EqualFold(first, slug) {
		return second, err
	}
	return path.Join(first, second), nil
}
