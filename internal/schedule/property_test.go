package schedule_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/teambition/rrule-go"

	"belfry/internal/calendar"
	"belfry/internal/schedule"
	"belfry/internal/zone"
)

// dice draws triggers from a fixed seed.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(2027, 3))} }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

var dayNames = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}

func (d dice) zone() string {
	return pick(d, "UTC", "America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu", "America/Nuuk", "Africa/Cairo")
}

func (d dice) clock() string {
	return fmt.Sprintf("%02d:%02d", pick(d, 0, 1, 2, 23, d.IntN(24)), pick(d, 0, 30, d.IntN(60)))
}

func (d dice) clocks() []string {
	return []string{d.clock(), d.clock(), pick(d, "02:00", "03:00", d.clock())}
}

// months has at least so many.
func (d dice) months(least int) (names []string) {
	for range pick(d, least, 3, 8) {
		names = append(names, schedule.MonthValue(time.Month(1+d.IntN(12))))
	}
	return names
}

func (d dice) recurrence() schedule.Rule {
	return schedule.Rule{Kind: "rrule", Start: pick(d, "1997-09-02 ", "2025-12-31 ", "2027-03-13 ") + d.clock(), Expr: pick(d,
		"FREQ=MINUTELY;INTERVAL=20", "FREQ=MINUTELY;INTERVAL=90", "FREQ=MINUTELY;INTERVAL=30;BYHOUR=1,2,3;BYDAY=SA,SU", "FREQ=HOURLY;INTERVAL=3",
		"FREQ=HOURLY;INTERVAL=5;COUNT=90000", "FREQ=DAILY;BYHOUR=1,2,3;BYMINUTE=0,30", "FREQ=DAILY;INTERVAL=10;UNTIL=20290101T000000Z",
		"FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;WKST=SU", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "FREQ=MONTHLY;INTERVAL=3;BYDAY=1MO,-2FR",
		"FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13", "FREQ=YEARLY;BYWEEKNO=1,-1;BYDAY=MO", "FREQ=YEARLY;BYMONTH=3,10;BYDAY=-1SU", "FREQ=YEARLY;BYYEARDAY=100,-1",
	)}
}

// moment is often just before a clock change.
func (d dice) moment(name string) time.Time {
	at := utc("2026-01-01 00:00").Add(time.Duration(d.Int64N(4*365*86400)) * time.Second)
	loc, _ := zone.Load(name)
	if change, ok := zone.NextChange(at, loc); ok && d.IntN(2) == 0 {
		return change.At.Add(-time.Duration(d.IntN(3*86400)) * time.Second)
	}
	return at
}

func (d dice) rule() schedule.Rule {
	every := func(limit int) *int { return new(1 + d.IntN(pick(d, 2, limit))) }
	return pick(d,
		schedule.Rule{Kind: "days", Every: every(400), Times: d.clocks(), Months: d.months(0)},
		schedule.Rule{Kind: "weeks", Every: every(5), Times: d.clocks(), Months: d.months(0), Weekdays: []string{pick(d, dayNames...)}},
		schedule.Rule{Kind: "months", Times: d.clocks(), Months: d.months(1), Nth: pick(d, 1, 3, -1), Day: pick(d, "business", "tue")},
		schedule.Rule{Kind: "years", Every: every(4), Times: d.clocks(), Months: d.months(1), Days: []int{1 + d.IntN(29), -1 - d.IntN(3)}},
		schedule.Rule{Kind: "years", Every: every(4), Time: d.clock(), Months: d.months(1), Nth: pick(d, 1, 4, -1), Day: pick(d, "business", "sun")},
		d.recurrence(),
		d.recurrence(),
		schedule.Rule{Kind: "seconds", Every: every(59)},
		schedule.Rule{Kind: "minutes", Every: every(59)},
		schedule.Rule{Kind: "hours", Every: every(23), Minute: d.IntN(60)},
		schedule.Rule{Kind: "days", Every: every(31), Time: d.clock()},
		schedule.Rule{Kind: "weeks", Every: every(52), Time: d.clock(), Weekdays: []string{pick(d, dayNames...), pick(d, dayNames...)}},
		schedule.Rule{Kind: "months", Every: every(60), Time: d.clock(), Days: []int{1 + d.IntN(31), -1 - d.IntN(28)}},
		schedule.Rule{Kind: "months", Every: every(60), Time: d.clock(), Nth: pick(d, 1, 2, 4, -1, -2), Day: pick(d, dayNames...)},
		schedule.Rule{Kind: "months", Every: every(60), Time: d.clock(), Nth: pick(d, 1, 3, 20, -1), Day: "business"},
		schedule.Rule{Kind: "interval", Period: pick(d, "47m", "5h", "1d", "36h", "2w")},
		schedule.Rule{Kind: "cron", Expr: pick(d, "30 2 * * *", "*/20 0-3 * * *", "0 1,23 * * 6,0", "15 9 L * *")},
	)
}

