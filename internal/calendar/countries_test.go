package calendar

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"
)

func builtin(t *testing.T, code string) *Calendar {
	t.Helper()
	c, ok := Builtin(code)
	if !ok {
		t.Fatalf("%s is not built in", code)
	}
	return c
}

func closedWeekdays(c *Calendar, year int) string {
	var closed []string
	for d := newYear(year); d.Year() == year; d = d.AddDate(0, 0, 1) {
		if !c.IsBusinessDay(d) && !c.WeekendOn(d)[d.Weekday()] {
			closed = append(closed, d.Format("0102"))
		}
	}
	return strings.Join(closed, " ")
}

func TestTheWeekdaysThatAreClosedIn2027(t *testing.T) {
	for code, want := range map[string]string{
		"mx":       "0101 0201 0315 0916 1115",
		"nz":       "0101 0104 0208 0326 0329 0426 0607 0625 1025 1227 1228",
		"ar":       "0101 0208 0209 0324 0325 0326 0402 0525 0621 0709 0816 1011 1208",
		"ch":       "0101 0506",
		"ch-zh":    "0101 0326 0329 0506 0517",
		"ch-ge":    "0101 0326 0329 0506 0517 0909 1231",
		"ch-vd":    "0101 0326 0329 0506 0517 0920",
		"ch-ti":    "0101 0106 0319 0329 0506 0517 0527 0629 1101 1208",
		"lu":       "0101 0329 0506 0517 0623 1101",
		"lu-banks": "0101 0326 0329 0506 0517 0623 1101 1231",
		"de-mv":    "0101 0308 0326 0329 0506 0517",
		"au":       "0101 0126 0326 0329 1227 1228",
		"au-nsw":   "0101 0126 0326 0329 0426 0614 1004 1227 1228",
		"au-sa":    "0101 0126 0308 0326 0329 0614 1004 1227 1228",
		"gb":       "0101 0326 0329 0503 0531 0830 1227 1228",
		"gb-sct":   "0101 0104 0326 0503 0531 0802 1130 1227 1228",
		"gb-nir":   "0101 0317 0326 0329 0503 0531 0712 0830 1227 1228",
		"ca":       "0101 0326 0524 0701 0906 0930 1011 1111 1227 1228",
		"ca-qc":    "0101 0326 0524 0624 0701 0906 1011 1227",
		"in":       "0126 0310 0326 0517 0520 0616 0825 1029",
		"se":       "0101 0106 0326 0329 0506 0625 1224 1231",
		"ru":       "0101 0104 0105 0106 0107 0108 0223 0308 0503 0510 0614 1104",
		"ecb":      "0101 0326 0329",
		"us":       "0101 0118 0215 0531 0618 0705 0906 1011 1111 1125 1224 1231",
		"us-banks": "0101 0118 0215 0531 0705 0906 1011 1111 1125",
		"nyse":     "0101 0118 0215 0326 0531 0618 0705 0906 1125 1224",
	} {
		if got := closedWeekdays(builtin(t, code), 2027); got != want {
			t.Errorf("%s:\n got %s\nwant %s", code, got, want)
		}
	}
}

func TestEachCountryKeepsItsOwnWeek(t *testing.T) {
	for _, c := range []struct {
		code, date string
		business   bool
	}{
		{"sa", "2027-01-08", false}, {"sa", "2027-01-10", true}, {"sa", "2012-01-05", false}, {"sa", "2012-01-07", true},
		{"ae", "2021-11-12", false}, {"ae", "2021-11-14", true}, {"ae", "2022-01-14", true}, {"ae", "2022-01-16", false},
		{"il", "2027-01-10", true}, {"my-03", "2027-01-08", false}, {"my-14", "2027-01-08", true}, {"hk", "2027-01-09", false},
		{"cn", "2026-02-14", true}, {"cn", "2026-02-20", false}, {"cn", "2026-02-21", false}, {"hu", "2026-01-10", true},
	} {
		if got := builtin(t, c.code).IsBusinessDay(day(c.date)); got != c.business {
			t.Errorf("%s on %s: got %v", c.code, c.date, got)
		}
	}
	for weekend, makesUp := range map[string]bool{"sat sun": true, "fri sat": false} {
		own, _ := New(Definition{Country: "cn", Weekend: strings.Fields(weekend)})
		if own.IsBusinessDay(day("2026-02-14")) != makesUp {
			t.Errorf("with the weekend %s, the working Saturday is %+v", weekend, own.Day(day("2026-02-14")))
		}
	}
}

