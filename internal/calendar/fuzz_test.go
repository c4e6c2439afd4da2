package calendar

import (
	"slices"
	"testing"
)

// survivesTheForm checks what the Calendars page relies on: dates are refused when shown again if they cannot be saved, and else read the same.
func survivesTheForm(t *testing.T, entries []Entry) {
	t.Helper()
	shown := FormatDates(entries)
	again, err := ReadDates(shown, Unknown)
	sameDays := func(a, b Entry) bool {
		return a.From == b.From && a.To == b.To && a.Yearly == b.Yearly && a.Open == b.Open
	}
	if _, invalid := New(Definition{Dates: entries}); invalid != nil && err != nil {
		return
	}
	if err != nil || !slices.EqualFunc(entries, again, sameDays) {
		t.Fatalf("%+v is shown as %q, which reads as %+v (%v)", entries, shown, again, err)
	}
}

func FuzzReadDates(f *testing.F) {
	for _, seed := range []string{
		"2027-12-24 to 2027-12-31 every year, Closed", "Holidays\n03/04/2027;Founding day\r\n", "Mon, 5th Apr 2027 and Dec 25, 2027", "20271225 # 26 Dec",
		"Shutdown: 24-31 December 2027", "Dec 24 to Jan 2, 2028 (open) annually",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if entries, err := ReadDates(text, DayFirst); err == nil {
			survivesTheForm(t, entries)
		}
	})
}

func FuzzReadICS(f *testing.F) {
	for _, seed := range []string{
		"DTSTART;VALUE=DATE:20270712\nDTEND;VALUE=DATE:20270715\nRRULE:FREQ=YEARLY\nSUMMARY:Summer break",
		"DTSTART:20271222T230000Z\nDTEND:20271223T230000Z\nRRULE:FREQ=MONTHLY;UNTIL=20280222T230000Z\nSUMMARY:open",
		"DTSTART:00000101\nRRULE:FREQ=YEARLY",
		"DTSTART:20271125T090000Z\nDURATION:P2D\nRRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;COUNT=3\nEXDATE:20281123T090000Z",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, event string) {
		if file, err := readICS(icsFile(event)); err == nil {
			survivesTheForm(t, file.Entries)
		}
	})
}
