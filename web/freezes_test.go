package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"belfry/internal/app/account"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

const closingFlow = `
name: Closing
tags: [Finance]
triggers: [{id: t, timezone: Europe/Berlin, rules: [{kind: days, time: "09:00"}]}]
steps: [{id: note, set: {done: "yes"}}]
`

func sendJSON(client *webtest.Client, method, path, body string) *webtest.Response {
	return client.Do(method, "/api/v1"+path, "application/json", strings.NewReader(body))
}

// withFreeze serves, on 1 March, a daily flow that is frozen from the 2nd to the 4th.
func withFreeze(t *testing.T) (*webtest.Site, *webtest.Client, *apptest.Clock) {
	clock := apptest.NewClock(t, "2027-03-01T12:00:00Z")
	served := webtest.New(t, clock.Use)
	editor := served.As(auth.Editor)
	apptest.Publish(t, served.App, "f", closingFlow)
	const freeze = `{"from": "2027-03-02", "until": "2027-03-04", "timezone": "Europe/Berlin", "tags": [" finance", "fnance"], "note": "Audit"}`
	sendJSON(editor, http.MethodPut, "/freezes/Close", freeze).
		Want(200, `"name":"close"`, `"from":"2027-03-01T23:00:00Z"`, `"until":"2027-03-04T23:00:00Z"`, `"state":"planned"`, `"unused_tags":["fnance"]`)
	return served, editor, clock
}

func TestEveryViewShowsAFreezeBeforehand(t *testing.T) {
	served, editor, _ := withFreeze(t)
	const afterwards = `"2027-03-05T08:00:00Z"`
	editor.Get("/api/v1/flows/f").Want(200, `"next_at":`+afterwards)
	editor.Get("/api/v1/flows").Want(200, `"next_at":`+afterwards)
	const daily = `"trigger": {"timezone": "Europe/Berlin", "rules": [{"kind": "days", "time": "09:00"}]}`
	sendJSON(editor, http.MethodPost, "/preview", `{"flow": "f", `+daily+`}`).Want(200, `"next":[{"at":`+afterwards, "The freeze close (Audit) skips 3 runs", "0 9 * * *")
	sendJSON(editor, http.MethodPost, "/preview", `{`+daily+`}`).Want(200, `"next":[{"at":"2027-03-02T08:00:00Z"`)
	editor.Get("/flows/f").Want(200, "It is skipped for the freeze close (Audit)")
	editor.Get("/api/v1/flows/f/why?at=2027-03-03T09:00").Want(200, `"planned":true`, `"verdict":"frozen"`)
	marks := editor.Get("/api/v1/timeline?span=week&from=2027-03-02").Want(200).Body
	if frozen, planned := strings.Count(marks, `"frozen"`), strings.Count(marks, `"planned"`); frozen != 3 || planned != 4 {
		t.Errorf("the timeline has %d frozen times and %d planned ones", frozen, planned)
	}
	feed, err := served.App.Accounts.CreateFeed(t.Context(), apptest.Admin, account.FeedScope{Flow: "f"})
	if err != nil {
		t.Fatal(err)
	}
	served.Stranger().Get(feed.Path).Want(200, "SUMMARY:Freeze: close", "DTSTART:20270305T080000Z").Lacks("20270303T080000Z", "Audit")

	untagged := apptest.Save(t, served.App, "f", strings.Replace(closingFlow, "Finance", "shop", 1))
	review, err := served.App.Flows.Review(t.Context(), apptest.Editor, "f", untagged.Draft)
	if err != nil || review.Triggers[0].Added.Count != 3 {
		t.Errorf("the review of taking the tag off is %+v, %v", review.Triggers, err)
	}
	// The draft's tags change nothing that fires.
	editor.Get("/api/v1/flows").Want(200, `"next_at":`+afterwards)
}