func TestEveryCalendarHasHolidaysWithinAndOutsideItsData(t *testing.T) {
	// Nobody lives on these islands, Antarctica has no law, and martial law has suspended Ukraine's holidays.
	without := strings.Fields("aq bv hm io ua")
	// All of Iran's, Israel's and Nepal's holidays move in our calendar.
	moving := strings.Fields("ir il np")
	var file string
	for _, country := range Countries() {
		if !country.isPart() {
			file = CurrentEdition().file(country.Code)
		}
		table := readTable(country, file)
		if len(table.weekends) == 0 || country.CompleteUntil < 2026 || country.CompleteUntil > table.lastYear {
			t.Errorf("%+v has the weekends %v", country, table.weekends)
		}
		for _, year := range []int{1970, 2027, 2199} {
			excused := slices.Contains(without, country.Code) || year != 2027 && slices.Contains(moving, country.Code)
			if len(table.holidaysIn(year)) == 0 && !excused {
				t.Errorf("%s has none in %d", country.Code, year)
			}
		}
	}
}

func TestCodesOfTheFirstEditionStillWork(t *testing.T) {
	families, err := fs.ReadDir(files(), "earlier/first")
	if err != nil || len(families) != 50 {
		t.Fatalf("%d files, %v", len(families), err)
	}
	for _, family := range families {
		builtin(t, family.Name())
		for line := range strings.Lines(FirstEdition.file(family.Name())) {
			for code := range strings.FieldsSeq(strings.Trim(strings.Split(line, "\t")[2], "*")) {
				builtin(t, code)
			}
		}
	}
	first, _ := FirstEdition.New(Definition{Country: "nz"})
	if !first.IsBusinessDay(day("2027-06-25")) || first.IsBusinessDay(day("2027-06-07")) {
		t.Errorf("the first edition closes %s", closedWeekdays(first, 2027))
	}
}

func TestPastTheDataOnlySteadyHolidaysRemain(t *testing.T) {
	if got := closedWeekdays(builtin(t, "de"), 2104); got != "0101 0501 1003 1225 1226" {
		t.Errorf("got %s", got)
	}
	if name, _ := builtin(t, "lk").Holiday(day("2027-02-04")); name != "Independence Day (estimated)" {
		t.Errorf("got %q", name)
	}
}

func TestCaveatsSayWhatIsUncertain(t *testing.T) {
	for _, c := range []struct{ code, from, says string }{
		{"us", "2027-01-04", ""},
		{"nz", "2051-06-01", ""},
		{"nz", "2052-06-01", "New Zealand ends with 2052"},
		{"us", "2099-06-01", "ends with 2099"},
		{"lk", "2027-01-04", "ends with 2026"},
		{"in", "2035-06-01", "India ends with 2035"},
		{"in", "2027-01-04", "Id-ul-Fitr (estimated) on 10 March 2027"},
		{"sa", "2027-01-04", "Eid al-Fitr Holiday (estimated) on 9 March 2027"},
		{"cn", "2025-01-04", ""},
		{"cn", "2027-01-04", "Belfry has those up to 2026"},
	} {
		var got string
		for _, caveat := range builtin(t, c.code).Caveats(day(c.from), day(c.from).AddDate(1, 0, 0)) {
			got += caveat.Text
		}
		if !strings.Contains(got, c.says) || (got == "") != (c.says == "") {
			t.Errorf("%s from %s: got %q, want %q", c.code, c.from, got, c.says)
		}
	}
	settled, _ := New(Definition{Country: "in", Dates: []Entry{{From: "2027-03-10", Open: true}, {From: "2027-03-11", Name: "Eid"}}})
	if got := settled.Caveats(day("2027-03-01"), day("2027-03-31")); got != nil {
		t.Errorf("an own date did not settle the estimate: %v", got)
	}
}

func TestCalendarsAreFoundByName(t *testing.T) {
	for name, want := range map[string]string{
		"UK": "gb", " scotland": "gb-sct", "Northern Ireland": "gb-nir", "NYSE": "nyse", "US banks": "us-banks", "USA": "us", "German": "de",
		"Bayern": "de-by", "Québec": "ca-qc", "zurich": "ch-zh", "Georgia": "ge", "TARGET": "ecb", "IN-OR": "in-od", "Canada": "ca",
		"": "", "banks": "", "Scot": "", "Atlantis": "",
	} {
		if got, ok := Find(name); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
	for query, want := range map[string]string{"scot": "gb-sct", "germ": "de", "canada que": "ca-qc", "uk": "gb", "new york stock": "nyse", "": "af"} {
		if found := Search(query); len(found) == 0 || found[0].Code != want {
			t.Errorf("a search for %q gives %.1v", query, found)
		}
	}
}

func BenchmarkReadingACalendar(b *testing.B) {
	country, _ := FindCountry("us-ny")
	for b.Loop() {
		c := Calendar{public: readTable(country, CurrentEdition().file(country.Code))}
		c.IsBusinessDay(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	}
}
