package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/api"
)

func TestSavingChangesNothingLiveUntilPublished(t *testing.T) {
	c := newCaller(t)
	c.call("PUT /flows/hourly", hourly).Want(http.StatusOK, `"state":"draft"`, `"triggers":[]`)
	c.call("POST /flows/hourly/publish", `{"note": "First"}`).Want(http.StatusOK, `"version":1`)
	c.call("PUT /flows/hourly", strings.Replace(hourly, "hours", "minutes", 1)).
		Want(http.StatusOK, `"unpublished":true`, `"next_at":"2027-03-10T13:00:00Z"`)
	c.call("POST /flows/hourly/publish", "").Want(http.StatusOK, `"version":2`)
	c.call("GET /flows/hourly", "").Want(http.StatusOK, `"next_at":"2027-03-10T12:31:00Z"`)
	c.call("GET /flows/hourly/versions?limit=1", "").Want(http.StatusOK, `"version":2`, `"next_cursor":"2"`)
	c.call("GET /flows/hourly/versions?limit=1&cursor=2", "").Want(http.StatusOK, `"note":"First"`, `"next_cursor":null`)
	c.call("POST /flows/hourly/versions/1/activate", "").Want(http.StatusOK, `"kind":"hours"`)
	c.call("GET /flows/hourly", "").Want(http.StatusOK, `"version":1`, `"next_at":"2027-03-10T13:00:00Z"`)
	c.call("DELETE /flows/hourly", "").Want(http.StatusNoContent)
	c.call("GET /flows/hourly", "").Want(http.StatusNotFound)
}

func TestPreconditionsKeepOthersChanges(t *testing.T) {
	c := newCaller(t)
	c.with("If-Match", "*").call("PUT /flows/a", hourly).Want(http.StatusNotFound)
	seen := c.with("If-None-Match", "*").call("PUT /flows/a", hourly).Want(http.StatusOK).Header.Get("ETag")
	c.with("If-None-Match", "*").call("PUT /flows/a", hourly).Want(http.StatusPreconditionFailed)
	c.with("If-Match", seen).call("PUT /flows/a", hourly+"description: Theirs").Want(http.StatusOK)
	for _, stale := range []string{seen, `"0"`, `"-1"`, "nonsense"} {
		c.with("If-Match", stale).call("PUT /flows/a", hourly+"description: Mine").Want(http.StatusPreconditionFailed)
		c.with("If-Match", stale).call("POST /flows/a/publish", "").Want(http.StatusPreconditionFailed)
	}
	c.call("GET /flows/a", "").Want(http.StatusOK, "Theirs", `"version":0`)
}

func TestOnlyAdminsChangeCommands(t *testing.T) {
	newCaller(t).as(auth.Editor).call("PUT /flows/a", "name: A\nsteps: [{id: x, command: {run: 'true'}}]").Want(http.StatusForbidden, "admin")
}

func TestPausing(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	c.call("POST /flows/hourly/pause", "").Want(http.StatusOK, `"state":"paused"`, `"until":null`)
	c.call("POST /flows/hourly/resume", "").Want(http.StatusOK, `"state":"live"`)
	c.call("POST /flows/hourly/pause", `{"trigger": "clock", "note": "Upgrade", "until": "2027-03-11T09:00:00.25+01:00"}`).
		Want(http.StatusOK, `"state":"paused"`, `"until":"2027-03-11T08:00:00.250Z","note":"Upgrade"`)
	c.call("POST /flows/hourly/resume", `{"trigger": "clock"}`).Want(http.StatusOK).Lacks("Upgrade")
	c.call("POST /pause", `{"note": "Moving", "until": null}`).Want(http.StatusOK, `"paused":true`)
	c.call("GET /pause", "").Want(http.StatusOK, "Moving")
	c.call("POST /resume", "").Want(http.StatusOK, `"paused":false`)
	c.call("PUT /flows/hourly/trial", `{"on": true}`).Want(http.StatusOK, `"trial_until":"2027-03-10T12:45:00Z"`)
}

