package account

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/problem"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) auditRoutes() { s.Get("/settings/audit", access.ReadAuditLog, s.showAuditLog) }

func (s *pages) showAuditLog(c echo.Context) error {
	before, err := strconv.ParseInt(cmp.Or(site.Field(c, "before"), "0"), 10, 64)
	if err != nil {
		return problem.New("before", "must be the number of an entry")
	}
	view := templates.AuditView{Filter: account.AuditFilter{Actor: site.Field(c, "actor"), Subject: site.Field(c, "subject"), Before: before, Limit: 50}}
	if view.Entries, view.Older, err = s.App.Accounts.AuditLog(c.Request().Context(), site.Actor(c), view.Filter); err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.AuditPage(view))
}
