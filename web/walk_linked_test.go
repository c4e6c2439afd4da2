package web_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/web/webtest"
)

// linkedSite has flows with inputs, state, variables, connections, addresses, a chain, a lock and a freeze.
func linkedSite(t *testing.T, role auth.Role) (*webtest.Site, *webtest.Client) {
	clock := apptest.NewClock(t, "2027-03-01T08:30:00Z")
	site := webtest.New(t, clock.Use)
	admin := site.As(auth.Admin)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	t.Cleanup(receiver.Close)
	sendJSON(admin, http.MethodPut, "/connections/bank", `{"kind": "http", "base_url": "`+receiver.URL+`"}`).Want(http.StatusOK)
	for _, name := range []string{"ACCOUNT", "SHOP"} {
		sendJSON(admin, http.MethodPut, "/vars/"+name, `{"value": "a"}`).Want(http.StatusNoContent)
	}
	const open = "name: Job\noperators: true\n"
	apptest.Publish(t, site.App, "frozen", open+`
tags: [finance]
inputs: [{name: why, default: rent}]
triggers: [{id: t, rules: [{kind: days, time: "09:00"}]}, {id: hook, webhook: {}}]
steps: [{id: s, http: {connection: bank, url: "/{{ $.vars.ACCOUNT }}"}}, {id: keep, remember: {n: 1}}]`)
	apptest.Publish(t, site.App, "chained", open+`
lock: money
triggers: [{id: t, after: {flows: [frozen]}}, {id: hook, webhook: {}}]
steps: [{id: s, remember: {shop: "{{ $.vars.SHOP }}"}}]`)
	apptest.Publish(t, site.App, "monitor", open+`triggers: [{id: t, monitor: true, rules: [{kind: days, time: "23:00"}]}]`)
	for _, slug := range []string{"frozen", "chained"} {
		apptest.Await(t, site.App, must(site.App.Control.RunNow(t.Context(), apptest.Admin, slug, control.RunRequest{}))(t).ID)
	}
	sendJSON(admin, http.MethodPut, "/flows/frozen/state", `{"n": 1}`).Want(http.StatusOK)
	sendJSON(admin, http.MethodPut, "/freezes/close", `{"until": "2027-03-04", "tags": ["finance"]}`).Want(http.StatusOK)
	clock.Advance(time.Hour)
	apptest.Eventually(t, "the frozen time is skipped", func() bool {
		return must(site.App.History.ListRuns(t.Context(), apptest.Admin, history.RunQuery{}))(t).Runs[0].Status == ledger.Skipped
	})
	return site, signedIn(t, site, role)
}

func TestNoPageOfALinkedFlowOffersARoleWhatItIsThenRefused(t *testing.T) {
	for role, reached := range map[auth.Role][]string{
		auth.Viewer:   {"GET /flows/frozen/state", "GET /runs/3"},
		auth.Operator: {"GET /flows/frozen/run", "POST /flows/chained/run", "POST /runs/2/rerun"},
		auth.Editor:   {"POST /runs/1/resume", "POST /runs/3/rerun", "POST /flows/chained/edit catch-sample hook"},
	} {
		t.Run(string(role), func(t *testing.T) {
			t.Parallel()
			w := walk{t: t, role: role, furnish: linkedSite}
			w.takeAll([]string{"/flows", "/flows/frozen?node=trigger:hook", "/flows/chained?node=trigger:hook"}, reached)
		})
	}
}

func TestPagesTellAnOperatorWhyAFlowCannotBeRun(t *testing.T) {
	_, operator := linkedSite(t, auth.Operator)
	for _, path := range []string{"/flows/frozen", "/flows/frozen/run", "/runs/1", "/runs/3"} {
		operator.Get(path).Want(http.StatusOK, "Until then, only an editor can run it.")
	}
	operator.Get("/flows/monitor/run").Want(http.StatusOK, "only monitors a job").Lacks("Run now")
}

func TestAFlowsPageSaysWhatItsRunIsQueuedFor(t *testing.T) {
	site := webtest.New(t)
	apptest.Publish(t, site.App, "f", "name: F\noperators: true\nlock: money\nsteps: [{id: s, wait: {for: 1h}}]")
	holder := must(site.App.Control.RunNow(t.Context(), apptest.Admin, "f", control.RunRequest{}))(t)
	apptest.Await(t, site.App, holder.ID, ledger.Waiting)
	site.As(auth.Operator).HTMX().Post("/flows/f/edit", "op", "run").Want(http.StatusOK, "Queued behind run 1 for the lock money")
}
