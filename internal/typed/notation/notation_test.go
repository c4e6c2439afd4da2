package notation_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belfry/internal/typed"
	"belfry/internal/typed/notation"
	"belfry/internal/typed/reading"
)

// pasted has texts, the kind of their first rule and their first runs after Wednesday 13 January 2027, 10:07:23 UTC.
// Those with fewer than three have no more.
var pasted = []struct{ text, kind, runs string }{
	{"*/15 * * * *", "minutes", "27-01-13T10:15 27-01-13T10:30 27-01-13T10:45"},
	{"0 */2 * * *", "hours", "27-01-13T11:00 27-01-13T13:00 27-01-13T15:00"},
	{"0 9,17 * * mon-fri", "weeks", "27-01-13T16:00 27-01-14T08:00 27-01-14T16:00"},
	{"0 0 1 1 *", "years", "27-12-31T23:00 28-12-31T23:00 29-12-31T23:00"},
	{"0 9 13 * 5", "cron", "27-01-15T08:00 27-01-22T08:00 27-01-29T08:00"},
	{"0 9 * * 1, 3", "weeks", "27-01-18T08:00 27-01-20T08:00 27-01-25T08:00"},
	{"0 9 * * 1–5", "weeks", "27-01-14T08:00 27-01-15T08:00 27-01-18T08:00"},
	{"0 9 \\* \\* \\*", "days", "27-01-14T08:00 27-01-15T08:00 27-01-16T08:00"},
	{"*/30 9-16 * * 1-5", "cron", "27-01-13T10:30 27-01-13T11:00 27-01-13T11:30"},
	{"0 17 * * 5L", "months", "27-01-29T16:00 27-02-26T16:00 27-03-26T16:00"},
	{"@daily", "days", "27-01-13T23:00 27-01-14T23:00 27-01-15T23:00"},
	{"@weekly /usr/bin/report", "weeks", "27-01-16T23:00 27-01-23T23:00 27-01-30T23:00"},
	{"30 2 * * 1-5 root cd /srv && ./backup >/dev/null 2>&1", "weeks", "27-01-14T01:30 27-01-15T01:30 27-01-18T01:30"},
	{"SHELL=/bin/bash\n# nightly\nCRON_TZ=Asia/Tokyo\n30 4 * * * /bin/job", "days", "27-01-13T19:30 27-01-14T19:30 27-01-15T19:30"},
	{"TZ=\"Asia/Tokyo\" 30 4 * * *", "days", "27-01-13T19:30 27-01-14T19:30 27-01-15T19:30"},
	{"0 9 * * * America/New_York", "days", "27-01-13T14:00 27-01-14T14:00 27-01-15T14:00"},
	{"schedule: \"0 3 * * *\"\ntimeZone: Europe/London", "days", "27-01-14T03:00 27-01-15T03:00 27-01-16T03:00"},
	{"\"schedule\": \"CRON_TZ=UTC 0 3 * * *\",", "days", "27-01-14T03:00 27-01-15T03:00 27-01-16T03:00"},
	{"on:\n  schedule:\n    - cron: '0 6 * * 1'\n    - cron: \"30 7 * * 2\"", "weeks", "27-01-18T05:00 27-01-19T06:30 27-01-25T05:00"},
	{"BACKUP_CRON='0 3 * * *'", "days", "27-01-14T02:00 27-01-15T02:00 27-01-16T02:00"},
	{"```\n0 3 * * *\n```", "days", "27-01-14T02:00 27-01-15T02:00 27-01-16T02:00"},
	{"*/10 * * * * *", "seconds", "27-01-13T10:07 27-01-13T10:07 27-01-13T10:07"},
	{"0 30 9 * * MON-FRI", "weeks", "27-01-14T08:30 27-01-15T08:30 27-01-18T08:30"},
	{"0 12 * * MON 2028", "cron", "28-01-03T11:00 28-01-10T11:00 28-01-17T11:00"},
	{"0 0/5 14,18 * * ?", "cron", "27-01-13T13:00 27-01-13T13:05 27-01-13T13:10"},
	{"0 0 12 1/1 * ? *", "days", "27-01-13T11:00 27-01-14T11:00 27-01-15T11:00"},
	{"0 15 10 L-2 * ?", "months", "27-01-29T09:15 27-02-26T09:15 27-03-29T08:15"},
	{"0 0 12 15W * ?", "cron", "27-01-15T11:00 27-02-15T11:00 27-03-15T11:00"},
	{"0 15 10 ? * FRI#3 2028", "cron", "28-01-21T09:15 28-02-18T09:15 28-03-17T09:15"},
	{"0 0 9 ? * 0", "weeks", "27-01-17T08:00 27-01-24T08:00 27-01-31T08:00"},
	{"0 /20 * * * ?", "minutes", "27-01-13T10:20 27-01-13T10:40 27-01-13T11:00"},
	{"0 0 9 ? * MON/2", "weeks", "27-01-15T08:00 27-01-18T08:00 27-01-20T08:00"},
	{"@Scheduled(cron = \"0 0 9 13 * 5\", zone = \"Europe/Paris\")", "rrule", "27-08-13T07:00 28-10-13T07:00 29-04-13T07:00"},
	{"@Scheduled(cron = \"0 0 9 ? * 5#2\")", "months", "27-02-12T08:00 27-03-12T08:00 27-04-09T07:00"},
	{"cron(0 9 ? * 2#1 *)", "months", "27-02-01T08:00 27-03-01T08:00 27-04-05T07:00"},
	{"cron(0/15 8-17 ? * 2-6 *)", "cron", "27-01-13T10:15 27-01-13T10:30 27-01-13T10:45"},
	{"cron(0 9 ? * 6L 2027-2028)", "cron", "27-01-29T08:00 27-02-26T08:00 27-03-26T08:00"},
	{"0 10 * * ? *", "days", "27-01-14T09:00 27-01-15T09:00 27-01-16T09:00"},
	{"- schedule: rate(2 hours)", "interval", "27-01-13T12:07 27-01-13T14:07 27-01-13T16:07"},
	{"schedule_expression = \"rate(1 day)\"", "interval", "27-01-14T10:07 27-01-15T10:07 27-01-16T10:07"},
	{"at(2027-03-01T09:30:00)", "once", "27-03-01T08:30"},
	{"@every 90s", "interval", "27-01-13T10:08 27-01-13T10:10 27-01-13T10:11"},
	{"@every 1h 30m", "interval", "27-01-13T11:37 27-01-13T13:07 27-01-13T14:37"},
	{"H H(0-7) * * 1-5", "weeks", "27-01-14T03:46 27-01-15T03:46 27-01-18T03:46"},
	{"H/15 * * * *", "cron", "27-01-13T10:16 27-01-13T10:31 27-01-13T10:46"},
	{"H(0-29)/10 * * * *", "cron", "27-01-13T10:16 27-01-13T10:26 27-01-13T11:06"},
	{"triggers { cron('@midnight') }", "days", "27-01-14T00:46 27-01-15T00:46 27-01-16T00:46"},
	{"cron('0 9 1-7 * 1')", "months", "27-02-01T08:00 27-03-01T08:00 27-04-05T07:00"},
	{"TZ=Europe/London\n# twice\nH 8 * * *\nH 8,20 * * 1", "days", "27-01-14T08:46 27-01-15T08:46 27-01-16T08:46"},
	{"R/P1W/2027-03-03T09:00", "weeks", "27-01-20T08:00 27-01-27T08:00 27-02-03T08:00"},
	{"R/PT1H", "interval", "27-01-13T11:07 27-01-13T12:07 27-01-13T13:07"},
	{"R3/PT10M", "interval", "27-01-13T10:17 27-01-13T10:27 27-01-13T10:37"},
	{"R/2027-03-01T09:00/P1D", "days", "27-03-01T08:00 27-03-02T08:00 27-03-03T08:00"},
	{"R4/2027-03-01/P2W", "weeks", "27-02-28T23:00 27-03-14T23:00 27-03-28T22:00"},
	{"R/2027-W09-1T09:00+01:00/P1W", "interval", "27-03-01T08:00 27-03-08T08:00 27-03-15T08:00"},
	{"R/2027-060T09:00Z/PT0,5H", "interval", "27-03-01T09:00 27-03-01T09:30 27-03-01T10:00"},
	{"R2/2027-03-01T09:00Z/2027-03-01T21:00Z", "interval", "27-03-01T09:00 27-03-01T21:00"},
	{"R3/P1D/2027-03-10T09:00Z", "interval", "27-03-07T09:00 27-03-08T09:00 27-03-09T09:00"},
	{"R3/P1M/2027-09-10T09:00", "months", "27-06-10T07:00 27-07-10T07:00 27-08-10T07:00"},
	{"R/2027-03-01T00:30+02:00/P3M", "months", "27-02-28T22:30 27-05-31T22:30 27-08-31T22:30"},
	{"R/2027-03-01T00:30+05:30/P1Y", "years", "27-02-28T19:00 28-02-29T19:00 29-02-28T19:00"},
	{"FREQ=WEEKLY;BYDAY=MO,WE;BYHOUR=9", "weeks", "27-01-18T08:00 27-01-20T08:00 27-01-25T08:00"},
	{"rrule:freq=daily;count=3;byhour=9", "days", "27-01-14T08:00 27-01-15T08:00 27-01-16T08:00"},
	{"FREQ=HOURLY;INTERVAL=6", "hours", "27-01-13T11:00 27-01-13T17:00 27-01-13T23:00"},
	{"FREQ=WEEKLY;INTERVAL=2;BYDAY=FR;BYHOUR=17", "weeks", "27-01-15T16:00 27-01-29T16:00 27-02-12T16:00"},
	{"DTSTART:20270301T090000Z RRULE:FREQ=DAILY EXDATE:20270302T090000Z", "days", "27-03-01T09:00 27-03-03T09:00 27-03-04T09:00"},
	{"DTSTART:20270301T090000ZRRULE:FREQ=DAILY", "days", "27-03-01T09:00 27-03-02T09:00 27-03-03T09:00"},
	{"FREQ=DAILY;DTSTART=20270301T090000;TZID=Asia/Tokyo", "days", "27-03-01T00:00 27-03-02T00:00 27-03-03T00:00"},
	{"[\"RRULE:FREQ=WEEKLY;BYDAY=FR;BYHOUR=8\", \"EXDATE;VALUE=DATE:20270115\"]", "weeks", "27-01-22T07:00 27-01-29T07:00 27-02-05T07:00"},
	{"DTSTART;TZID=Europe/London:20270301T090000\nRRULE:FREQ=WEEKLY;COU\n NT=2\nRDATE:20270303T120000Z,20270308T090000Z,20200101T000000Z", "rrule", "27-03-01T09:00 27-03-03T12:00 27-03-08T09:00"},
	{"DTSTART;TZID=/mozilla.org/20070129_1/Asia/Tokyo:20270301T090000", "once", "27-03-01T00:00"},
	{"DTSTART:20270301T090000\n  RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270309", "weeks", "27-03-02T08:00 27-03-09T08:00"},
	{"[Timer]\nOnCalendar=daily\nPersistent=true\nRandomizedDelaySec=1h 30min\n[Install]\nWantedBy=timers.target", "days", "27-01-13T23:00 27-01-14T23:00 27-01-15T23:00"},
	{"OnBootSec=5min\nOnUnitActiveSec=15min", "interval", "27-01-13T10:22 27-01-13T10:37 27-01-13T10:52"},
	{"OnCalendar=hourly\nOnCalendar=\nOnCalendar=Sat 04:00", "weeks", "27-01-16T03:00 27-01-23T03:00 27-01-30T03:00"},
	{"OnCalendar=*-*-* 02:30", "days", "27-01-14T01:30 27-01-15T01:30 27-01-16T01:30"},
	{"Mon *-*-1..7 09:00", "months", "27-02-01T08:00 27-03-01T08:00 27-04-05T07:00"},
	{"weekly Pacific/Auckland", "weeks", "27-01-17T11:00 27-01-24T11:00 27-01-31T11:00"},
	{"03-05 08:05:40", "years", "27-03-05T07:05 28-03-05T07:05 29-03-05T07:05"},
	{"*:0/15", "minutes", "27-01-13T10:15 27-01-13T10:30 27-01-13T10:45"},
}