func (d dice) trigger() (schedule.Trigger, time.Time) {
	t := schedule.Trigger{
		Timezone: d.zone(), Rules: []schedule.Rule{d.rule()}, Calendar: pick(d, "", "us", "gb"),
		NonBusinessDay: pick(d, "run", "skip", "previous", "next"), DSTGap: pick(d, "shift", "skip"),
	}
	now := d.moment(t.Timezone)
	if d.IntN(3) == 0 {
		t.Window = &schedule.Window{From: d.clock(), To: "14:07:30", Weekdays: dayNames[d.IntN(4):]}
	}
	if d.IntN(3) == 0 {
		t.SkipDates = []string{now.AddDate(0, 0, d.IntN(4)).Format(time.DateOnly)}
	}
	return t, now
}

func TestEveryInstantBetweenTwoTimesHasTheSameNeighbours(t *testing.T) {
	d := newDice()
	for range 1500 {
		written, now := d.trigger()
		p := compile(t, written, schedule.Env{Now: now})
		times := take(p.Times(now), 12)
		for i := 1; i < len(times); i++ {
			earlier, later := times[i-1], times[i]
			gap := later.At.Sub(earlier.At)
			if gap <= 0 || !earlier.At.After(now) {
				t.Fatalf("%+v at %s: %s is followed by %s", written, now, earlier.At, later.At)
			}
			for _, into := range []time.Duration{1, time.Duration(1 + d.Int64N(int64(gap-1))), gap - 1} {
				between := earlier.At.Add(into)
				next := take(p.Times(between), 1)
				previous, _ := p.Previous(0, between)
				if !slices.Equal(described(next), described(times[i:i+1])) || !previous.Equal(earlier.At) {
					t.Fatalf("%+v %+v at %s: around %s lie %s and %v, not %s and %v", written, written.Rules, now, between, previous, next, earlier.At, later)
				}
			}
		}
	}
}

func TestThePreviewIsWhatFires(t *testing.T) {
	d := newDice()
	for range 300 {
		written, now := d.trigger()
		written.Rules = append(written.Rules, d.rule())
		written.Rules = slices.DeleteFunc(written.Rules, func(r schedule.Rule) bool { return r.Kind == "seconds" })
		written.Rules = append(written.Rules, schedule.Rule{Kind: "hours"})
		p := compile(t, written, schedule.Env{Now: now})
		var shown, fired []schedule.Time
		for _, e := range p.Preview(5).Entries {
			if e.Skip == "" {
				shown = append(shown, e.Time)
			}
		}
		for next := range p.Times(now) {
			if next.Skip == "" {
				fired = append(fired, next)
			}
			if len(fired) == 5 || next.At.After(now.AddDate(11, 0, 0)) {
				break
			}
		}
		if !slices.Equal(described(shown), described(fired)) {
			t.Fatalf("%+v at %s: shown %q, fired %q", written, now, described(shown), described(fired))
		}
	}
}

