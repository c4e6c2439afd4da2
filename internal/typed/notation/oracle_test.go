package notation_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/teambition/rrule-go"

	"belfry/internal/typed"
	"belfry/internal/typed/reading"
)

func TestVectors(t *testing.T) {
	data, err := os.ReadFile("../testdata/typed.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range bytes.Lines(data) {
		var row struct {
			Text, Notation, Timezone, Refuse string
			After                            time.Time
			Next                             []time.Time
			MayRefuse                        bool `json:"may_refuse"`
		}
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		if row.Notation == "english" {
			continue
		}
		checked++
		read, err := typed.Read(row.Text, reading.Setting{Timezone: row.Timezone, Now: row.After})
		if refusal, ok := err.(*reading.Refusal); ok && row.MayRefuse && len(refusal.Readings) > 0 { //nolint:errorlint // Read never wraps it.
			read = refusal.Readings[0]
			err = nil
		}
		if (err != nil) != (row.Refuse != "") {
			t.Errorf("%q: got %q, %v", row.Text, read.Words, err)
		} else if err == nil {
			if got := nextRuns(t, read.Trigger, row.After, 6); !slices.EqualFunc(got, row.Next, time.Time.Equal) {
				t.Errorf("%q: got %v, want %v", row.Text, got, row.Next)
			}
		}
	}
	if checked < 80 {
		t.Errorf("checked only %d rows", checked)
	}
}

type dice struct{ *rand.Rand }

func (d dice) of(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) list(item func() string) string {
	items := []string{item()}
	for d.IntN(4) == 0 {
		items = append(items, item())
	}
	return strings.Join(items, ",")
}

// component is mostly valid.
func (d dice) component(low, high int) string {
	if d.IntN(3) == 0 {
		return "*"
	}
	return d.list(func() string {
		first := low + d.IntN(high-low+1)
		last := first + 1 + d.IntN(max(high-first, 1))
		step := 1 + d.IntN((high-low)/2)
		value := fmt.Sprintf(d.of("%d", "%02d"), first)
		return value + d.of("", "", "", fmt.Sprint("..", last), fmt.Sprint("/", step), fmt.Sprint("..", last, "/", step))
	})
}

func (d dice) calendarEvent() string {
	weekdays := d.list(func() string { return d.of("Mon", "tuesday", "Wed..Fri", "SAT..Sun", "Mon-Thu", "Fri", "Sun") })
	// systemd refuses a list after ~ that goes far back, though it takes each of its days alone.
	day := d.of("-"+d.component(1, 31), "-"+d.component(1, 31), "~"+d.component(1, 12), fmt.Sprint("~", 1+d.IntN(30)))
	date := d.of("", "*-", "*-", d.component(2027, 2036)+"-", "28-") + d.of("*", d.component(1, 12)) + day
	clock := d.component(0, 23) + ":" + d.of("00", d.component(0, 59)) + d.of("", "", ":"+d.component(0, 59))
	event := d.of(weekdays, date, clock, weekdays+" "+clock, weekdays+", "+date, date+" "+clock, date+" "+clock, weekdays+" "+date+" "+clock,
		d.of("minutely", "hourly", "daily", "weekly", "monthly", "quarterly", "semiannually", "yearly", "annually"))
	return event + d.of("", "", " UTC", " Asia/Kolkata", " Asia/Tokyo")
}

var elapseLine = regexp.MustCompile(`(?:Next elapse|Iter(?:\.|ation) #\d+): \w+ (\S+ \S+) UTC`)

// systemdRuns asks systemd about events, on a host that is in UTC. It leaves out those that systemd refuses.
func systemdRuns(t *testing.T, events []string, now time.Time, count int) map[string][]time.Time {
	t.Helper()
	if _, err := exec.LookPath("systemd-analyze"); err != nil && os.Getenv("CI") == "" {
		t.Skip("systemd-analyze is not installed")
	}
	runs := map[string][]time.Time{}
	for _, event := range slices.Compact(slices.Sorted(slices.Values(events))) {
		command := exec.Command("systemd-analyze", "calendar", fmt.Sprint("--iterations=", count), fmt.Sprint("--base-time=@", now.Unix()), "--", event)
		command.Env = []string{"TZ=UTC"}
		out, _ := command.Output() // It fails for an event that it refuses.
		for _, found := range elapseLine.FindAllSubmatch(out, -1) {
			at, err := time.Parse(time.DateTime, string(found[1]))
			if err != nil {
				t.Fatal(err)
			}
			runs[event] = append(runs[event], at)
		}
	}
	return runs
}

