package calendar

import (
	"errors"
	"strings"
	"testing"
	"time"

	"belfry/internal/problem"
)

func day(text string) time.Time {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		panic(err)
	}
	return t
}

func TestBuiltinHolidays(t *testing.T) {
	for _, c := range []struct{ country, date, want string }{
		{"us", "2027-11-25", "Thanksgiving Day"},
		{"US ", "2027-07-04", "Independence Day"},
		{"us", "2027-07-05", "Independence Day (observed)"},
		{"us", "2027-12-31", "New Year's Day (observed)"},
		{"us", "2027-07-06", ""},
		{"uk", "2027-03-26", "Good Friday"},
		{"gb", "2027-12-28", "Boxing Day (observed)"},
		{"de-by", "2027-01-06", "Epiphany"},
		{"de", "2027-01-06", ""},
	} {
		cal, _ := Builtin(c.country)
		if got, _ := cal.Holiday(day(c.date)); got != c.want || cal.IsBusinessDay(day(c.date)) != (c.want == "") {
			t.Errorf("%s on %s: got %q, want %q", c.country, c.date, got, c.want)
		}
	}
	if _, ok := Builtin("atlantis"); ok {
		t.Error("an unknown country was found")
	}
}

func TestOwnDatesAndWeekend(t *testing.T) {
	cal, err := New(Definition{Weekend: []string{"Fri", "saturday"}, Dates: []Entry{
		{From: "2027-12-28", To: "2028-01-02", Name: "Shutdown", Yearly: true},
		{From: "2028-02-29", Yearly: true},
		{From: "2027-03-02"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	for date, want := range map[string]bool{
		"2027-03-05": false, "2027-03-07": true, "2027-03-02": false, "2028-03-02": true, "2026-12-29": true,
		"2028-01-02": false, "2028-01-03": true, "2030-01-01": false, "2030-12-31": false, "2029-03-01": true, "2036-02-28": true,
	} {
		if got := cal.IsBusinessDay(day(date)); got != want {
			t.Errorf("%s: got %v", date, got)
		}
	}
	if late := time.Date(2027, 3, 2, 23, 0, 0, 0, time.FixedZone("", -8*3600)); cal.IsBusinessDay(late) {
		t.Error("the day was not taken in the time's own zone")
	}
}

func TestOwnDatesReopenADay(t *testing.T) {
	cal, err := New(Definition{Country: "gb", Dates: []Entry{
		{From: "2027-12-29", Open: true},
		{From: "2027-12-20", To: "2027-12-31"},
		{From: "2027-05-01", To: "2027-05-09", Open: true},
		{From: "2027-05-05"},
		{From: "2027-08-02", Yearly: true},
		{From: "2028-08-02", Open: true},
		{From: "2027-01-01", Open: true, Yearly: true},
	}})
	if err != nil {
		t.Fatal(err)
	}
	for date, want := range map[string]bool{
		"2027-12-29": true, "2027-12-30": false, "2027-05-01": true, "2027-05-03": true, "2027-05-05": false,
		"2027-08-02": false, "2028-08-02": true, "2029-08-02": false, "2030-01-01": true, "2027-05-31": false,
	} {
		if _, holiday := cal.Holiday(day(date)); cal.IsBusinessDay(day(date)) != want || holiday == want {
			t.Errorf("%s: got %+v", date, cal.Day(day(date)))
		}
	}
}

func TestBadDefinitionsNameTheField(t *testing.T) {
	for path, def := range map[string]Definition{
		"weekend":  {Weekend: strings.Fields("mon tue wed thu fri sat sun")},
		"country":  {Country: "xx"},
		"dates[1]": {Dates: []Entry{{From: "2027-01-01"}, {From: "2027-02-30"}}},
		"dates[2]": {Dates: []Entry{{From: "2027-01-01"}, {From: "2027-01-02"}, {From: "2027-01-01", Open: true}}},
		"dates[0]": {Dates: []Entry{{From: "2027-01-02", To: "2027-01-01"}}},
	} {
		_, err := New(def)
		if problems, _ := errors.AsType[problem.List](err); problems.At(path) == "" {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