// refused has texts, and the part of each that is to blame.
var refused = []struct{ text, part string }{
	{"0 9 * * * except holidays", "except holidays"},
	{"0 9 * * * in America/New_York", "in America/New_York"},
	{"0 9 * * * backup", "backup"},
	{"0 9 * * MOX", "MOX"},
	{"0 25 * * *", "25"},
	{"0 9 * *", ""},
	{"0 0 30 2 *", "30"},
	{"0 0 9 * * * /bin/job", "*"},
	{"0 1 * * * /bin/a\n0 2 * * * /bin/b", ""},
	{"0 9 * * *\nand on holidays", "and on holidays"},
	{"0 9 * * *\nCRON_TZ=Asia/Tokyo", "Asia/Tokyo"},
	{"@reboot", ""},
	{"@daily 09:00", "09:00"},
	{"0 0 9 ? * ?", "?"},
	{"cron(0 9 * * *)", "0 9 * * *"},
	{"cron(0 9 ? * 0 *)", "0"},
	{"rate(2 weeks)", "2 weeks"},
	{"rate(5 minutes) on weekdays", "on weekdays"},
	{"at(2027-02-30T09:00:00)", "2027-02-30T09:00:00"},
	{"at(2020-01-01T09:00:00)", ""},
	{"@every 500ms", "500ms"},
	{"@every soon", "soon"},
	{"H(5-70) * * * *", "H(5-70)"},
	{"H/90 * * * *", "H/90"},
	{"R0/PT1H", "R0"},
	{"R/P1M", "R/P1M"},
	{"R/2027-03-01T09:00Z/P1M2D", "R/2027-03-01T09:00Z/P1M2D"},
	{"R2/2020-03-01T09:00Z/PT1H", "R2/2020-03-01T09:00Z/PT1H"},
	{"FREQ=WEEKLY", "FREQ=WEEKLY"},
	{"FREQ=DAILY;BYEASTER=1", "BYEASTER=1"},
	{"FREQ=DAILY on weekdays", "FREQ=DAILY on weekdays"},
	{"DTSTART:20270301T090000\nRRULE:FREQ=DAILY\nEXRULE:FREQ=WEEKLY", "EXRULE"},
	{"DTSTART:20270301T090000\nRRULE:FREQ=DAILY\nRRULE:FREQ=WEEKLY", "RRULE"},
	{"BEGIN:VEVENT\nDTSTART:20270301T090000\nRRULE:FREQ=DAILY", ""},
	{"OnCalendar=*:*/5", "*/5"},
	{"OnCalendar=Fri..Mon", "Fri..Mon"},
	{"OnCalendar=*:*:0.5", "0.5"},
	{"OnCalendar=daily at noon", "at noon"},
	{"OnCalendar=*-02-30", "*-02-30"},
	{"OnCalendar=9:00 UTC\nOnCalendar=9:00 Asia/Tokyo", "Asia/Tokyo"},
	{"OnBootSec=5min", "OnBootSec"},
	{strings.Repeat("0 9 * * *\n", 51), ""},
	{"CRON_TZ=UTC CRON_TZ=Asia/Tokyo 0 9 * * *\n0 10 * * *", "CRON_TZ=Asia/Tokyo 0 9 * * *"},
	{"0 9 * * * (weekdays only)", "(weekdays only)"},
	{"0 9 * * * Europe/London /bin/job", "Europe/London /bin/job"},
}