func TestCalendarEventsRunWhenSystemdSays(t *testing.T) {
	const count = 12
	d := dice{rand.New(rand.NewPCG(16, 1))}
	setting := reading.Setting{Now: berlin.Now}
	events := []string{"@1830000000", "Mon *-05~07/1", "*-*~1..7/2", "*-*~*", "*:*:5.0", "Sun 02:30 Europe/Berlin", "03-14 2:15 America/New_York"}
	for range 200 {
		events = append(events, d.calendarEvent())
	}
	runs := systemdRuns(t, events, setting.Now, count)
	if len(runs) < len(events)/2 {
		t.Fatalf("systemd read only %d of %d events", len(runs), len(events))
	}
	for _, event := range events {
		read, err := typed.Read("OnCalendar="+event, setting)
		if (err != nil) != (runs[event] == nil) {
			t.Errorf("%q: got %q, %v; systemd gives %v", event, read.Words, err, runs[event])
		} else if err == nil {
			if got := nextRuns(t, read.Trigger, setting.Now, count); !slices.Equal(got, runs[event]) {
				t.Errorf("%q as %+v:\n got %v\nwant %v", event, read.Trigger.Rules, got, runs[event])
			}
		}
	}
}

func TestSeveralCalendarEventsRunOnceForEachTime(t *testing.T) {
	const count = 150
	d := dice{rand.New(rand.NewPCG(16, 2))}
	setting := reading.Setting{Now: berlin.Now}
	for range 200 {
		var lines []string
		var want []time.Time
		for range 2 {
			line := "OnCalendar=" + d.of("", "", "Mon..Fri ", "Fri,Sun ") + d.of("*-*-* ", "*-*-1,28..31 ", "*-*~1 ", "*-2~1..3 ", "*-3..9-* ", "*-1/2-29 ") +
				d.of("9:00", "9,17:00", "9:0/30", "0/3:00")
			lines = append(lines, line)
			want = append(want, nextRuns(t, mustRead(t, line, setting).Trigger, setting.Now, count)...)
		}
		slices.SortFunc(want, time.Time.Compare)
		want = slices.Compact(want)
		want = want[:min(len(want), count)]
		read := mustRead(t, strings.Join(lines, "\n"), setting)
		if got := nextRuns(t, read.Trigger, setting.Now, count); !slices.Equal(got, want) {
			t.Errorf("%q as %+v:\n got %v\nwant %v", lines, read.Trigger.Rules, got, want)
		}
	}
}

func (d dice) recurrence() string {
	weekday := func() string { return d.of("MO", "TU", "WE", "TH", "FR", "SA", "SU") }
	monthDays := ";BYMONTHDAY=" + d.list(func() string { return d.of("1", "15", "28", "-1", "-3") })
	byDay := ";BYDAY=" + d.list(weekday)
	inMonth := d.of("", "", monthDays, byDay, ";BYDAY="+d.of("1", "-1", "3")+weekday(), byDay+";BYSETPOS="+d.of("1", "-1", "2"))
	months := d.of("", "", ";BYMONTH="+d.of("3", "2,8", "1,4,7,10"))
	times := d.of("", "", ";BYHOUR=9,17", ";BYHOUR=6;BYMINUTE=0,30")
	return d.of(
		"FREQ=DAILY"+d.of("", "", byDay, monthDays)+months+times, "FREQ=WEEKLY"+d.of("", byDay, byDay)+months+times+d.of("", ";WKST="+weekday()),
		"FREQ=MONTHLY"+inMonth+times, "FREQ=YEARLY"+inMonth+months+times, "FREQ=HOURLY"+d.of("", ";BYMINUTE=15"), "FREQ=MINUTELY", "FREQ=SECONDLY",
	) + d.of("", "", ";INTERVAL=2", ";INTERVAL=3", ";INTERVAL=5") + d.of("", "", ";COUNT=9", ";UNTIL=20270915T120000Z")
}

func TestRecurrencesRunWhenALibrarySays(t *testing.T) {
	const count = 20
	d := dice{rand.New(rand.NewPCG(16, 3))}
	ordinary := 0
	for range 600 {
		start := berlin.Now.Truncate(day).AddDate(0, 0, d.IntN(20)-1).Add(time.Duration(8+d.IntN(24)) * 30 * time.Minute)
		text := start.Format("DTSTART;TZID=America/New_York:20060102T150405") + "\nRRULE:" + d.recurrence()
		oracle, err := rrule.StrToRRuleSet(text)
		if err != nil {
			t.Fatal(err)
		}
		var want []time.Time
		next := oracle.Iterator()
		for at, more := next(); more && len(want) < count && at.Year() < 2200; at, more = next() {
			if at.After(berlin.Now) {
				want = append(want, at.UTC())
			}
		}
		read, err := typed.Read(text, berlin)
		if (err != nil) != (want == nil) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
		if err != nil {
			continue
		}
		if read.Trigger.Rules[0].Kind != "rrule" {
			ordinary++
		}
		if got := nextRuns(t, read.Trigger, berlin.Now, count); !slices.Equal(got, want) {
			t.Errorf("%q as %q:\n got %v\nwant %v", text, read.Words, got, want)
		}
	}
	if ordinary < 250 {
		t.Errorf("only %d became ordinary rules", ordinary)
	}
}

const day = 24 * time.Hour
