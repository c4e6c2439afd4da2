package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/editor"
	"belfry/web/site"
	"belfry/web/webtest"
)

// The policy of docs/security.md, kept apart from the routes so that a slip in one of them shows.
var (
	openToStrangers = regexp.MustCompile(`^/($|healthz$|static/|sign-in|sign-out$|join/|feeds/|hooks/|ping/|api/v1/(openapi|flow\.schema)\.json$)`)
	adminsOnly      = regexp.MustCompile(`^(/settings|/api/v1)/(users|invitations|audit|secrets|connections|channels)`)
	// These go by the secret in their path, and never by a cookie.
	triggerAddresses = regexp.MustCompile(`^/(hooks|ping)/`)
	operatorsMayPost = regexp.MustCompile(`^(/api/v1)?/(flows/:slug/run|runs/:id/(cancel|rerun|resume))$`)
	// These change only what is the caller's own, or let a viewer look and leave refusing a change to app.
	viewersMayPost = regexp.MustCompile(`^(/zone|/settings/account/password|(/settings|/api/v1)/(tokens|feeds).*|/api/v1/preview|/flows/:slug/edit)$`)
)

func leastRole(route site.Route) auth.Role {
	switch {
	case openToStrangers.MatchString(route.Path):
		return auth.Anyone
	case adminsOnly.MatchString(route.Path):
		return auth.Admin
	case route.Method == http.MethodGet || route.Method == http.MethodHead || viewersMayPost.MatchString(route.Path):
		return auth.Viewer
	case operatorsMayPost.MatchString(route.Path):
		return auth.Operator
	}
	return auth.Editor
}

var pathParameter = regexp.MustCompile(`:\w+`)

func TestEveryRouteHasARuleAndKeepsToIt(t *testing.T) {
	served := webtest.New(t)
	routes := served.Server.Routes()
	if !slices.ContainsFunc(routes, func(r site.Route) bool { return r.Path == "/settings/users" }) {
		t.Fatalf("the list of routes is not whole: %v", routes)
	}
	for _, route := range routes {
		least := leastRole(route)
		if route.Role == "" || least != auth.Anyone && !route.Role.Includes(least) {
			t.Errorf("%s %s has the rule %q, and needs at least %s", route.Method, route.Path, route.Role, least)
		}
	}

	clients := map[auth.Role]*webtest.Client{"": served.Stranger()}
	for _, role := range auth.Roles {
		clients[role] = served.As(role)
	}
	// Parameters name a flow that exists, or nothing: the handler runs either way, and no token of the walk is revoked.
	const slug = "9999"
	for _, route := range routes {
		path := pathParameter.ReplaceAllString(route.Path, slug)
		for _, role := range append([]auth.Role{""}, auth.Roles...) {
			if _, err := served.App.Flows.Flow(t.Context(), apptest.Admin, slug); err != nil {
				apptest.Publish(t, served.App, slug, yearlyFlow+"operators: true")
			}
			got := clients[role].HTMX().Do(route.Method, path, "", nil)
			refusal := 0
			if route.Role != auth.Anyone && !role.Includes(route.Role) {
				refusal = http.StatusForbidden
				if role == "" {
					refusal = http.StatusUnauthorized
				}
			}
			refused := got.Status == http.StatusUnauthorized || got.Status == http.StatusForbidden
			if got.Status >= 500 || refusal != 0 && got.Status != refusal || refusal == 0 && refused {
				t.Errorf("%s %s as %q, with the rule %q: %d %.200s", route.Method, path, role, route.Role, got.Status, got.Body)
			}
		}
	}
}

// Like leastRole, this is the policy of docs/security.md: viewers may only look.
var viewersMayAsk = []string{"poll", "reload", "show", "unwatch", "problems"}

func TestEveryEditorOperationKeepsToItsRule(t *testing.T) {
	served := webtest.New(t)
	operations := editor.Operations()
	if _, listed := operations["publish"]; !listed {
		t.Fatalf("the list of operations is not whole: %v", operations)
	}
	// An editor may still run and pause a flow that only admins can change.
	const adminsFlow = "name: Guarded\nsteps: [{id: a, command: {run: 'true'}}]"
	editorsMayAsk := append([]string{"run", "ask-run", "run-as", "cancel", "ask-pause", "pause", "resume", "trial"}, viewersMayAsk...)
	const operatorsFlow = adminsFlow + "\noperators: true"
	for _, role := range auth.Roles {
		client := served.As(role).HTMX()
		for _, document := range []string{yearlyFlow, adminsFlow, operatorsFlow} {
			for name := range operations {
				apptest.Publish(t, served.App, "f", document)
				got := client.Post("/flows/f/edit", "op", name, "revision", fmt.Sprint(storedFlow(t, served).Revision))
				allowed := role == auth.Admin || slices.Contains(viewersMayAsk, name) ||
					role == auth.Operator && document == operatorsFlow && (name == "run" || name == "cancel") ||
					role == auth.Editor && (document == yearlyFlow || slices.Contains(editorsMayAsk, name))
				if got.Status >= 500 || allowed == (got.Status == http.StatusForbidden) {
					t.Errorf("%s as %s on %.20q: %d %.200s", name, role, document, got.Status, got.Body)
				}
			}
		}
	}
}

const yearlyFlow = `
name: Yearly
triggers: [{id: t, rules: [{kind: cron, expr: "@yearly"}]}]
steps: [{id: note, set: {done: "yes"}}]
`

func TestNoRouteTakesAChangeFromAnotherSite(t *testing.T) {
	site := webtest.New(t)
	admin := site.As(auth.Admin)
	for _, route := range site.Server.Routes() {
		if route.Method == http.MethodGet || route.Method == http.MethodHead || triggerAddresses.MatchString(route.Path) {
			continue
		}
		for _, client := range []*webtest.Client{admin.With("Sec-Fetch-Site", "same-site"), admin.With("Origin", "https://other.example")} {
			client.Do(route.Method, pathParameter.ReplaceAllString(route.Path, "1"), "", nil).Want(403, "another site")
		}
	}
}

func TestRefusalsComeInTheFormThatTheCallerReads(t *testing.T) {
	stranger := webtest.New(t).Stranger()
	if to := stranger.Get("/settings/audit?actor=a").Want(303).Location(); to != "/sign-in?next=%2Fsettings%2Faudit%3Factor%3Da" {
		t.Errorf("a browser is sent to %q", to)
	}
	if got := stranger.HTMX().Post("/pause").Want(401, "signed out"); got.Location() != "" {
		t.Error("htmx is sent away from what was typed")
	}
	stranger.With("Authorization", "Bearer belfry_wrong").Get("/settings").Want(401, "API token")
	stranger.Get("/api/v1/resume/").Want(405, "POST")
	got := stranger.Get("/api/v1/nothing").Want(404, `"status":404`)
	if kind := got.Header.Get("Content-Type"); !strings.HasPrefix(kind, "application/problem+json") {
		t.Errorf("the API answers in %s", kind)
	}
}

func TestAWorkerServesOnlyMonitors(t *testing.T) {
	admin := webtest.Serve(t, apptest.New(t), site.Config{Worker: true}).As(auth.Admin)
	admin.Get("/healthz").Want(200)
	admin.Get("/settings").Want(404, "worker")
}