func firstRuns(t *testing.T, read reading.Reading) string {
	t.Helper()
	var runs []string
	for _, at := range nextRuns(t, read.Trigger, berlin.Now, 3) {
		runs = append(runs, at.Format("06-01-02T15:04"))
	}
	return strings.Join(runs, " ")
}

func TestPastedTextsAreRead(t *testing.T) {
	for _, c := range pasted {
		read := mustRead(t, c.text, berlin)
		if kind := read.Trigger.Rules[0].Kind; kind != c.kind || firstRuns(t, read) != c.runs {
			t.Errorf("%q is a rule of %s with the runs %s; want %s and %s", c.text, kind, firstRuns(t, read), c.kind, c.runs)
		}
		untidy := "\ufeff  " + strings.ReplaceAll(c.text, "\n", "\r\n") + " \r\n\r\n"
		if again := mustRead(t, untidy, berlin); !reflect.DeepEqual(again, read) {
			t.Errorf("%q is %q, and %q when it is tidy", untidy, again.Words, read.Words)
		}
	}
}

func TestARefusalNamesThePartToBlame(t *testing.T) {
	for _, c := range refused {
		if refusal := refusalOf(t, c.text); refusal.Part != c.part || refusal.Message == "" {
			t.Errorf("%q: %q is blamed, want %q: %v", c.text, refusal.Part, c.part, refusal)
		}
	}
}

