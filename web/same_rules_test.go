package web_test

import (
	"strings"
	"testing"
	"time"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

func callAPI(client *webtest.Client, route, body string) *webtest.Response {
	method, path, _ := strings.Cut(route, " ")
	return client.Do(method, "/api/v1"+path, "application/json", strings.NewReader(body))
}

func TestPagesAndTheAPITrimASecretAlike(t *testing.T) {
	served := webtest.New(t)
	admin := served.As(auth.Admin)
	admin.Post("/settings/secrets", "name", "PAGE", "value", " pasted-token\n").Want(303)
	callAPI(admin, "PUT /secrets/API", `{"value": " pasted-token\n"}`).Want(204)
	callAPI(admin, "PUT /secrets/KEY", `{"value": "first line\nsecond\n"}`).Want(204)
	apptest.Publish(t, served.App, "f", `name: F
steps: [{id: a, set: {lengths: "{{ [len($.secrets.PAGE), len($.secrets.API), len($.secrets.KEY)] }}"}}]`)
	callAPI(admin, "POST /flows/f/run", "").Want(200)
	if output := string(apptest.Await(t, served.App, 1).Records[0].Output); output != `{"lengths":[12,12,18]}` {
		t.Errorf("the secrets have %s", output)
	}
}

func TestPagesAndTheAPIRefuseATokenThatExpiresAtOnce(t *testing.T) {
	admin := webtest.New(t).As(auth.Admin)
	admin.HTMX().Post("/settings/tokens", "name", "a", "role", "viewer", "expires", "0d").Want(422, "more than zero")
	callAPI(admin, "POST /tokens", `{"name": "a", "expires_in": "0d"}`).Want(422, "expires_in", "more than zero")
}

func TestPagesAndTheAPIRefuseToRerunSeveralTimes(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	s.advance(3*time.Hour, 1)
	s.editor.HTMX().Post("/runs/1/rerun").Want(409, "Backfill")
	callAPI(s.editor, "POST /runs/1/rerun", "").Want(409, "Backfill")
}

func TestPagesAndTheAPIGiveAFlowOneState(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	expect := func(state, badge string) {
		t.Helper()
		callAPI(s.viewer, "GET /flows", "").Want(200, `"state":"`+state+`"`)
		callAPI(s.viewer, "GET /flows/sync", "").Want(200, `"state":"`+state+`"`)
		_, rows, _ := strings.Cut(s.viewer.Get("/flows").Want(200).Body, "<tbody")
		if !strings.Contains(rows, badge) {
			t.Errorf("the list does not say %s:\n%s", badge, rows)
		}
	}
	for pause, resume := range map[[2]string]string{
		{"POST /flows/sync/pause", "{}"}:               "POST /flows/sync/resume",
		{"POST /flows/sync/pause", `{"trigger": "t"}`}: "POST /flows/sync/resume",
		{"POST /pause", "{}"}:                          "POST /resume",
	} {
		expect("live", "Live")
		callAPI(s.editor, pause[0], pause[1]).Want(200)
		expect("paused", "Paused")
		s.clock.Advance(time.Second)
		callAPI(s.editor, resume, pause[1]).Want(200)
	}
}
