// Package values is the pages for variables and for a flow's state.
package values

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/refusal"
	"belfry/templates"
	"belfry/web/site"
)

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.variableRoutes()
	p.stateRoutes()
}

// postedForm reads the dialog that both pages use.
func postedForm(c echo.Context, action string) templates.ValueForm {
	form := templates.ValueForm{
		Action: action, Name: site.Field(c, "name"), Value: c.FormValue("value"), Existing: site.Field(c, "existing") != "", Revision: postedRevision(c),
	}
	if form.Existing {
		form.Name = c.FormValue("name")
	}
	return form
}

// postedRevision is 0, which nothing that exists has, if the page did not say.
func postedRevision(c echo.Context) int64 {
	revision, _ := strconv.ParseInt(site.Field(c, "revision"), 10, 64)
	return revision
}

// answerSaved shows the form again if it was refused. After someone else's change it asks, and current lets the next Save through.
func (s *pages) answerSaved(c echo.Context, form templates.ValueForm, err error, current func() int64) error {
	switch {
	case len(form.Problems) > 0:
	case errors.Is(err, refusal.ErrConflict):
		form.Overtaken = err.Error() + " Save again to use yours instead."
		form.Revision = current()
	case err != nil:
		return err
	default:
		site.Toast(c, "Saved %.64s", form.Name)
		return site.Redirect(c, form.Action)
	}
	return s.Render(c, http.StatusUnprocessableEntity, templates.ValueFields(form))
}