func TestNoWordAfterAScheduleIsDropped(t *testing.T) {
	for _, c := range pasted {
		// A command may have any words, and so may a list of units.
		if strings.Contains(strings.Join(mustRead(t, c.text, berlin).Assumed, ""), "command") || strings.Contains(c.text, "WantedBy") {
			continue
		}
		_ = refusalOf(t, c.text+" except holidays")
		_ = refusalOf(t, c.text+"\nexcept holidays")
	}
}

func TestWhereDialectsDisagreeTheReadingsAreOffered(t *testing.T) {
	for text, want := range map[string][]string{
		"0 0 9 ? * 2":            {"27-01-18T08:00 27-01-25T08:00 27-02-01T08:00", "27-01-19T08:00 27-01-26T08:00 27-02-02T08:00"},
		"0 0 9 ? * 6L *":         {"27-01-29T08:00 27-02-26T08:00 27-03-26T08:00", "27-01-30T08:00 27-02-27T08:00 27-03-27T08:00"},
		"30 9 * * 1 *":           {"27-01-13T10:09 27-01-13T11:09 27-01-13T12:09", "27-01-18T08:30 27-01-25T08:30 27-02-01T08:30"},
		"R/2027-01-30T09:00/P1M": {"27-01-30T08:00 27-02-28T08:00 27-03-30T07:00", "27-01-30T08:00 27-03-30T07:00 27-04-30T07:00"},
		"PT15M":                  {"27-01-13T10:22 27-01-13T10:37 27-01-13T10:52", "27-01-13T10:22"},
		"*/90 * * * *":           {"27-01-13T11:37 27-01-13T13:07 27-01-13T14:37"},
	} {
		var got []string
		for _, read := range refusalOf(t, text).Readings {
			got = append(got, firstRuns(t, read))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q offers %q, want %q", text, got, want)
		}
	}
}

