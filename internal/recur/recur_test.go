package recur

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const layout = "2006-01-02T15:04:05"

func reading(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse(layout, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func series(t testing.TB, rule, start string) *Series {
	t.Helper()
	r, err := Parse(rule)
	if err != nil {
		t.Fatalf("%s: %v", rule, err)
	}
	return r.Series(reading(t, start))
}

// four asks afresh for each reading, as the engine does.
func four(s *Series, from int64) (found []string) {
	for at, ok := s.Next(from); ok && len(found) < 4; at, ok = s.Next(at + 1) {
		found = append(found, time.Unix(at, 0).UTC().Format(layout))
	}
	return found
}

func TestReadingsAreThoseOfDateutil(t *testing.T) {
	data, err := os.ReadFile("testdata/dateutil.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var row struct {
			Rule, Start, Later string
			First, Next        []string
		}
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		s := series(t, row.Rule, row.Start)
		if got := four(s, 0); !slices.Equal(got, row.First) {
			t.Errorf("%s from %s:\n got %q\nwant %q", row.Rule, row.Start, got, row.First)
		}
		if got := four(s, reading(t, row.Later).Unix()); !slices.Equal(got, row.Next) {
			t.Errorf("%s from %s, after %s:\n got %q\nwant %q", row.Rule, row.Start, row.Later, got, row.Next)
		}
	}
}

func TestWeekNumbersAreThoseOfISO8601(t *testing.T) {
	var r Rule
	for day := range firstDayOf(2040, 1) {
		year, week := dateOf(day).ISOWeek()
		_, weeks := time.Date(year, 12, 28, 0, 0, 0, 0, time.UTC).ISOWeek()
		if got := r.weekNumber(day); got != (place{week, weeks}) {
			t.Fatalf("%s is in week %v, not %d of %d", dateOf(day), got, week, weeks)
		}
	}
}

// dateutil wants a day to be both, and so finds none.
func TestPlainAndNumberedWeekdaysAddUp(t *testing.T) {
	got := four(series(t, "FREQ=MONTHLY;BYDAY=MO,1TU", "2027-03-01T00:00:00"), 0)
	if want := []string{"2027-03-01T00:00:00", "2027-03-02T00:00:00", "2027-03-08T00:00:00", "2027-03-15T00:00:00"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

var neverFiring = []string{
	"FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30",
	"FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30",
	"FREQ=SECONDLY;INTERVAL=2;BYSECOND=1",
	"FREQ=SECONDLY;INTERVAL=7;BYDAY=TU;BYHOUR=9;BYMINUTE=0;BYSECOND=1",
	"FREQ=DAILY;INTERVAL=7;BYDAY=MO",
	"FREQ=WEEKLY;BYDAY=MO;BYSETPOS=2",
	"FREQ=YEARLY;BYWEEKNO=20;BYMONTH=1,2,3,4,7,8,9,10,11,12",
}

func TestASearchEnds(t *testing.T) {
	for _, rule := range neverFiring {
		if got := four(series(t, rule, "1997-09-02T09:00:00"), 0); got != nil {
			t.Errorf("%s: got %q", rule, got)
		}
	}
	got := four(series(t, "FREQ=SECONDLY;INTERVAL=7", "1997-09-02T09:00:00"), reading(t, "2199-12-31T23:59:52").Unix())
	if len(got) < 1 || len(got) > 2 {
		t.Errorf("the last eight seconds hold %q", got)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "needs FREQ",
		"every day":                           "not a part of a rule",
		"FREQ=FORTNIGHTLY":                    "FREQ cannot be",
		"FREQ=DAILY;FREQ=DAILY":               "twice",
		"FREQ=DAILY;INTERVAL=0":               "INTERVAL cannot be",
		"FREQ=DAILY;COUNT=100001":             "1 to 100000",
		"FREQ=DAILY;COUNT=2;UNTIL=20280101":   "not both",
		"FREQ=DAILY;UNTIL=20270230":           "UNTIL cannot be",
		"FREQ=MONTHLY;BYMONTHDAY=0":           "count from the end",
		"FREQ=DAILY;BYHOUR=9,":                "BYHOUR cannot be",
		"FREQ=WEEKLY;BYDAY=MON":               "BYDAY cannot be",
		"FREQ=WEEKLY;BYDAY=2MO":               "needs FREQ=MONTHLY",
		"FREQ=WEEKLY;BYMONTHDAY=1":            "cannot be used",
		"FREQ=MONTHLY;BYWEEKNO=1":             "needs FREQ=YEARLY",
		"FREQ=MONTHLY;BYSETPOS=1":             "another BY part",
		"RSCALE=CHINESE;FREQ=YEARLY":          "Gregorian",
		"FREQ=YEARLY;BYEASTER=0":              "BYEASTER",
		"DTSTART:20270101\nRRULE:FREQ=YEARLY": "give it as the start",
		strings.Repeat(";", 5000):             "at most 4096",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want …%s…", text, err, want)
		}
	}
}

func TestSpellingsOfOneRuleAreWrittenAlike(t *testing.T) {
	r, err := Parse(" rrule:byday = fr, +1mo,FR ; interval=1;freq=monthly;wkst=mo;\r\n")
	if got := r.String(); err != nil || got != "FREQ=MONTHLY;BYDAY=FR,1MO" {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range append(neverFiring, "FREQ=MONTHLY;COUNT=5;BYDAY=-1FR;BYSETPOS=1;WKST=SU", "FREQ=YEARLY;INTERVAL=100000000;UNTIL=20300101T000000Z") {
		f.Add(seed, uint32(900_000_000))
	}
	f.Fuzz(func(t *testing.T, text string, start uint32) {
		r, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(r.String()); err != nil || !reflect.DeepEqual(again, r) {
			t.Fatalf("%q is written as %s, which reads as %+v, %v", text, r, again, err)
		}
		s := r.Series(time.Unix(int64(start), 0).UTC())
		var walked []string
		for at := range s.From(0) {
			walked = append(walked, time.Unix(at, 0).UTC().Format(layout))
			if len(walked) == 4 {
				break
			}
		}
		if asked := four(s, 0); !slices.Equal(asked, walked) {
			t.Fatalf("%s from %d: one walk gives %q, and fresh searches %q", r, start, walked, asked)
		}
	})
}

func BenchmarkNext(b *testing.B) {
	now := reading(b, "2027-03-01T12:00:00").Unix()
	for _, rule := range append([]string{"FREQ=SECONDLY", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"}, neverFiring...) {
		s := series(b, rule, "1997-09-02T09:00:00")
		b.Run(rule, func(b *testing.B) {
			for b.Loop() {
				s.Next(now)
			}
		})
	}
}
