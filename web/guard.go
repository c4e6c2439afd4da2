package web

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/auth"
)

const (
	// A document of 1 MiB triples, at worst, when a form encodes it.
	defaultBodyLimit  = 4 << 20
	strangerBodyLimit = 64 << 10
)

// A rule says which action a route is, and how much may be sent to it.
type rule struct {
	action    access.Action
	bodyLimit int64
}

// allow states the rule of a route, given by its Echo path. A route without one is refused to everyone.
func (s *Server) allow(method, path string, action access.Action) *rule {
	r := &rule{action: action, bodyLimit: defaultBodyLimit}
	if action == access.Enter {
		r.bodyLimit = strangerBodyLimit
	}
	s.rules[method+" "+path] = r
	return r
}

func (s *Server) get(path string, action access.Action, handler echo.HandlerFunc) {
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		s.echo.Add(method, path, handler)
		s.allow(method, path, action)
	}
}

func (s *Server) post(path string, action access.Action, handler echo.HandlerFunc) *rule {
	s.echo.POST(path, handler)
	return s.allow(http.MethodPost, path, action)
}

// A Route is something that the server answers. Role is empty if no rule was stated for it.
type Route struct {
	Method, Path string
	Role         auth.Role
}

// Routes lists what the router knows, however it was registered.
func (s *Server) Routes() []Route {
	var routes []Route
	for _, known := range s.echo.Routes() {
		route := Route{Method: known.Method, Path: known.Path}
		if r, stated := s.rules[known.Method+" "+known.Path]; stated {
			route.Role = r.action.Role()
		}
		routes = append(routes, route)
	}
	return routes
}

// guard lets a request through to its handler only if the route's rule allows it and its input is readable.
func (s *Server) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r, stated := s.rules[c.Request().Method+" "+c.Path()]
		methods, _ := c.Get(echo.ContextKeyHeaderAllow).(string)
		switch {
		case !stated && methods != "":
			c.Response().Header().Set(echo.HeaderAllow, methods)
			return echo.NewHTTPError(http.StatusMethodNotAllowed, "This address takes only "+methods+".")
		case !stated:
			// Someone signed in keeps the navigation on the page that says so.
			return cmp.Or(s.identify(c), error(errNoSuchAddress))
		case s.config.Worker && c.Path() != "/healthz" && c.Path() != "/metrics":
			return errWorker
		case s.origins.Check(c.Request()) != nil:
			return errCrossOrigin
		}
		if err := s.admit(c, r.action); err != nil {
			return err
		}
		if err := readInput(c, r.bodyLimit); err != nil {
			return err
		}
		return next(c)
	}
}

// admit asks the database nothing for an open route, so assets and /healthz work while it is down.
func (s *Server) admit(c echo.Context, action access.Action) error {
	if action == access.Enter {
		return nil
	}
	if err := s.identify(c); err != nil {
		return err
	}
	who := actor(c)
	if who.Role == "" {
		return errStranger
	}
	return access.Authorize(who, action, access.Any)
}

func actor(c echo.Context) auth.Actor { return auth.ActorOf(c.Request().Context()) }

func isAPI(c echo.Context) bool { return strings.HasPrefix(c.Request().URL.Path, "/api/v1/") }
