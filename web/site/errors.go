package site

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/refusal"
	"belfry/internal/problem"
	"belfry/templates"
)

var (
	errStranger      = echo.NewHTTPError(http.StatusUnauthorized, "Sign in, or send an API token that is still valid as \"Authorization: Bearer TOKEN\".")
	ErrNoSuchAddress = echo.NewHTTPError(http.StatusNotFound, "There is nothing at this address.")
	errWorker        = echo.NewHTTPError(http.StatusNotFound, "This replica is a worker, which serves only /healthz and /metrics.")
	errCrossOrigin   = echo.NewHTTPError(http.StatusForbidden, "This request came from another site. If Belfry is behind a proxy, set --base-url.")
)

// errorHeadings say in everyday words what HTTP's names for the statuses do not.
var errorHeadings = map[int]string{
	http.StatusBadRequest:            "That request could not be read",
	http.StatusUnauthorized:          "You are signed out",
	http.StatusForbidden:             "That is not allowed",
	http.StatusNotFound:              "Not found",
	http.StatusMethodNotAllowed:      "This address cannot be used that way",
	http.StatusConflict:              "That cannot be done now",
	http.StatusGone:                  "This link no longer works",
	http.StatusRequestEntityTooLarge: "That is too large",
	http.StatusUnprocessableEntity:   "Something needs correcting",
	http.StatusServiceUnavailable:    "Belfry is not available",
	http.StatusInsufficientStorage:   "The disk is full",
}

// ProblemsIn returns the problems with someone's input that err holds, if that is what it is about.
func ProblemsIn(err error) (problem.List, bool) { return errors.AsType[problem.List](err) }

// Explain gives the status for err and a message that is safe to show.
func Explain(err error) (int, string) {
	if problems, ok := ProblemsIn(err); ok {
		return http.StatusUnprocessableEntity, problems.Error()
	}
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		return refusal.Code, fmt.Sprint(refusal.Message)
	}
	switch {
	case errors.Is(err, refusal.ErrNotFound):
		return http.StatusNotFound, err.Error()
	case errors.Is(err, refusal.ErrForbidden):
		return http.StatusForbidden, err.Error()
	case errors.Is(err, refusal.ErrConflict):
		return http.StatusConflict, err.Error()
	case errors.Is(err, refusal.ErrFull):
		return http.StatusInsufficientStorage, "The database's disk is full, so this was not stored. " +
			"Free some space there, or pause or delete the flow that fills it: Settings, under Storage, shows which."
	}
	return http.StatusInternalServerError, "Belfry could not finish this request. Its log has the cause."
}

// showError answers in the form that the caller reads: JSON for the API, text for a toast, or a page.
func (s *Site) showError(err error, c echo.Context) {
	r := c.Request()
	status, message := Explain(err)
	if status == http.StatusInternalServerError && r.Context().Err() == nil {
		// The route stands in for the path, which may hold a one-time link.
		s.Config.Log.Error("request failed", "method", r.Method, "route", c.Path(), "error", err)
		// Without its database Belfry cannot tell who is asking, so no banner can explain.
		if health := s.App.Health(); health.Trouble != "" {
			status = http.StatusServiceUnavailable
			message = "Belfry " + Inability(health.Trouble) + ". It keeps trying its database, and its log has the cause."
		}
	}
	if c.Response().Committed {
		return
	}
	stranger := errors.Is(err, errStranger)
	if stranger {
		c.Response().Header().Set("WWW-Authenticate", "Bearer")
	}
	switch {
	case isAPI(c) || s.receivers[c.Path()]:
		c.Response().Header().Set(echo.HeaderContentType, "application/problem+json")
		err = c.JSON(status, apiError{Title: http.StatusText(status), Status: status, Detail: message})
	case IsHTMX(c) && stranger:
		err = c.String(status, "You are signed out. Sign in again in another tab, and what you typed here is kept.")
	case IsHTMX(c) || bearerToken(c) != "":
		err = c.String(status, message)
	case stranger && r.Method == http.MethodGet:
		err = Redirect(c, "/sign-in?next="+url.QueryEscape(r.URL.RequestURI()))
	default:
		err = s.Render(c, status, templates.ErrorPage(cmp.Or(errorHeadings[status], "Something went wrong"), message))
	}
	if err != nil {
		s.Config.Log.Debug("could not send an error", "error", err)
	}
}

// An apiError is an RFC 9457 problem.
type apiError struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func withStack(_ echo.Context, err error, stack []byte) error {
	return fmt.Errorf("panic: %w\n%s", err, stack)
}
