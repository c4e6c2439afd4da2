package site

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

// A Rule says which action a route is, and how much may be sent to it.
type Rule struct {
	action    access.Action
	BodyLimit int64
	// OnlyReads, if set, tells the POSTs that change nothing, such as previews. They get no receipt, so they never need the writer.
	OnlyReads func(echo.Context) bool
	// OwnKeys says that the handler heeds Idempotency-Key itself, so it needs no receipt either.
	OwnKeys bool
	// Narrowing says how the route keeps a narrow token to its flows. Without one, such a token is refused.
	Narrowing access.Narrowing
}

// Always is the OnlyReads of a route that never changes anything.
func Always(echo.Context) bool { return true }

// Allow states the rule of a route, given by its Echo path. A route without one is refused to everyone.
func (s *Site) Allow(method, path string, action access.Action) *Rule {
	r := &Rule{action: action, BodyLimit: defaultBodyLimit}
	if action == access.Enter {
		r.BodyLimit = strangerBodyLimit
	}
	s.rules[method+" "+path] = r
	return r
}

// Get adds a route that only reads.
func (s *Site) Get(path string, action access.Action, handler echo.HandlerFunc) {
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		s.Echo.Add(method, path, handler)
		s.Allow(method, path, action)
	}
}

// Post adds a route that may change something.
func (s *Site) Post(path string, action access.Action, handler echo.HandlerFunc) *Rule {
	s.Echo.POST(path, handler)
	return s.Allow(http.MethodPost, path, action)
}

// A Route is something that the server answers. Role is empty if no rule was stated for it.
type Route struct {
	Method, Path string
	Role         auth.Role
	Narrowing    access.Narrowing
}

// Routes lists what the router knows, however it was registered.
func (s *Site) Routes() []Route {
	var routes []Route
	for _, known := range s.Echo.Routes() {
		route := Route{Method: known.Method, Path: known.Path}
		if r, stated := s.rules[known.Method+" "+known.Path]; stated {
			route.Role = r.action.Role()
			route.Narrowing = r.Narrowing
		}
		routes = append(routes, route)
	}
	return routes
}

// guard lets a request through to its handler only if the route's rule allows it and its input is readable.
func (s *Site) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r, stated := s.rules[c.Request().Method+" "+c.Path()]
		methods, _ := c.Get(echo.ContextKeyHeaderAllow).(string)
		switch {
		case !stated && methods != "":
			c.Response().Header().Set(echo.HeaderAllow, methods)
			return echo.NewHTTPError(http.StatusMethodNotAllowed, "This address takes only "+methods+".")
		case !stated:
			// Someone signed in keeps the navigation on the page that says so.
			return cmp.Or(s.Identify(c), error(ErrNoSuchAddress))
		case s.Config.Worker && c.Path() != "/healthz" && c.Path() != "/metrics":
			return errWorker
		case s.receivers[c.Path()]:
			limitBody(c, r.BodyLimit)
			return next(c)
		case s.origins.Check(c.Request()) != nil:
			return errCrossOrigin
		}
		if err := s.admit(c, r); err != nil {
			return err
		}
		if err := readInput(c, r.BodyLimit); err != nil {
			return err
		}
		return next(c)
	}
}

// admit asks the database nothing for an open route, so assets and /healthz work while it is down.
func (s *Site) admit(c echo.Context, r *Rule) error {
	if r.action == access.Enter {
		return nil
	}
	if err := s.Identify(c); err != nil {
		return err
	}
	who := Actor(c)
	if who.Role == "" {
		return errStranger
	}
	return cmp.Or(access.Authorize(who, r.action, access.Any), r.Narrowing.Admit(who, c.Param("slug")))
}

// Actor is who is asking.
func Actor(c echo.Context) auth.Actor { return auth.ActorOf(c.Request().Context()) }

func isAPI(c echo.Context) bool { return strings.HasPrefix(c.Request().URL.Path, "/api/v1/") }
