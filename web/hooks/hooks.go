// Package hooks takes deliveries at the addresses of webhook triggers.
package hooks

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/trigger/webhook"
	"belfry/web/site"
)

// retryAfter is in seconds.
const retryAfter = "60"

// An answer is what the sender of an accepted delivery is told.
type answer struct {
	ID        int64  `json:"id,omitempty"`
	Duplicate bool   `json:"duplicate,omitempty"`
	Note      string `json:"note,omitempty"`
}

// Mount adds the package's route to a site.
func Mount(s *site.Site) {
	s.Receive(webhook.Root+":token", 0, func(c echo.Context) error { return receive(s, c) }, http.MethodPost)
}

func receive(s *site.Site, c echo.Context) error {
	receipt, err := s.App.Webhooks.Receive(c.Request().Context(), c.Param("token"), c.Request())
	if refused, is := errors.AsType[webhook.Refusal](err); is {
		if refused.Cause == webhook.QueueFull {
			c.Response().Header().Set("Retry-After", retryAfter)
		}
		return echo.NewHTTPError(refused.Status(), refused.Error())
	}
	if err != nil {
		return err
	}
	status := http.StatusAccepted
	if receipt.RunID == 0 {
		status = http.StatusOK
	}
	return c.JSON(status, answer{ID: receipt.RunID, Duplicate: receipt.Duplicate, Note: receipt.Note})
}
