package triggertest_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/trigger"
	"belfry/internal/trigger/triggertest"
	"belfry/web/webtest"
)

const rungAndScheduled = `
name: Both
triggers:
  - {id: front, doorbell: {door: the front}}
  - {id: daily, timezone: Asia/Tokyo, rules: [{kind: days, every: 2, time: "09:00"}]}
steps: [{id: a, set: {a: 1}}]
`

func postJSON(client *webtest.Client, path, body string) *webtest.Response {
	return client.Do(http.MethodPost, "/api/v1"+path, "application/json", strings.NewReader(body))
}

func TestWhatNeedsAScheduleTakesTheFirstScheduleAndNotTheFirstTrigger(t *testing.T) {
	clock := apptest.NewClock(t, "2027-02-28T20:00:00Z")
	site := webtest.New(t, clock.Use)
	apptest.Publish(t, site.App, "f", rungAndScheduled)
	clock.Advance(24 * time.Hour)
	editor := site.As(auth.Editor)

	editor.Get("/api/v1/flows/f/why?at=2027-03-03T09:00").Want(http.StatusOK, `"verdict":"runs"`)
	const everyOtherDay = `{"timezone": "Asia/Tokyo", "rules": [{"kind": "days", "every": 2, "time": "09:00"}]}`
	postJSON(editor, "/preview", `{"flow": "f", "count": 1, "trigger": `+everyOtherDay+`}`).Want(http.StatusOK, `"at":"2027-03-03T00:00:00Z"`)
	postJSON(editor, "/flows/f/backfill", `{"from": "2027-02-20T00:00:00Z", "to": "2027-02-28T00:00:00Z", "include": ["before_first_publish"], "dry_run": true}`).
		Want(http.StatusOK, "2027-02-27T")
	editor.Get("/flows/f/runs").Want(http.StatusOK, "Backfill…")
}

func TestWhatNeedsAScheduleRefusesAnotherKindAndIsNotOfferedForIt(t *testing.T) {
	site := webtest.New(t)
	apptest.Publish(t, site.App, "f", rung)
	editor := site.As(auth.Editor)
	const days = `"from": "2020-01-01T00:00:00Z", "to": "2020-01-02T00:00:00Z"`

	postJSON(editor, "/flows/f/backfill", `{`+days+`}`).Want(http.StatusUnprocessableEntity, "has no schedule")
	postJSON(editor, "/flows/f/backfill", `{"trigger": "front", `+days+`}`).Want(http.StatusUnprocessableEntity, "is not a schedule")
	postJSON(editor, "/preview", `{"trigger": {"doorbell": {"door": "a"}}}`).Want(http.StatusUnprocessableEntity, "only a schedule")
	editor.Get("/flows/f/runs").Want(http.StatusOK).Lacks("Backfill…")
}

func TestAReviewCountsNoRunsOfAnotherKind(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", rung)
	editor := site.As(auth.Editor)
	editor.Get("/publish?flow=f").Want(http.StatusOK, "When someone rings at the front").Lacks("the front ()", "0 runs")
	postJSON(editor, "/flows/f/review", `{"name": "F", "triggers": [{"id": "t", "doorbell": {"door": "a"}}], "steps": [{"id": "a", "set": {}}]}`).
		Want(http.StatusOK, "When someone rings at a").Lacks("0001-01-01")
}

func TestAKindCannotTakeANameThatIsInUse(t *testing.T) {
	known := len(flow.TriggerKinds())
	for _, name := range []string{"calendar", "input", "manual", "schedule", "doorbell"} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); !strings.Contains(message, "cannot be named") || len(flow.TriggerKinds()) != known {
					t.Errorf("got %q, and %d kinds", message, len(flow.TriggerKinds()))
				}
			}()
			kind := triggertest.Kind
			kind.Name = name
			trigger.Register(kind)
		})
	}
}