func TestRunningByHand(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	first := decode[api.Run](t, c.call("POST /flows/hourly/run", `{"at": "2027-01-01T06:00:00Z"}`))
	apptest.Await(t, c.site.App, first.ID)
	again := decode[api.Run](t, c.call(fmt.Sprintf("POST /runs/%d/rerun", first.ID), ""))
	apptest.Await(t, c.site.App, again.ID)
	c.call(fmt.Sprint("GET /runs/", again.ID), "").Want(http.StatusOK,
		`"flow":"hourly"`, `"source":"manual"`, `"status":"succeeded"`, `"step":"note"`, `"output":{"at":"2027-01-01T06:00:00`)
	c.call(fmt.Sprintf("POST /runs/%d/cancel", first.ID), "").Want(http.StatusConflict, "already ended")

	c.call("PUT /flows/slow", "name: Slow\nsteps: [{id: nap, wait: {for: 1h}}]").Want(http.StatusOK)
	slow := decode[api.Run](t, c.call("POST /flows/slow/run", `{"draft": true}`))
	apptest.Await(t, c.site.App, slow.ID, "waiting")
	c.call(fmt.Sprintf("POST /runs/%d/cancel", slow.ID), "").Want(http.StatusOK)
	apptest.Await(t, c.site.App, slow.ID, "canceled")
	c.call(fmt.Sprintf("POST /runs/%d/resume", slow.ID), "").Want(http.StatusOK).Lacks(`"status":"canceled","reason"`)
}

func TestBackfill(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	const span = `"from": "2027-03-10T09:00:00Z", "to": "2027-03-10T11:00:00Z", "include": ["before_first_publish"]`
	c.call("POST /flows/hourly/backfill", `{"dry_run": true, `+span+`}`).Want(http.StatusOK, `"count":3`).Lacks(`"id"`)
	queued := decode[api.Backfill](t, c.call("POST /flows/hourly/backfill", "{"+span+"}"))
	if run := apptest.Await(t, c.site.App, queued.ID); run.Source != "backfill" || !run.ScheduledAt.Time().Equal(time.Date(2027, 3, 10, 9, 0, 0, 0, time.UTC)) {
		t.Errorf("the first run is %+v", run.Row)
	}
}

func TestListsAccountForEveryPlannedTime(t *testing.T) {
	c := newCaller(t)
	c.call("GET /runs", "").Want(http.StatusOK, `"runs":[],"next_cursor":null`)
	c.publish("hourly", hourly+"tags: [shop]")
	c.call("PUT /flows/other", "name: Other").Want(http.StatusOK)
	c.clock.Advance(3*time.Hour + 30*time.Minute)
	apptest.Eventually(t, "the 16:00 run succeeds", func() bool {
		return len(decode[api.RunPage](t, c.call("GET /runs?flow=hourly&status=succeeded&source=schedule", "")).Runs) == 1
	})
	page := decode[api.RunPage](t, c.call("GET /runs?limit=1", "").Want(http.StatusOK, `"planned_at":"2027-03-10T16:00:00Z"`))
	c.call("GET /runs?limit=1&cursor="+string(page.NextCursor), "").Want(http.StatusOK, `"status":"missed"`, `"count":3`,
		`"planned_at":"2027-03-10T13:00:00Z"`, `"started_at":null`, `"next_cursor":null`)
	c.call("GET /runs?limit=1001", "").Want(http.StatusUnprocessableEntity, `"path":"limit"`)
	c.call("GET /runs?status=fine", "").Want(http.StatusUnprocessableEntity, `"path":"status"`)
	c.call("GET /stats?flow=hourly", "").Want(http.StatusOK, `"total":{"counts":{"missed":3,"succeeded":1}`)
	c.call("GET /flows?tag=shop", "").Want(http.StatusOK, `"last_status":"succeeded"`, `"next_at":"2027-03-10T17:00:00Z"`).Lacks("Other")
	c.call("GET /flows?state=draft", "").Want(http.StatusOK, "Other").Lacks("Hourly")
}

func TestRunsAsCSVHaveTheTimesOfTheList(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	apptest.Await(t, c.site.App, decode[api.Run](t, c.call("POST /flows/hourly/run", `{"at": "2027-01-01T06:00:00Z"}`)).ID)
	viewer := c.as(auth.Viewer)
	viewer.call("GET /runs.csv?flow=hourly&status=succeeded", "").Want(http.StatusOK,
		"\uFEFFid,flow,", ",hourly,Hourly,1,clock,manual,succeeded,,1,2027-01-01T06:00:00.000Z,,2027-03-10T12:30:00.000Z,")
	viewer.call("GET /runs.csv?status=failed", "").Want(http.StatusOK, "id,flow,").Lacks("hourly")
}