func TestWhatIsAssumedIsSaid(t *testing.T) {
	for text, want := range map[string]string{
		"0 9 13 * 5": "either the date or the weekday", "0 0 * * * *": "is seconds", "0 1 * * * /bin/job": "command",
		"cron(0 9 ? * 2 *)": "read in Europe/Berlin", "rate(1 hour)": "from publishing", "FREQ=DAILY": "midnight",
		"OnCalendar=02:30": "jump over", "H 4 * * *": "becomes 46 4 * * *",
	} {
		if assumed := strings.Join(mustRead(t, text, berlin).Assumed, " "); !strings.Contains(assumed, want) {
			t.Errorf("%q assumes %q, want %q", text, assumed, want)
		}
	}
}

func TestHIsFixedForAFlowAndSpreadAcrossFlows(t *testing.T) {
	times := map[string]bool{}
	for i := range 200 {
		setting := berlin
		setting.Seed = fmt.Sprint("flow-", i)
		rule := mustRead(t, "H H(2-4) H * *", setting).Trigger.Rules[0]
		setting.Now = setting.Now.AddDate(0, 1, 1)
		if again := mustRead(t, "H H(2-4) H * *", setting).Trigger.Rules[0]; !reflect.DeepEqual(rule, again) {
			t.Fatalf("%+v became %+v", rule, again)
		}
		if rule.Time < "02:00" || rule.Time > "04:59" || rule.Days[0] > 28 {
			t.Errorf("H chose %+v", rule)
		}
		times[rule.Time] = true
	}
	if len(times) < 100 {
		t.Errorf("200 flows have only %d times", len(times))
	}
}

func TestEnglishIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"daily", "Monday 9:00", "9:30", "2027-03-01 09:00", "15 3 times", "Mon,Wed 9:00,17:00", "mon-fri 9:00..17:00", "9:00-17:00",
		"every day...", "at (about) noon", "1 15 and 28 of each month", "9 13 17 on weekdays", "schedule: every day", "10-15", "1 2 mon",
		"daily UTC", "@ 9am", "@noon daily", "24/7", "time: 9am", "every day at 9, timezone: UTC", "03/04 10:00", "1/2 9:00",
	} {
		if _, claimed, err := notation.Read(text, berlin); claimed {
			t.Errorf("%q was claimed: %v", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range pasted {
		f.Add(c.text)
	}
	for _, c := range refused {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read, claimed, err := notation.Read(text[:min(len(text), typed.MaxBytes)], berlin)
		if refusal, ok := errors.AsType[*reading.Refusal](err); err != nil && (!ok || refusal.Message == "") {
			t.Fatalf("%q: %#v", text, err)
		}
		if claimed && err == nil && (len(read.Trigger.Rules) == 0 || read.Notation == "") {
			t.Fatalf("%q: %+v", text, read)
		}
		if read, err := typed.Read(text, berlin); claimed && err == nil {
			nextRuns(t, read.Trigger, berlin.Now, 2)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, c := range pasted {
		b.Run(strings.ReplaceAll(c.text, "/", "|"), func(b *testing.B) {
			for b.Loop() {
				if _, err := typed.Read(c.text, berlin); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
