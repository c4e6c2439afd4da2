package calendar

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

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
		"Friday 25 December 2027": "is a Saturday", "2027-12-22T23:00:00Z": "in UTC", "3 Marketing 2027": "cannot read",
		"Every Friday\n2027-01-01": "line 1", "25th December\n2027-01-01": "line 1", "31-24 December 2027": "before it begins",
		"2027-12-24\t2027-12-31\tShutdown": "two days or a range", "2027-12-24 to 2027-12-3x": "cannot read",
	} {
		if got, err := ReadDates(text, Unknown); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, says)
		}
	}
}

func TestAnyNameSurvivesFormatting(t *testing.T) {
	for _, name := range []string{"25 de Abril", "May 1", "moved from 2027-01-01", "every year", "- x -", "a # b", "to", "open", "US Open", "Founders day annually", "3 days"} {
		for _, yearly := range []bool{false, true} {
			want := []Entry{{From: "2027-04-25", Name: name, Yearly: yearly}, {From: "2027-04-26", Name: name, Yearly: yearly, Open: true}}
			if got, err := ReadDates(FormatDates(want), Unknown); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %v, %v", FormatDates(want), got, err)
			}
		}
	}
}

func wantDates(t *testing.T, text, want string) {
	t.Helper()
	if got, err := ReadDates(text, Unknown); err != nil || FormatDates(got) != want+"\n" {
		t.Errorf("%q: got %q, %v; want %q", text, FormatDates(got), err, want)
	}
}

func TestARangeMayNameItsMonthAndYearOnce(t *testing.T) {
	ranges := []string{
		"24 Dec to 31 Dec 2027", "24-31 December 2027", "24–31 Dec 2027", "24th to 31st of December 2027", "24.-31. December 2027",
		"Dec 24-31, 2027", "December 24 through December 31, 2027", "Dec. 24th – 31st 2027", "from 24 until 31 December 2027",
		"between 24 and 31 December 2027", "Fri 24 Dec - Fri 31 Dec 2027", "Friday 24 to Friday 31 December 2027", "from 2027-12-24 till 2027-12-31",
	}
	for _, dates := range ranges {
		for _, form := range []string{"Shutdown %s", "Shutdown: %s", "Shutdown:%s", "Shutdown (%s)", "%s Shutdown", "%s, Shutdown", "Shutdown\t%s", `"Shutdown","%s"`} {
			wantDates(t, fmt.Sprintf(form, dates), "2027-12-24 to 2027-12-31 Shutdown")
		}
	}
	for text, want := range map[string]string{
		"Shutdown 24 Dec to 2 Jan 2028":    "2027-12-24 to 2028-01-02 Shutdown",
		"Dec 24 - Jan 2, 2028":             "2027-12-24 to 2028-01-02",
		"Shutdown: 24 - 31 December 2027":  "2027-12-24 to 2027-12-31 Shutdown",
		"Closed 3 May and 7 June 2027":     "2027-05-03 Closed\n2027-06-07 Closed",
		"Closed: 24, 27 & 28 Dec 2027":     "2027-12-24 Closed\n2027-12-27 Closed\n2027-12-28 Closed",
		"24-26 Dec and 29-31 Dec 2027":     "2027-12-24 to 2027-12-26\n2027-12-29 to 2027-12-31",
		"24-31 December 2027 (8 days) Off": "2027-12-24 to 2027-12-31 (8 days) Off",
	} {
		wantDates(t, text, want)
	}
}

func TestYearlyAndOpenAreReadWhereverTheyStand(t *testing.T) {
	for _, text := range []string{
		"2027-08-02 Founders day every year", "Every year: 2 August 2027 Founders day", "2027-08-02 Founders day (yearly)", "Founders day, annually, 2027-08-02",
		"2027-08-02 each year Founders day", "2027-08-02;Founders day;annual", "2027-08-02 Founders day, repeats every year", "2027-08-02 Founders day YEARLY",
	} {
		wantDates(t, text, "2027-08-02 every year, Founders day")
	}
	for _, text := range []string{
		"2027-12-27 open, Stocktaking", "Open: 27 Dec 2027 Stocktaking", "2027-12-27 Stocktaking (working day)", "open 2027-12-27 # Stocktaking", "2027-12-27\tStocktaking\tOPEN",
	} {
		wantDates(t, text, "2027-12-27 open, Stocktaking")
	}
	wantDates(t, "2027-12-27 open every year", "2027-12-27 open, every year")
}

func TestANameNeverSwallowsWordsAboutTheDays(t *testing.T) {
	for _, text := range []string{
		"Shutdown 24 Dec 2027 to 31 Dec", "Shutdown 2027-12-24 to 31", "2027-12-24 - 31 Shutdown", "2027-12-24/31 Shutdown", "Shutdown 24.12.-31.12.2027",
		"Shutdown 24.-31.12.2027", "Shutdown 24/12 - 31/12/2027", "Plant 2 - 24 December 2027", "Closed 24, 27 December 2027", "1,25 Dec 2027,Christmas",
		"Shutdown Christmas Eve to 31 Dec 2027", "2027-12-24 to New Year", "Closed until 2027-12-31", "Closed from 2027-12-24", "2027-12-24 onwards",
		"2027-12-24 Shutdown (back on 3 Jan)", "2027-12-24 and the day after", "2027-12-24 for 3 days", "2027-08-02 Two weeks off", "Week of 2 August 2027",
		"2027-12-24 to 2027-12-31 except weekends", "2027-01-08 every Friday", "2027-01-29 Stocktaking monthly", "2027-08-02 every 2 years",
		"2027-08-02 Founders day every year until 2030", "25 Dec 2027-2030", "2027-12-24 Christmas Eve (half day)", "2027-12-27 Office open",
		"2027-02-06 Special working day", "Shutdown 24/25 December 2027", "Shutdown 28 to 3 January 2028", "Ferien 24. bis 31.12.2027",
		"Shutdown 24 Dez - 31 Dec 2027", "Fermé du 24 déc au 31/12/2027", "24 Dec 2027 Shutdown through January", "2027-12-20 Shutdown to Friday",
		"Shutdown Mon-Fri 24 Dec 2027", "2027-12-24 Shutdown - 31st", "2027-12-27 not a holiday", "2027-12-27 Boxing Day (cancelled)",
		"24 Dec 2027 (pm only)", "2027-12-24 Closed from noon", "2027-12-24 Closes at 1pm", "2027-12-31 closed after 14:00",
	} {
		if got, err := ReadDates(text, DayFirst); err == nil {
			t.Errorf("%q was read as %q", text, FormatDates(got))
		}
	}
	for _, name := range []string{
		"4th of July", "Open day", "Non-working day", "Annual picnic", "Monthly review", "2nd Day of Christmas", "2. Weihnachtstag", "Plant 2",
		"Day after Thanksgiving", "Golden Week", "Mayor's day", "Return to work party",
	} {
		wantDates(t, "2027-07-04 "+name, "2027-07-04 "+name)
		wantDates(t, name+": 4 July 2027", "2027-07-04 "+name)
	}
}

func BenchmarkReadingAFullCalendar(b *testing.B) {
	text := strings.Repeat("2027-12-24 to 2027-12-31 Winter break at the head office\n", MaxDates)
	for b.Loop() {
		if _, err := ReadDates(text, Unknown); err != nil {
			b.Fatal(err)
		}
	}
}
