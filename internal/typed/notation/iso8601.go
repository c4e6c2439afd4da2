package notation

import (
	"cmp"
	"fmt"
	"regexp"
	"sort"
	"strings"
	"time"

	"belfry/internal/recur"
	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
	"belfry/internal/zone"
)

var isoNotation = notation{name: "ISO 8601", claims: isISO, read: (*draft).readISO}

var (
	isoSign   = regexp.MustCompile(`(?i)^(R-?\d*/|PT?\d[\d.,]*[YMWDHS])\S*$`)
	isoRepeat = regexp.MustCompile(`^R(-1|\d*)/([^/]+)(?:/([^/]+))?$`)
)

func isISO(l line) bool { return isoSign.MatchString(l.text) }

// A repeat is an ISO 8601 repeating interval. It runs when each of its intervals begins.
type repeat struct {
	text string
	// count is 0 for no limit.
	count      int
	start, end *moment
	length     isoDuration
}

func (d *draft) readISO(l line) error {
	if len(d.trigger.Rules)+len(d.grids) > 0 {
		return reading.Refuse(l.text, "an ISO 8601 repeat stands alone; give %.40q its own trigger", l.text)
	}
	d.standsAlone = true
	text := strings.ToUpper(l.text)
	if text[0] == 'P' {
		return d.readBareDuration(text)
	}
	r, err := d.parseRepeat(text)
	switch {
	case err != nil:
		return err
	case r.length.months > 0 && r.length.elapsed() > 0:
		return reading.Refuse(l.text, "months together with days or hours make no steady schedule; give one or the other")
	case r.start == nil && r.end == nil:
		return d.addUnanchored(r)
	case r.length.months > 0:
		return d.addMonthly(r)
	case r.length.clock == 0 && r.anchor().loc == nil:
		return d.addDaily(r)
	}
	return d.addElapsed(r)
}

func (r repeat) anchor() moment {
	if r.start != nil {
		return *r.start
	}
	return *r.end
}

func (d *draft) parseRepeat(text string) (repeat, error) {
	parts := isoRepeat.FindStringSubmatch(text)
	if parts == nil {
		return repeat{}, reading.Refuse(text, "%.60q is not an ISO 8601 repeat, which is written like R5/2027-03-01T09:00:00Z/PT6H", text)
	}
	r := repeat{text: text}
	if parts[1] != "" && parts[1] != "-1" {
		r.count = number(parts[1])
		if r.count == 0 || r.count > recur.MaxCount {
			return r, reading.Refuse("R"+parts[1], "the number after R must be from 1 to %d, or left out for no end", recur.MaxCount)
		}
		d.assume("R%d is read as the number of runs in all.", r.count)
	}
	var err error
	first := parts[2]
	second := parts[3]
	switch {
	case first[0] == 'P':
		r.length, err = parseISODuration(first)
		if err == nil && second != "" {
			d.assume("It runs when each interval begins, so the last run is one interval before the end.")
			r.end, err = parseISOMoment(second)
		}
		return r, err
	case second == "":
		return r, reading.Refuse(first, "%.40q needs a duration after it, as in /P1D", first)
	}
	r.start, err = parseISOMoment(first)
	if err != nil {
		return r, err
	}
	if r.start.dateOnly {
		d.assume(atMidnight)
	}
	if second[0] == 'P' {
		r.length, err = parseISODuration(second)
		return r, err
	}
	end, err := parseISOMoment(second)
	if err != nil {
		return r, err
	}
	d.assume("The two dates are the first interval, so it repeats at the distance between them.")
	r.length = distance(*r.start, *end)
	return r, nil
}

// distance reads an end without an offset as having the start's.
func distance(start, end moment) isoDuration {
	length := end.wall.Sub(start.wall)
	if start.loc != nil && end.loc != nil {
		length = end.instant(nil).Sub(start.instant(nil))
	}
	if length > 0 && length%day == 0 {
		return isoDuration{days: length}
	}
	return isoDuration{clock: length}
}

func (d *draft) readBareDuration(text string) error {
	length, err := parseISODuration(text)
	if err != nil {
		return err
	}
	answer, err := d.ask(question{
		part: text, message: fmt.Sprintf("%.30s is a length of time, and does not say whether it repeats; choose, or write R/%.30[1]s", text),
		meanings: []string{"It repeats.", "It is a delay before one run."},
	})
	if err != nil {
		return err
	}
	if answer == 0 || length.months > 0 {
		return d.addUnanchored(repeat{text: text, length: length})
	}
	delay, err := periodOf(text, length.elapsed())
	if err != nil {
		return err
	}
	return d.addRule(schedule.Rule{Kind: "once", In: delay})
}

func (d *draft) addUnanchored(r repeat) error {
	if r.length.months > 0 {
		return reading.Refuse(r.text, "a repeat of months or years needs a start, as in R/2027-03-01T09:00/P1M")
	}
	d.trigger.MaxRuns = r.count
	return d.addInterval(r.text, r.length.elapsed())
}