// The reference moves each of a rule's plain times by itself, and sorts them.
func TestMovesAgreeWithMovingEachTime(t *testing.T) {
	d := newDice()
	holidays, _ := calendar.Builtin("gb")
	for range 400 {
		plain := schedule.Trigger{Timezone: d.zone(), Calendar: "gb", Rules: []schedule.Rule{d.rule()}}
		if r := &plain.Rules[0]; r.Kind == "seconds" || r.Kind == "minutes" {
			r.Kind, r.Every = "minutes", new(20+d.IntN(40))
		}
		now, moving, step := d.moment(plain.Timezone), plain, pick(d, -1, 1)
		moving.NonBusinessDay = map[int]string{-1: "previous", 1: "next"}[step]
		p, until := compile(t, plain, schedule.Env{Now: now}), now.AddDate(0, 0, 12)
		want := map[string]bool{}
		for next := range p.RunsBetween(now.AddDate(0, 0, -7), until.AddDate(0, 0, 7)) {
			at := next.At
			for wall := zone.Wall(next.Nominal, next.Nominal.Location()); !holidays.IsBusinessDay(wall); {
				wall = wall.AddDate(0, 0, step)
				at, _ = zone.Resolve(wall, p.Location())
			}
			if at.After(now) && !at.After(until) {
				want[show(at)] = true
			}
		}
		var got []string
		for next := range compile(t, moving, schedule.Env{Now: now}).RunsBetween(now, until) {
			got = append(got, show(next.At))
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("%+v at %s: got %q, want %q", moving, now, got, slices.Sorted(maps.Keys(want)))
		}
	}
}

// RRULE is asked in wall time, where it knows no clock changes, and for uneven steps in UTC.
func TestEveryNAgreesWithRRULE(t *testing.T) {
	d, compared := newDice(), 0
	for range 2400 {
		r := d.rule()
		written := schedule.Trigger{Timezone: d.zone(), Rules: []schedule.Rule{r}}
		now := d.moment(written.Timezone)
		p := compile(t, written, schedule.Env{Now: now})
		options, inWallTime, ok := asRRULE(r, now, p.Location())
		if !ok {
			continue
		}
		oracle, err := rrule.NewRRule(options)
		if err != nil {
			t.Fatal(err)
		}
		var want []string
		for next := oracle.Iterator(); len(want) < 4; {
			at, more := next()
			if inWallTime {
				at, _ = zone.Resolve(at, p.Location())
			}
			if !more || at.Year() > 2199 {
				break
			} else if at.After(now) {
				want = append(want, show(at))
			}
		}
		var got []string
		for _, next := range take(p.Times(now), 4) {
			got = append(got, show(next.At))
		}
		if compared++; !slices.Equal(got, want) {
			t.Fatalf("%s at %s: got %q, want %q", schedule.Summary(written), now, got, want)
		}
	}
	if compared < 1000 {
		t.Errorf("compared only %d rules", compared)
	}
}

func TestSeveralTimesAreTheTimesOfSeveralRules(t *testing.T) {
	d := newDice()
	for range 1500 {
		together, now := d.trigger()
		if len(together.Rules[0].Times) == 0 {
			continue
		}
		together.NonBusinessDay = "run"
		together.DSTGap = "shift"
		apart := together
		apart.Rules = nil
		for _, clock := range together.Rules[0].Times {
			single := together.Rules[0]
			single.Times = nil
			single.Time = clock
			apart.Rules = append(apart.Rules, single)
		}
		env := schedule.Env{Now: now}
		got := instants(take(compile(t, together, env).Runs(now), 8))
		want := slices.Compact(instants(take(compile(t, apart, env).Runs(now), 24)))
		if !slices.Equal(got, want[:min(len(want), 8)]) {
			t.Fatalf("%s at %s: got %q, want %q", schedule.Summary(together), now, got, want)
		}
	}
}

