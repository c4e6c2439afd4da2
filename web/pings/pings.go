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
	"belfry/internal/flow"
	"belfry/internal/ping"
	"belfry/web/site"
)

// mostDiscarded is how much of a longer body is read past the limit. A client that is cut off while it sends reports an error.
const mostDiscarded = 64 << 20

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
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
	body, cut, err := readLog(c.Request().Body)
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, "The ping's body broke off.")
	}
	// A traced script prints the address, and viewers read the log.
	p.Body = strings.ReplaceAll(body, c.Param("secret"), "[address]")
	p.Cut = cut
	err = s.App.Control.Ping(ctx, target.FlowID, target.Trigger, p)
	if errors.Is(err, control.ErrTooManyJobs) {
		return echo.NewHTTPError(http.StatusTooManyRequests, fmt.Sprintf("This start is refused, because %v.", err))
	}
	if err != nil {
		return err
	}
	return c.String(http.StatusOK, "OK")
}

// readLog keeps the start of a body, and reports whether there was more.
func readLog(body io.Reader) (log string, cut bool, err error) {
	if body == http.NoBody {
		return "", false, nil
	}
	kept, err := io.ReadAll(io.LimitReader(body, ping.BodyLimit))
	if err != nil || len(kept) < ping.BodyLimit {
		return string(kept), false, err
	}
	// The outcome matters more than the rest of the log, so the ping counts even if that breaks off.
	discarded, _ := io.CopyN(io.Discard, body, mostDiscarded)
	return string(kept), discarded > 0, nil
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
