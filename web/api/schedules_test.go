package api_test

import (
	"net/http"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"time"
)

const fortnightly = `name: Fortnightly
triggers:
  - {id: t, timezone: Europe/London, rules: [{kind: weeks, every: 2, weekdays: [fri], time: "09:00"}]}
steps:
  - {id: note, set: {big: 12345678901234567890}}
`

func TestPreview(t *testing.T) {
	c := newCaller(t)
	c.call("POST /preview", `{"trigger": {"timezone": "America/New_York", "rules": [{"kind": "cron", "expr": "30 2 * * *"}]},
		"after": "2027-03-13T00:00:00Z", "count": 2}`).Want(http.StatusOK, `"summaries":["At 02:30`,
		`[{"at":"2027-03-13T07:30:00Z","rule":0,"note":""},{"at":"2027-03-14T07:00:00Z","rule":0,"note":"`)
	for body, path := range map[string]string{
		`{"trigger": {"rules": [{"kind": "cron", "expr": "*/90 * * * *"}]}}`: "trigger.rules[0].expr",
		`{"trigger": {"rules": [{"kind": "days", "evry": 2}]}}`:              "trigger.rules[0].evry",
		`{"trigger": {"rules": [{"kind": "days"}]}, "count": 1001}`:          "count",
		`{"trigger": {"rules": [{"kind": "days"}]}, "flow": "absent"}`:       "flow",
		`{"trigger": []}`: "trigger",
	} {
		c.call("POST /preview", body).Want(http.StatusUnprocessableEntity, `"path":"`+path+`"`)
	}
}

func TestPreviewGivesOtherNotations(t *testing.T) {
	newCaller(t).call("POST /preview", `{"after": "2027-03-01T00:00:00Z",
		"trigger": {"rules": [{"kind": "years", "every": 2, "months": ["dec"], "days": [24], "times": ["07:00", "13:00"]}]}}`).Want(http.StatusOK,
		`"cron":{"expressions":[],"why_not":"Cron cannot say this, because it counts 2 years from a start."}`,
		`"oncalendar":{"expressions":["OnCalendar=2027/2-12-24 07,13:00:00 UTC"]}`,
		`"rrule":{"expressions":["DTSTART:20271224T070000Z\nRRULE:FREQ=YEARLY;INTERVAL=2;BYMONTH=12;BYMONTHDAY=24;BYHOUR=7,13"]}`)
}

func TestPreviewOfALiveRuleKeepsItsAnchor(t *testing.T) {
	c := newCaller(t)
	c.publish("payroll", fortnightly)
	c.clock.Advance(7 * 24 * time.Hour)
	const trigger = `{"count": 1, "trigger": {"timezone": "Europe/London", "rules": [{"kind": "weeks", "every": 2, "weekdays": ["fri"], "time": "09:00"}]}`
	c.call("POST /preview", trigger+"}").Want(http.StatusOK, "2027-03-19T09:00:00Z")
	c.call("POST /preview", trigger+`, "flow": "payroll"}`).Want(http.StatusOK, "2027-03-26T09:00:00Z")
}

func TestCalendars(t *testing.T) {
	c := newCaller(t)
	c.call("POST /calendar-dates", "01/02/2027 Stock-taking").Want(http.StatusUnprocessableEntity, "01/02/2027", `"path":"order"`)
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, file := range []string{"2027-05-14", "BEGIN:VCALENDAR\rBEGIN:VEVENT\rDTSTART:20270514\rEND:VEVENT\rEND:VCALENDAR"} {
		wide, _ := utf16.String(file)
		c.call("POST /calendar-dates", file).Want(http.StatusOK, `[{"from":"2027-05-14"}]`)
		c.call("POST /calendar-dates", wide).Want(http.StatusOK, `[{"from":"2027-05-14"}]`)
	}
	c.call("POST /calendar-dates?order=dmy", "01/02/2027 Stock-taking").Want(http.StatusOK, `"from":"2027-02-01"`)
	seen := c.call("PUT /calendars/head%20office", `{"dates": [{"from": "2027-03-11"}]}`).Want(http.StatusOK).Header.Get("ETag")
	c.publish("daily", "name: Daily\ntriggers: [{id: t, calendar: head office, non_business_day: skip, rules: [{kind: days}]}]\nsteps: [{id: s, set: {a: 1}}]")
	c.call("GET /flows/daily", "").Want(http.StatusOK, `"next_at":"2027-03-12T00:00:00Z"`)
	c.with("If-Match", seen).call("PUT /calendars/head%20office", `{"weekend": []}`).Want(http.StatusOK, `"weekend":[]`, `"used_by":["daily"]`)
	c.with("If-Match", seen).call("PUT /calendars/head%20office", `{}`).Want(http.StatusPreconditionFailed)
	c.call("GET /timeline?span=day", "").Want(http.StatusOK, `{"kind":"planned","first":"2027-03-11T00:00:00Z"`)
	c.call("DELETE /calendars/head%20office", "").Want(http.StatusConflict, "daily")
	c.call("DELETE /flows/daily", "").Want(http.StatusNoContent)
	c.call("DELETE /calendars/head%20office", "").Want(http.StatusNoContent)
	c.call("GET /calendars", "").Want(http.StatusOK, `"calendars":[]`, `"gb"`)
}
