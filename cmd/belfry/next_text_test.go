package main

import (
	"strings"
	"testing"
)

func TestNextReadsWhatTheBoxReads(t *testing.T) {
	got, err := runNext(t, "every", "Friday", "New", "York", "time", "--after", "2027-03-10", "-n", "1")
	if err != nil || !strings.Contains(got, "(America/New_York)\nFri 2027-03-12T00:00:00-05:00\nNote: ") {
		t.Errorf("got %v\n%s", err, got)
	}
	if _, err := runNext(t, "biweekly"); err == nil || !strings.Contains(err.Error(), "\n  Every 2 weeks") {
		t.Errorf("an ambiguous text gives %v", err)
	}

	var out strings.Builder
	pasted := strings.NewReader("\ufeffDTSTART:20270402T090000Z\r\nRRULE:FREQ=DAILY\r\n")
	err = run(t.Context(), []string{"next", "-", "--after", "2027-03-10", "--json"}, &console{in: pasted, out: &out, err: &out})
	for _, want := range []string{`"next":[{"at":"2027-04-02T09:00:00Z"`, `"trigger":{`, `"assumed":[`} {
		if err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("no %s in %s (%v)", want, &out, err)
		}
	}
}