func TestRunningByHandDuringAFreezeTakesAnOverride(t *testing.T) {
	served, editor, clock := withFreeze(t)
	earlier, err := served.App.Control.RunNow(t.Context(), apptest.Editor, "f", control.RunRequest{})
	if err != nil {
		t.Fatal(err)
	}
	apptest.Await(t, served.App, earlier.ID)
	clock.Advance(12 * time.Hour)
	rerun := fmt.Sprintf("/runs/%d/rerun", earlier.ID)
	for _, path := range []string{"/flows/f/run", rerun} {
		sendJSON(editor, http.MethodPost, path, "").Want(409, "close (Audit)", "override")
		sendJSON(editor, http.MethodPost, path, `{"override": true}`).Want(200)
	}
	sendJSON(editor, http.MethodPost, "/flows/f/run", `{"draft": true}`).Want(409)
	editor.HTMX().Post("/flows/f/edit", "op", "run").Want(409, "Run during the freeze?", "Frozen until")
	editor.HTMX().Post("/flows/f/edit", "op", "run", "op.override", "true").Want(200, "Open run")
	editor.HTMX().Post(rerun).Want(409, "Run during the freeze?")
	editor.HTMX().Post(rerun, "override", "true").Want(204)
	if audit := served.As(auth.Admin).Get("/api/v1/audit").Want(200, "saved freeze").Body; strings.Count(audit, "overrode freeze") != 4 {
		t.Errorf("the audit log is %s", audit)
	}
}

func TestFrozenTimesAreSkippedWithoutTroubleAndCanBeBackfilled(t *testing.T) {
	served, editor, clock := withFreeze(t)
	apptest.Publish(t, served.App, "f", closingFlow+"alerts: [{when: no_success, after: 30h}]")
	clock.Advance(72 * time.Hour)
	apptest.Eventually(t, "the times are recorded", func() bool {
		return strings.Contains(editor.Get("/api/v1/runs").Body, `"status":"skipped","reason":"Skipped for the freeze close (Audit)","count":3`)
	})
	editor.Get("/flows").Want(200, "Frozen")
	editor.Get("/api/v1/flows?state=trouble").Want(200, `"flows":[]`)
	editor.Get("/api/v1/flows/f/why?at=2027-03-03T09:00").Want(200, `"verdict":"not_run"`, "freeze")

	sendJSON(editor, http.MethodPost, "/flows/f/backfill", `{"from": "2027-03-02T00:00:00Z", "to": "2027-03-04T11:00:00Z"}`).Want(200)
	apptest.Eventually(t, "the backfill waits", func() bool {
		return strings.Contains(editor.Get("/api/v1/runs").Body, `"queued_for":"the end of a freeze"`)
	})
	sendJSON(editor, http.MethodDelete, "/freezes/close", "").Want(204)
	apptest.Eventually(t, "the times are made good", func() bool { return strings.Contains(editor.Get("/api/v1/runs").Body, `"made_good":3`) })
	editor.Get("/api/v1/freezes/close").Want(404)
}

func TestAFreezeThatIsWrongIsRefusedAtItsField(t *testing.T) {
	_, editor, _ := withFreeze(t)
	for body, want := range map[string]string{
		`{"until": ""}`:                                  "give the last day",
		`{"until": "03/04/2027"}`:                        "write the year first",
		`{"from": "2027-03-09", "until": "2027-03-08"}`:  "must come after",
		`{"from": "2027-01-01", "until": "2027-01-02"}`:  "has passed",
		`{"until": "2027-03-08", "timezone": "Mars/Io"}`: "timezone",
		`{"until": "2027-03-08", "tags": [" "]}`:         "a tag is empty",
	} {
		sendJSON(editor, http.MethodPut, "/freezes/other", body).Want(422, want)
	}
	editor.HTMX().Post("/settings/freezes", "name", "close", "until", "2027-03-08", "stops", "all").Want(422, "already")
	editor.HTMX().Post("/settings/freezes", "name", "other", "until", "2027-03-08", "stops", "tags", "tags", " , ").Want(422, "name a tag")
	editor.Get("/api/v1/freezes").Want(200).Lacks("other")
	editor.HTMX().Get("/settings/freezes/form?name=close").Want(200, `value="2027-03-02"`, `value="2027-03-04"`)
}
