package cron

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	robfig "github.com/robfig/cron/v3"

	"belfry/internal/zone"
)

type vector struct {
	Expr, Zone, Why string
	After           time.Time
	Next            []time.Time
}

func vectors(t testing.TB, name string) []vector {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var rows []vector
	for line := range strings.Lines(string(data)) {
		var row vector
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func instant(text string) time.Time { return must(time.Parse("2006-01-02T15:04Z", text)) }

func checkTimes(t *testing.T, row vector) {
	t.Helper()
	e, err := Parse(row.Expr)
	if err != nil {
		t.Errorf("%q: %v", row.Expr, err)
		return
	}
	loc, after := must(zone.Load(row.Zone)), row.After
	for i, want := range row.Next {
		fire, ok := e.Next(after, loc)
		if !ok || !fire.At.Equal(want) {
			t.Errorf("%q in %s after %v: got %v (%v), want %v", row.Expr, row.Zone, after, fire.At.UTC(), ok, want)
			return
		}
		if back, ok := e.Prev(want, loc); i > 0 && (!ok || !back.At.Equal(after)) {
			t.Errorf("%q in %s before %v: got %v (%v), want %v", row.Expr, row.Zone, want, back.At.UTC(), ok, after)
		}
		after = want
	}
}

func TestVectors(t *testing.T) {
	for _, row := range vectors(t, "cron.jsonl") {
		checkTimes(t, row)
		if n := len(row.Next); n > 0 && n < 5 {
			if fire, ok := must(Parse(row.Expr)).Next(row.Next[n-1], must(zone.Load(row.Zone))); ok {
				t.Errorf("%q should have ended, but fires at %v", row.Expr, fire.At)
			}
		}
	}
}

func TestFaultsOfOtherSchedulers(t *testing.T) {
	for _, c := range []struct{ fault, expr, zone, times string }{
		{"gap loses a run", "0 2 * * *", "America/Los_Angeles", "2025-03-08T12:00Z 2025-03-09T10:00Z"},
		{"fold runs twice", "30 1 * * *", "America/New_York", "2025-11-02T00:00Z 2025-11-02T05:30Z 2025-11-03T06:30Z"},
		{"next is not later", "30 * * * *", "Europe/Helsinki", "2017-10-29T01:45Z 2017-10-29T02:30Z"},
		{"hunts a missing time", "30 2 * * *", "Europe/Amsterdam", "2023-03-25T12:00Z 2023-03-26T01:00Z"},
		{"missing midnight", "0 0 * * 0", "America/Santiago", "2022-08-29T00:00Z 2022-09-04T04:00Z 2022-09-11T04:00Z"},
		{"half-hour gap", "0 * * * *", "Australia/Lord_Howe", "2019-10-05T15:13Z 2019-10-05T16:00Z"},
		{"hours as interval", "0 7-8 * * *", "America/Los_Angeles", "2020-03-07T16:00Z 2020-03-08T14:00Z 2020-03-08T15:00Z"},
		{"midnight slides", "@daily", "America/Los_Angeles", "2018-11-04T00:00Z 2018-11-04T07:00Z 2018-11-05T08:00Z"},
		{"host's zone leaks", "0 0 * * * *", "UTC", "2025-10-05T02:00Z 2025-10-05T03:00Z"},
		{"stale data", "0 7 * * *", "America/Mexico_City", "2023-06-20T00:00Z 2023-06-20T13:00Z"},
		{"lost day", "0 9 * * *", "Pacific/Apia", "2011-12-29T20:00Z 2011-12-30T10:00Z 2011-12-30T19:00Z"},
		{"both day fields", "0 0 29 2 1", "UTC", "2023-05-05T00:00Z 2024-02-05T00:00Z"},
		{"weekday step", "0 0 * * */2", "UTC", "2026-01-01T12:00Z 2026-01-03T00:00Z"},
		{"Sunday as 7", "0 0 * * 6-7", "UTC", "2027-01-01T00:00Z 2027-01-02T00:00Z 2027-01-03T00:00Z 2027-01-09T00:00Z"},
		{"wrapping hours", "0 22-2 * * *", "UTC", "2027-01-01T01:00Z 2027-01-01T02:00Z 2027-01-01T22:00Z 2027-01-01T23:00Z 2027-01-02T00:00Z"},
		{"wrapping days", "0 8 * * friday-Mon", "UTC", "2027-01-03T00:00Z 2027-01-03T08:00Z 2027-01-04T08:00Z 2027-01-08T08:00Z"},
		{"leap day", "0 9 29 February *", "UTC", "2016-02-29T09:00Z 2020-02-29T09:00Z"},
		{"no leap day in 2100", "0 9 29 2 *", "America/New_York", "2096-03-01T00:00Z 2104-02-29T14:00Z"},
		{"last day of a far leap year", "0 12 * * *", "America/New_York", "2040-12-31T00:00Z 2040-12-31T17:00Z 2041-01-01T17:00Z"},
		{"rare dates", "0 0 0 31 2,3,4,5 *", "UTC", "2027-01-01T00:00Z 2027-03-31T00:00Z 2027-05-31T00:00Z"},
		{"31W in June", "0 0 0 31W * ?", "UTC", "2025-06-01T00:00Z 2025-07-31T00:00Z 2025-08-29T00:00Z"},
		{"5L as every Friday", "0 * * * 5L", "UTC", "2024-07-11T00:00Z 2024-07-26T00:00Z"},
	} {
		t.Run(c.fault, func(t *testing.T) {
			var times []time.Time
			for text := range strings.FieldsSeq(c.times) {
				times = append(times, instant(text).In(must(zone.Load("Australia/Sydney"))))
			}
			checkTimes(t, vector{Expr: c.expr, Zone: c.zone, After: times[0], Next: times[1:]})
		})
	}
}

func TestOnlyATimeThatWouldNotRunAnywayIsShifted(t *testing.T) {
	newYork, after := must(zone.Load("America/New_York")), instant("2027-03-14T00:00Z")
	fire, _ := must(Parse("30 2 * * *")).Next(after, newYork)
	if !fire.Shifted || !fire.Nominal.Equal(instant("2027-03-14T02:30Z")) || fire.At.Hour() != 3 {
		t.Errorf("02:30 gives %+v", fire)
	}
	if fire, _ = must(Parse("0 2,3 * * *")).Next(after, newYork); fire.Shifted || fire.At.Hour() != 3 {
		t.Errorf("02:00 and 03:00 give %+v", fire)
	}
}

var mix = []string{"* * * * *", "*/15 * * * *", "0 9 * * 1-5", "30 2 * * 0,4", "0 0 1 * *", "0 */6 * * *", "0 0 1 1 *"}

func TestNextDoesNotAllocate(t *testing.T) {
	newYork, after := must(zone.Load("America/New_York")), instant("2027-03-14T00:00Z")
	for _, expr := range mix {
		e := must(Parse(expr))
		if n := testing.AllocsPerRun(10, func() { e.Next(after, newYork) }); n != 0 {
			t.Errorf("%q allocates %v times", expr, n)
		}
	}
}

func BenchmarkNext(b *testing.B) {
	for _, name := range []string{"UTC", "America/New_York"} {
		loc := must(zone.Load(name))
		var ours []*Expr
		var theirs []robfig.Schedule
		for _, expr := range mix {
			ours, theirs = append(ours, must(Parse(expr))), append(theirs, must(robfig.ParseStandard(expr)))
		}
		var starts []time.Time
		for i := range 1000 {
			starts = append(starts, instant("2027-01-01T00:00Z").Add(time.Duration(i)*31537*time.Second).In(loc))
		}
		b.Run(zone.City(name)+"/belfry", func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				ours[i%len(mix)].Next(starts[i%len(starts)], loc)
			}
		})
		b.Run(zone.City(name)+"/robfig", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				theirs[i%len(mix)].Next(starts[i%len(starts)])
			}
		})
	}
}

func BenchmarkParse(b *testing.B) {
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		must(Parse(mix[i%len(mix)]))
	}
}
