package web

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/templates"
)

func (s *Server) auditRoutes() { s.get("/settings/audit", access.ReadAuditLog, s.showAuditLog) }

func (s *Server) showAuditLog(c echo.Context) error {
	before, err := strconv.ParseInt(cmp.Or(field(c, "before"), "0"), 10, 64)
	if err != nil {
		return problem.New("before", "must be the number of an entry")
	}
	view := templates.AuditView{Filter: store.AuditFilter{Actor: field(c, "actor"), Subject: field(c, "subject"), Before: before, Limit: 50}}
	if view.Entries, view.Older, err = s.app.Accounts.AuditLog(c.Request().Context(), actor(c), view.Filter); err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.AuditPage(view))
}
