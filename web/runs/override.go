package runs

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/templates"
	"belfry/web/site"
)

// overriding is the request's context, which lets a run through a freeze if the sender has said so.
func overriding(c echo.Context) context.Context {
	return control.WithOverride(c.Request().Context(), site.Field(c, "override") != "")
}

// toRunOrAsk is toRun for an action that a freeze may refuse. The page then asks whether to do it anyway.
func (s *pages) toRunOrAsk(c echo.Context, run history.Run, err error) error {
	frozen, is := errors.AsType[control.Frozen](err)
	if !is || !site.IsHTMX(c) {
		return toRun(c, run, err)
	}
	return s.Render(c, http.StatusConflict, templates.RepeatAnywayDialog(frozen.Freeze, c.Request().URL.Path, c.Request().PostForm))
}