// addElapsed starts at the next run, as an interval whose start has passed would also run on publishing.
func (d *draft) addElapsed(r repeat) error {
	period, err := periodOf(r.text, r.length.elapsed())
	if err != nil {
		return err
	}
	step := int64(r.length.elapsed() / time.Second)
	anchor := r.anchor().instant(d.location()).Unix()
	now := d.setting.Now.Unix()
	first := anchor
	last := anchor + int64(r.count-1)*step
	if r.end != nil {
		last = anchor - step
		first = anchor - int64(r.count)*step
	}
	if first <= now || r.end != nil && r.count == 0 {
		first = now + step - ((now-anchor)%step+step)%step
	}
	if end := time.Unix(last, 0); (r.count > 0 || r.end != nil) && end.Year() <= 2199 {
		if first > last {
			return reading.Refuse(r.text, "the last time of this repeat has passed")
		}
		d.trigger.NotAfter = schedule.FormatTime(end, d.location())
	}
	return d.addRule(schedule.Rule{Kind: "interval", Period: period, Start: schedule.FormatTime(time.Unix(first, 0), d.location())})
}

// addDaily keeps the time of day of a start that has no offset.
func (d *draft) addDaily(r repeat) error {
	if _, err := periodOf(r.text, r.length.days); err != nil {
		return err
	}
	if r.length.days%day != 0 {
		return d.addElapsed(r)
	}
	count := int(r.length.days / day)
	rule := recur.Rule{Freq: recur.Daily, Interval: count}
	if count%7 == 0 {
		rule = recur.Rule{Freq: recur.Weekly, Interval: count / 7}
	}
	return d.addCounted(r, rule)
}

func (d *draft) addMonthly(r repeat) error {
	anchor := r.anchor()
	if anchor.loc != nil {
		if err := d.enterOffset(anchor); err != nil {
			return err
		}
	}
	rule := recur.Rule{Freq: recur.Monthly, Interval: r.length.months}
	date := anchor.wall.Day()
	if r.length.months%12 == 0 {
		rule = recur.Rule{Freq: recur.Yearly, Interval: r.length.months / 12, Months: []int{int(anchor.wall.Month())}}
	}
	rule.MonthDays = []int{date}
	if date <= 28 || rule.Freq == recur.Yearly && anchor.wall.Month() != time.February {
		return d.addCounted(r, rule)
	}
	if r.end != nil {
		return reading.Refuse(r.text, "months counted back from day %d have no one meaning; give the start instead", date)
	}
	answer, err := d.ask(question{
		part: r.text, message: fmt.Sprintf("some months have no day %d, and ISO 8601 does not say what happens in them; choose one", date),
		meanings: []string{"A month that is too short runs on its last day.", "A month that is too short has no run."},
	})
	if err != nil {
		return err
	}
	if answer == 0 && date == 31 {
		rule.MonthDays = []int{-1}
	} else if answer == 0 {
		rule.MonthDays = between(28, date)
		rule.Positions = []int{-1}
	}
	return d.addCounted(r, rule)
}

// addCounted gives a recurrence the repeat's bounds.
func (d *draft) addCounted(r repeat, rule recur.Rule) error {
	if r.start != nil {
		rule.Count = r.count
		return d.addRecurrence(rule, r.start.wall, true)
	}
	back := func(steps int) time.Time {
		return r.end.wall.AddDate(0, -steps*r.length.months, -steps*int(r.length.days/day))
	}
	// Only as far back as today matters.
	most := cmp.Or(r.count, recur.MaxCount)
	steps := 1 + sort.Search(most-1, func(n int) bool { return back(n + 1).Before(d.setting.Now.Add(-day)) })
	rule.Count = steps
	return d.addRecurrence(rule, back(steps), true)
}

// steadyZones have an offset that is not whole hours, and never change their clocks.
var steadyZones = strings.Fields("Asia/Kolkata Asia/Kathmandu Asia/Yangon Asia/Kabul Asia/Tehran Australia/Darwin Australia/Eucla Pacific/Marquesas")

// enterOffset finds a zone that always has the moment's offset, as the first of a month depends on it.
func (d *draft) enterOffset(m moment) error {
	_, offset := m.instant(nil).In(m.loc).Zone()
	if offset == 0 {
		return d.enterZone("UTC")
	}
	d.assume("The offset %s holds all year, whatever the clocks do.", zone.FormatOffset(offset))
	if offset%3600 == 0 {
		return d.enterZone(fmt.Sprintf("Etc/GMT%+d", -offset/3600))
	}
	for _, name := range steadyZones {
		if loc, err := zone.Load(name); err == nil && zone.Wall(m.instant(nil), loc).Equal(m.wall) {
			return d.enterZone(name)
		}
	}
	return reading.Refuse("", "no zone keeps the offset %s all year; leave it out, and choose the trigger's zone", zone.FormatOffset(offset))
}