func instants(times []schedule.Time) (shown []string) {
	for _, next := range times {
		shown = append(shown, show(next.At))
	}
	return shown
}

func asRRULE(r schedule.Rule, anchor time.Time, loc *time.Location) (o rrule.ROption, inWallTime, ok bool) {
	if r.Kind == "rrule" {
		// Sub-daily rules may follow the clock, and the oracle would walk them from their start.
		parsed, _ := rrule.StrToROption(r.Expr)
		parsed.Dtstart = utc(r.Start)
		return *parsed, true, parsed.Freq < rrule.DAILY
	}
	if r.Every == nil {
		return o, false, false
	}
	wall := zone.Wall(anchor, loc)
	o.Interval = *r.Every
	switch r.Kind {
	case "seconds":
		o.Freq, o.Dtstart = rrule.SECONDLY, anchor.UTC()
		return o, false, 60%o.Interval != 0
	case "minutes":
		o.Freq, o.Dtstart = rrule.MINUTELY, anchor.UTC().Truncate(time.Minute)
		return o, false, 60%o.Interval != 0
	case "hours":
		o.Freq, o.Dtstart = rrule.HOURLY, anchor.UTC().Truncate(time.Minute).Add(time.Duration(r.Minute-wall.Minute())*time.Minute)
		return o, false, 24%o.Interval != 0
	}
	if len(r.Times) > 0 || (r.Kind == "years" && r.Day == "business") {
		return o, false, false
	}
	for _, name := range r.Months {
		month, _ := schedule.Month(name)
		o.Bymonth = append(o.Bymonth, int(month))
	}
	clock, _ := time.Parse("15:04", r.Time)
	o.Freq = map[string]rrule.Frequency{"days": rrule.DAILY, "weeks": rrule.WEEKLY, "months": rrule.MONTHLY, "years": rrule.YEARLY}[r.Kind]
	o.Dtstart, o.Wkst = wall.Truncate(24*time.Hour), rrule.MO
	o.Byhour, o.Byminute, o.Bymonthday = []int{clock.Hour()}, []int{clock.Minute()}, r.Days
	weekdays := []rrule.Weekday{rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR, rrule.SA, rrule.SU}
	for _, name := range r.Weekdays {
		o.Byweekday = append(o.Byweekday, weekdays[slices.Index(dayNames, name)])
	}
	if r.Day == "business" {
		o.Byweekday, o.Bysetpos = weekdays[:5], []int{r.Nth}
	} else if r.Day != "" {
		o.Byweekday = append(o.Byweekday, weekdays[slices.Index(dayNames, r.Day)].Nth(r.Nth))
	}
	return o, true, true
}

func TestPinningKeepsEveryTime(t *testing.T) {
	d := newDice()
	for range 1000 {
		written, activated := d.trigger()
		if written.Rules[0].Kind == "interval" {
			continue
		}
		live, later := compile(t, written, schedule.Env{Now: activated}), activated.AddDate(0, 0, 10+d.IntN(100))
		elsewhere := compile(t, schedule.Pin(written, live.States()), schedule.Env{Now: later})
		if got, want := described(take(elsewhere.Times(later), 4)), described(take(live.Times(later), 4)); !slices.Equal(got, want) {
			t.Fatalf("%+v at %s: got %q, want %q", written, activated, got, want)
		}
	}
}

func TestSwitchingKindAlwaysGivesAValidRule(t *testing.T) {
	d := newDice()
	for range 200 {
		r := pick(d, schedule.Rule{}, schedule.Rule{Kind: "once", At: "2027-03-01 09:00"}, d.rule(), d.rule(), d.rule())
		for range 6 {
			r = schedule.Switch(r, pick(d, schedule.Kinds()...))
			compile(t, schedule.Trigger{Rules: []schedule.Rule{r}}, schedule.Env{})
		}
	}
}
