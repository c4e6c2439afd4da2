package calendar

import (
	"errors"
	"reflect"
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

func TestReadDatesAsPeopleWriteThem(t *testing.T) {
	want := []Entry{{From: "2027-12-25", Name: "Christmas Day"}}
	for _, text := range []string{
		"2027-12-25 Christmas Day", "\ufeff 2027/12/25\tChristmas\u00a0Day \r\n\r\n", "Christmas Day: 25.12.2027",
		"Holidays 2027\nDate;Name\n25/12/2027;Christmas Day\n;\n", `"12/25/2027","Christmas Day"`, "20271225,Christmas Day",
		"Saturday, 25th December 2027 – Christmas Day", "DEC 25, 2027 Christmas Day", "25-Dec-2027 | Christmas Day",
		"2027-12-25 00:00:00,2027-12-25T00:00:00Z,Christmas Day", "# own\n- 2027-12-25 # Christmas Day",
	} {
		if got, err := ReadDates(text, Unknown); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"2027-12-24..2027-12-31":                     "2027-12-24 to 2027-12-31\n",
		"24 Dec 2027 - 2 Jan 2028 yearly, Shutdown":  "2027-12-24 to 2028-01-02 every year, Shutdown\n",
		"2027-01-01, 2027-05-01":                     "2027-01-01\n2027-05-01\n",
		"2027-01-01 and 2027-05-01 Stocktaking 2027": "2027-01-01 Stocktaking 2027\n2027-05-01 Stocktaking 2027\n",
		"04/04/2027": "2027-04-04\n",
		"":           "",
	} {
		if got, err := ReadDates(text, Unknown); err != nil || FormatDates(got) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestDoubtfulDatesAreNeverGuessed(t *testing.T) {
	const text = "25/12/2027\n03/04/2027"
	_, err := ReadDates(text, Unknown)
	if asked, ok := errors.AsType[*AmbiguousError](err); !ok || asked.Error() != "line 2: 03/04/2027 could be 3 April 2027 or 4 March 2027" {
		t.Errorf("got %v", err)
	}
	if got, _ := ReadDates(text, DayFirst); FormatDates(got) != "2027-12-25\n2027-04-03\n" {
		t.Errorf("day first: %v", got)
	}
	if _, err := ReadDates(text, MonthFirst); err == nil || !strings.Contains(err.Error(), "line 1") {
		t.Errorf("month first: %v", err)
	}
	for text, says := range map[string]string{
		"25/12/27": "with its year", "25 December\n2027-01-01": "line 1", "2027-01-01\nEaster": "line 2", "Easter": "line 1",
		"2027-02-30": "not a date that exists", "2027-12-31 to 2027-12-24": "before it begins", "46381": "cannot read",
		"24-26 Dec 2027": "cannot read", "24 Dec to 2 Jan 2028": "cannot read", "Dec 24 - Dec 31, 2027": "cannot read",
		"2027-12-24\t2027-12-31\tShutdown": "two days or a range", "2027-12-24 to 2027-12-3x": "cannot read",
	} {
		if got, err := ReadDates(text, Unknown); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, says)
		}
	}
}

func TestAnyNameSurvivesFormatting(t *testing.T) {
	for _, name := range []string{"25 de Abril", "May 1", "moved from 2027-01-01", "every year", "- x -", "a # b", "to"} {
		for _, yearly := range []bool{false, true} {
			want := []Entry{{From: "2027-04-25", Name: name, Yearly: yearly}}
			if got, err := ReadDates(FormatDates(want), Unknown); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %v, %v", FormatDates(want), got, err)
			}
		}
	}
}

func icsFile(events ...string) string {
	return "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\n" + strings.Join(events, "\nEND:VEVENT\nBEGIN:VEVENT\n") + "\nEND:VEVENT\nEND:VCALENDAR\n"
}

func TestReadICS(t *testing.T) {
	file := icsFile(
		"DTSTART;VALUE=DATE:20271224\nDTEND;VALUE=DATE:20271227\nSUMMARY:Shut\\, all\n  sites",
		"DTSTART;VALUE=DATE:20270101\nDTEND;VALUE=DATE:20270102\nRRULE:FREQ=YEARLY\nSUMMARY:New Year",
		"UID:t\nDTSTART;VALUE=DATE:20271125\nRRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;COUNT=4\nEXDATE;VALUE=DATE:20291122\nSUMMARY:Thanks",
		"UID:t\nRECURRENCE-ID;VALUE=DATE:20301128\nDTSTART;VALUE=DATE:20301129\nSUMMARY:Thanks",
		"DTSTART;TZID=Tokyo Standard Time:20270301T090000\nDTEND;TZID=Tokyo Standard Time:20270302T120000",
		"DTSTART:20270601\nDURATION:P1W",
		"DTSTART:20270701\nSTATUS:CANCELLED",
	)
	const want = "2027-01-01 every year, New Year\n2027-03-01 to 2027-03-02\n2027-06-01 to 2027-06-07\n2027-11-25 Thanks\n" +
		"2027-12-24 to 2027-12-26 Shut, all sites\n2028-11-23 Thanks\n2030-11-29 Thanks\n"
	for _, text := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n") + "\r\n", strings.ReplaceAll(file, "T\n", "T \n") + "  \n"} {
		if got, err := ReadICS(strings.NewReader(text)); err != nil || FormatDates(got) != want {
			t.Errorf("got %v\n%s", err, FormatDates(got))
		}
	}
	for text, says := range map[string]string{
		"Date,Name": "not an iCalendar", "": "no events", icsFile("SUMMARY:Lost"): `"Lost" has "" where a date`,
		icsFile("DTSTART:20270101\nRRULE:FREQ=WEEKLY"):                         "never ends",
		icsFile("DTSTART:20270101\nRRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"): "names no day",
	} {
		if _, err := ReadICS(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %q", text, err, says)
		}
	}
}

func TestRepeatsThatBeginPastTheLastYearAreNotSearched(t *testing.T) {
	late := "BEGIN:VEVENT\nDTSTART:20700101\nRRULE:FREQ=DAILY;COUNT=2;BYMONTH=2;BYMONTHDAY=30\nEND:VEVENT\n"
	file := "BEGIN:VCALENDAR\n" + strings.Repeat(late, maxExpandedRules+1) + "BEGIN:VEVENT\nDTSTART:20270101\nEND:VEVENT\nEND:VCALENDAR\n"
	if entries, err := ReadICS(strings.NewReader(file)); err != nil || len(entries) != 1 {
		t.Errorf("got %v, %v", entries, err)
	}
}
