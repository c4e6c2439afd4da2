package calendar

import (
	"strings"
	"testing"
)

func icsFile(events ...string) string {
	return "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\n" + strings.Join(events, "\nEND:VEVENT\nBEGIN:VEVENT\n") + "\nEND:VEVENT\nEND:VCALENDAR\n"
}

func readICS(text string) (File, error) { return ReadICS(strings.NewReader(text), day("2027-01-04")) }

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
		if got, err := readICS(text); err != nil || FormatDates(got.Entries) != want {
			t.Errorf("got %v\n%s", err, FormatDates(got.Entries))
		}
	}
	for text, says := range map[string]string{
		"Date,Name": "not an iCalendar", "": "no events", icsFile("SUMMARY:Lost"): `"Lost" has "" where a date`,
		icsFile("DTSTART:20270101\nRRULE:FREQ=DAILY"):                          "without end",
		icsFile("DTSTART:20270101\nRRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"): "names no day",
	} {
		if _, err := readICS(text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %q", text, err, says)
		}
	}
}

func TestRepeatsThatBeginPastTheLastYearAreNotSearched(t *testing.T) {
	late := "BEGIN:VEVENT\nDTSTART:20700101\nRRULE:FREQ=DAILY;COUNT=2;BYMONTH=2;BYMONTHDAY=30\nEND:VEVENT\n"
	file := "BEGIN:VCALENDAR\n" + strings.Repeat(late, maxExpandedRules+1) + "BEGIN:VEVENT\nDTSTART:20270101\nEND:VEVENT\nEND:VCALENDAR\n"
	if got, err := readICS(file); err != nil || len(got.Entries) != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestWholeDaysInUTCCloseTheDaysThatWereMeant(t *testing.T) {
	for event, want := range map[string]string{
		"DTSTART:20271222T230000Z\nDTEND:20271223T230000Z":                                                          "2027-12-23",
		"DTSTART:20271222T230000Z\nDTEND:20271223T225959Z":                                                          "2027-12-23",
		"DTSTART:20271222T230000Z\nDURATION:PT24H":                                                                  "2027-12-23",
		"DTSTART:20271222T110000Z\nDTEND:20271223T110000Z":                                                          "2027-12-23",
		"DTSTART:20271222T183000Z\nDTEND:20271224T183000Z":                                                          "2027-12-23 to 2027-12-24",
		"DTSTART:20271223T080000Z\nDTEND:20271224T080000Z":                                                          "2027-12-23",
		"DTSTART:20271223T000000Z\nDTEND:20271224T000000Z":                                                          "2027-12-23",
		"DTSTART:20270326T230000Z\nDTEND:20270329T220000Z":                                                          "2027-03-27 to 2027-03-29",
		"DTSTART:20271222T230000Z\nDURATION:P1D\nRRULE:FREQ=YEARLY":                                                 "2027-12-23 every year",
		"DTSTART:20271222T230000Z\nDURATION:P1D\nRRULE:FREQ=YEARLY;UNTIL=20291222T230000Z\nEXDATE:20281222T230000Z": "2027-12-23\n2029-12-23",
		"DTSTART:20271222T230000Z\nDURATION:P1D\nRRULE:FREQ=WEEKLY;BYDAY=WE;COUNT=2":                                "2027-12-23\n2027-12-30",
		"DTSTART:20271222T230000Z\nDURATION:P1D\nRRULE:FREQ=WEEKLY;BYDAY=TH;COUNT=2":                                "2027-12-23\n2027-12-30",
		"DTSTART;TZID=W. Europe Standard Time:20271223T000000\nRRULE:FREQ=DAILY;UNTIL=20271223T230000Z":             "2027-12-23\n2027-12-24",
	} {
		if got, err := readICS(icsFile(event)); err != nil || FormatDates(got.Entries) != want+"\n" {
			t.Errorf("%q: got %q, %v", event, FormatDates(got.Entries), err)
		}
	}
	inSydney := strings.Replace(icsFile("DTSTART:20271222T220000Z\nDTEND:20271223T060000Z"), "VERSION:2.0", "X-WR-TIMEZONE:Australia/Sydney", 1)
	if got, err := readICS(inSydney); err != nil || FormatDates(got.Entries) != "2027-12-23\n" {
		t.Errorf("a working day in Sydney: got %v, %v", got, err)
	}
}

func TestEventsThatAreNotDaysOffAreLeftOutAndNamed(t *testing.T) {
	got, err := readICS(icsFile(
		"DTSTART;VALUE=DATE:20270101\nDESCRIPTION:Public holiday\nSUMMARY:New Year",
		"DTSTART;VALUE=DATE:20270106\nDESCRIPTION:Public holiday in Bavaria\\, Saxony-Anhalt\nSUMMARY:Epiphany",
		"DTSTART;VALUE=DATE:20270214\nDESCRIPTION:Observance\\nTo hide observances\\, go to Settings\nSUMMARY:Valentine's Day",
		"DTSTART;VALUE=DATE:20271031\nDESCRIPTION:Observance\nSUMMARY:Halloween",
		"UID:20270509_x@google.com\nDTSTART;VALUE=DATE:20270509\nDESCRIPTION:Viering\\nGa naar Google Agenda > Feestdagen\nSUMMARY:Moederdag",
		"DTSTART;VALUE=DATE:20270705\nDESCRIPTION:Observance of Independence Day\nSUMMARY:Fourth",
		"DTSTART;VALUE=DATE:20270220\nSUMMARY:Special Working Day",
		"DTSTART:20270104T090000\nRRULE:FREQ=DAILY\nSUMMARY:Stand-up",
	))
	if want := "2027-01-01 New Year\n2027-01-06 Epiphany (Bavaria, Saxony-Anhalt)\n2027-07-05 Fourth\n"; err != nil || FormatDates(got.Entries) != want {
		t.Errorf("got %q, %v", FormatDates(got.Entries), err)
	}
	for _, says := range []string{"not days off: Halloween, Moederdag, Valentine's Day.", "not yours: Epiphany.", "Special Working Day.", "Stand-up."} {
		if !strings.Contains(strings.Join(got.Notes, " "), says) {
			t.Errorf("%q lacks %q", got.Notes, says)
		}
	}
}

func TestRepeatsWithoutEndAreListedUpToAYearThatIsNamed(t *testing.T) {
	for rule, want := range map[string][3]string{
		"FREQ=MONTHLY;BYDAY=-1FR":          {"2026-01-30", "2037-12-25", "end of 2037"},
		"FREQ=WEEKLY;INTERVAL=2":           {"2026-01-09", "2037-12-25", "end of 2037"},
		"FREQ=YEARLY;BYMONTH=1;BYDAY=-1FR": {"2020-01-31", "2060-01-30", "end of 2060"},
	} {
		got, err := readICS(icsFile("DTSTART;VALUE=DATE:20200131\nSUMMARY:Stocktaking\nRRULE:" + rule))
		if err != nil {
			t.Fatal(err)
		}
		if got.Entries[0].From != want[0] || got.Entries[len(got.Entries)-1].From != want[1] || !strings.Contains(strings.Join(got.Notes, ""), want[2]) {
			t.Errorf("%s: from %v to %v, %q", rule, got.Entries[0], got.Entries[len(got.Entries)-1], got.Notes)
		}
	}
	got, err := readICS(icsFile("DTSTART;VALUE=DATE:20270802\nRRULE:FREQ=YEARLY;INTERVAL=1;BYMONTH=8;BYMONTHDAY=2"))
	if err != nil || FormatDates(got.Entries) != "2027-08-02 every year\n" {
		t.Errorf("got %v, %v", got, err)
	}
}
