package schedule_test

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"belfry/internal/calendar"
	"belfry/internal/schedule"
)

// failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// trigger reads the inside of a YAML flow mapping.
func trigger(t failer, fields string) schedule.Trigger {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	var read schedule.Trigger
	if err == nil {
		decoder := json.NewDecoder(strings.NewReader(string(data)))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&read)
	}
	if err != nil {
		t.Fatalf("trigger %s: %v", fields, err)
	}
	return read
}

// utc reads "2027-03-01 09:00", with or without seconds.
func utc(text string) time.Time {
	if len(text) == len("2006-01-02 15:04") {
		text += ":00"
	}
	at, err := time.Parse(time.DateTime, text)
	if err != nil {
		panic(err)
	}
	return at
}

func show(at time.Time) string {
	text := at.UTC().Format(time.DateTime + ".999")
	return strings.TrimSuffix(text[:19], ":00") + text[19:]
}

func compile(t failer, written schedule.Trigger, env schedule.Env) *schedule.Plan {
	t.Helper()
	p, problems := schedule.Compile(written, env)
	if problems != nil {
		t.Fatalf("compile %+v: %v", written, problems)
	}
	return p
}

// published is the plan of a trigger that is first published at now.
func published(t failer, fields, now string) *schedule.Plan {
	t.Helper()
	return compile(t, trigger(t, fields), schedule.Env{Now: utc(now)})
}

func take(times iter.Seq[schedule.Time], n int) []schedule.Time {
	var taken []schedule.Time
	for next := range times {
		if taken = append(taken, next); len(taken) == n {
			break
		}
	}
	return taken
}

// described gives "2027-03-01 09:00", followed by "skip:cause" or "moved:cause".
func described(times []schedule.Time) []string {
	var lines []string
	for _, next := range times {
		line := show(next.At)
		if next.Skip != "" {
			line += " skip:" + string(next.Skip)
		} else if next.Moved != "" {
			line += " moved:" + string(next.Moved)
		}
		lines = append(lines, line)
	}
	return lines
}

// wantTimes checks the first times after a moment; a last entry "end" means that no more follow.
func wantTimes(t *testing.T, p *schedule.Plan, after string, want ...string) {
	t.Helper()
	got := described(take(p.Times(utc(after)), len(want)))
	if len(got) < len(want) {
		got = append(got, "end")
	}
	if !slices.Equal(got, want) {
		t.Errorf("after %s\n got %q\nwant %q", after, got, want)
	}
}

// closedOn finds, under any name, a Monday-to-Friday calendar with these holidays.
func closedOn(t failer, dates ...string) func(string) (*calendar.Calendar, bool) {
	t.Helper()
	var def calendar.Definition
	for _, date := range dates {
		def.Dates = append(def.Dates, calendar.Entry{From: date, Name: "Closed"})
	}
	c, err := calendar.New(def)
	if err != nil {
		t.Fatalf("calendar: %v", err)
	}
	return func(string) (*calendar.Calendar, bool) { return c, true }
}
