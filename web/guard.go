package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/auth"
)

const (
	// A document of 1 MiB triples, at worst, when a form encodes it.
	defaultBodyLimit  = 4 << 20
	strangerBodyLimit = 64 << 10
)

// A rule says who may use a route, and how much they may send to it.
type rule struct {
	role      auth.Role
	bodyLimit int64
}

// allow states the rule of a route, given by its Echo path. A route without one is refused to everyone.
func (s *Server) allow(method, path string, role auth.Role) *rule {
	r := &rule{role: role, bodyLimit: defaultBodyLimit}
	if role == auth.Anyone {
		r.bodyLimit = strangerBodyLimit
	}
	s.rules[method+" "+path] = r
	return r
}

func (s *Server) get(path string, role auth.Role, handler echo.HandlerFunc) {
	s.echo.GET(path, handler)
	s.allow(http.MethodGet, path, role)
}

func (s *Server) post(path string, role auth.Role, handler echo.HandlerFunc) *rule {
	s.echo.POST(path, handler)
	return s.allow(http.MethodPost, path, role)
}

// guard lets a request through to its handler only if the route's rule allows it and its input is readable.
func (s *Server) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r, stated := s.rules[c.Request().Method+" "+c.Path()]
		switch {
		case !stated:
			return errNoSuchAddress
		case r.role == auth.Anyone:
		case actor(c).Role == "":
			return errStranger
		case !actor(c).Role.Includes(r.role):
			return echo.NewHTTPError(http.StatusForbidden, fmt.Sprintf("This needs the %s role, and yours is %s.", r.role, actor(c).Role))
		}
		if err := readInput(c, r.bodyLimit); err != nil {
			return err
		}
		return next(c)
	}
}

func actor(c echo.Context) auth.Actor { return auth.ActorOf(c.Request().Context()) }

func isAPI(c echo.Context) bool { return strings.HasPrefix(c.Request().URL.Path, "/api/v1/") }
