package api_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"belfry/internal/auth"
	"belfry/web/api"
)

func TestAPreviewOfATextGivesATriggerWithTheSameTimes(t *testing.T) {
	c := newCaller(t).as(auth.Viewer)
	const when = `"after": "2027-06-01T00:00:00Z", "count": 3`
	for text, first := range map[string]string{
		"tomorrow at noon":                       "2027-06-02T03:00:00Z",
		"every other Friday at 5pm from 11 June": "2027-06-11T08:00:00Z",
		"OnCalendar=*-*-* 6,18:00 UTC":           "2027-06-01T06:00:00Z",
		"0 10 * * *":                             "2027-06-01T01:00:00Z",
	} {
		answer := c.call("POST /preview", fmt.Sprintf(`{"text": %q, "timezone": "Asia/Tokyo", %s}`, text, when))
		read := decode[api.Preview](t, answer.Want(200, `"next":[{"at":"`+first, `"assumed":[`))
		again := c.call("POST /preview", fmt.Sprintf(`{"trigger": %s, %s}`, read.Trigger.RawMessage, when)).Lacks("assumed", "trigger")
		if want := decode[api.Preview](t, again); !reflect.DeepEqual(read.Next, want.Next) || !reflect.DeepEqual(read.Summaries, want.Summaries) {
			t.Errorf("%q gives %+v, and its trigger %+v", text, read, want)
		}
	}
}

func TestATextWithoutOneMeaningIsRefused(t *testing.T) {
	c := newCaller(t)
	var refusal api.Error
	if err := json.Unmarshal([]byte(c.call("POST /preview", `{"text": "biweekly"}`).Want(422).Body), &refusal); err != nil || len(refusal.Readings) < 2 {
		t.Fatalf("got %+v, %v", refusal, err)
	}
	for _, reading := range refusal.Readings {
		c.call("POST /preview", fmt.Sprintf(`{"trigger": %s}`, reading.Trigger.RawMessage)).Want(200, reading.Words)
	}
	for body, path := range map[string]string{
		`{"text": "every blue moon"}`:                          "text",
		`{"text": ""}`:                                         "text",
		`{"text": "` + strings.Repeat("a", 4097) + `"}`:        "text",
		`{"text": "daily", "timezone": "Mars"}`:                "timezone",
		`{"text": "daily", "after": "9999-01-01T00:00:00Z"}`:   "after",
		`{"text": "daily", "count": 1001}`:                     "count",
		`{"text": "daily", "trigger": {}}`:                     "trigger",
		`{}`:                                                   "trigger",
		`{"trigger": {"rules": []}, "timezone": "Asia/Tokyo"}`: "timezone",
	} {
		c.call("POST /preview", body).Want(422, `"path":"`+path+`"`).Lacks("readings")
	}
}
