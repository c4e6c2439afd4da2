package notation

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/typed/reading"
	"belfry/internal/zone"
)

const systemd = "systemd"

var systemdNotation = notation{name: systemd, claims: isSystemd, read: (*draft).readSystemd}

var shorthands = map[string]string{
	"minutely": "*:*", "hourly": "*:00", "daily": "00:00", "weekly": "Mon", "monthly": "*-01", "quarterly": "01,04,07,10-01",
	"semiannually": "01,07-01", "semi-annually": "01,07-01", "biannually": "01,07-01", "bi-annually": "01,07-01",
	"yearly": "01-01", "annually": "01-01",
}

const weekdayPattern = `(?:mon(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|fri(?:day)?|sat(?:urday)?|sun(?:day)?)`

var (
	// eventShape matches weekdays, a date, a time and a zone, any of which may be missing.
	eventShape = regexp.MustCompile(`(?i)^(?:(` + weekdayPattern + `(?:(?:,|-|\.\.)` + weekdayPattern + `)*),? )?` +
		`(?:([\d*][\d*,./]*(?:[-~][\d*,./]+){1,2}) )?(?:([\d*][\d*,./]*(?::[\d*,./]+){1,2}) )?(?:([a-z][\w/+-]*) )?$`)
	// listOfTimes is how a person writes two times, which systemd would read as hour, minutes and seconds.
	listOfTimes  = regexp.MustCompile(`^\d+:\d+(,|\.\.)\d+:\d+$`)
	calendarTerm = regexp.MustCompile(`^(\d+)(\.0+)?(?:\.\.(\d+)(\.0+)?)?(?:/(\d+)(\.0+)?)?$`)
	fraction     = regexp.MustCompile(`\d\.\d`)
	unixTime     = regexp.MustCompile(`^@(\d{1,10})$`)
)

// isSystemd claims a calendar event without OnCalendar= only if it has something that English lacks.
func isSystemd(l line) bool {
	if l.key != "" && isTimerKey(l.key) {
		return l.tool == systemd
	}
	words := strings.Fields(l.text)
	if len(words) == 2 && shorthands[strings.ToLower(words[0])] != "" {
		return areaAndPlace.MatchString(words[1])
	}
	parts := eventShape.FindStringSubmatch(strings.Join(words, " ") + " ")
	if parts == nil {
		return len(l.text) > len("@12345678") && unixTime.MatchString(l.text)
	}
	dateAndTime := parts[2] + " " + parts[3]
	if strings.ContainsAny(dateAndTime, "*~") {
		return true
	}
	if listOfTimes.MatchString(parts[3]) || parts[4] != "" && !isZoneName(parts[4]) {
		return false
	}
	monthAndDay := strings.Count(parts[2], "-") == 1 && strings.Count(parts[3], ":") == 2
	return monthAndDay || strings.Contains(parts[1]+dateAndTime, "..") || strings.Contains(parts[3], "/") ||
		parts[3] != "" && strings.Contains(dateAndTime, ",")
}

func (d *draft) readSystemd(l line) error {
	if isTimerKey(l.key) {
		return d.readDirective(Directive{Name: l.key, Value: l.text})
	}
	return d.readEvent(l.text)
}

// readEvent reads a calendar event, as systemd.time(7) defines it.
func (d *draft) readEvent(text string) error {
	d.skipsGaps = true
	// An event's zone is its own.
	defer func(before string) { d.namedZone = before }(d.namedZone)
	words := strings.Fields(text)
	if last := len(words) - 1; last > 0 && isEventZone(words[last]) {
		if err := d.enterZone(words[last]); err != nil {
			return err
		}
		words = words[:last]
	}
	event := strings.Join(words, " ")
	if stamp := unixTime.FindStringSubmatch(event); stamp != nil {
		unix, _ := strconv.ParseInt(stamp[1], 10, 64) // Ten digits fit.
		event = time.Unix(unix, 0).In(d.location()).Format(time.DateTime)
	} else if meaning, ok := shorthands[strings.ToLower(event)]; ok {
		event = meaning
	}
	g, err := parseEvent(event)
	if err != nil {
		return err
	}
	if !g.comes() {
		return reading.Refuse(text, "the date in %.40q never comes, so it would never run", text)
	}
	if len(g.values[months]) == 1 && len(g.values[days]) == 1 && g.values[days][0] <= 12 && strings.Count(event, "-") == 1 && event == text {
		d.assume("As in systemd, the month comes before the day.")
	}
	return d.addGrid(g)
}

func isEventZone(word string) bool {
	if word[0] <= '9' {
		return false
	}
	_, err := zone.Load(word)
	return err == nil || areaAndPlace.MatchString(word)
}

func parseEvent(event string) (grid, error) {
	parts := eventShape.FindStringSubmatch(event + " ")
	if parts == nil || parts[4] != "" {
		part := unreadPart(event)
		return grid{}, reading.Refuse(part, "%.40q is not part of a systemd calendar event, which is written like Mon..Fri *-*-* 09:00 Europe/London", part)
	}
	written := [fieldCount]string{years: "*", months: "*", days: "*", hours: "0", minutes: "0", seconds: "0"}
	date := strings.FieldsFunc(parts[2], func(r rune) bool { return r == '-' || r == '~' })
	copy(written[days+1-len(date):], date)
	if parts[3] != "" {
		copy(written[hours:], strings.Split(parts[3], ":"))
	}
	fromEnd := strings.Contains(parts[2], "~")
	if fromEnd && strings.Index(parts[2], "~") != strings.LastIndexAny(parts[2], "-~") {
		return grid{}, reading.Refuse(parts[2], "~ can stand only before the day, as in *-*~1 for the last day of the month")
	}
	g := grid{values: everyValue}
	for field, text := range written {
		var err error
		switch {
		case field == weekdays && parts[1] != "":
			g.values[field], err = parseWeekdays(parts[1])
		case field != weekdays && text != "*":
			g.values[field], err = parseComponent(text, field, fromEnd && field == days)
		}
		if err != nil {
			return grid{}, err
		}
	}
	return g, nil
}

// unreadPart is the event from the first word that does not fit.
func unreadPart(event string) string {
	words := strings.Fields(event)
	if len(words) > 1 && shorthands[strings.ToLower(words[0])] != "" {
		return strings.Join(words[1:], " ")
	}
	for i := range words {
		parts := eventShape.FindStringSubmatch(strings.Join(words[:i+1], " ") + " ")
		if parts == nil || parts[4] != "" {
			return strings.Join(words[i:], " ")
		}
	}
	return event
}

func parseWeekdays(text string) ([]int, error) {
	week := []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
	var values []int
	for term := range strings.SplitSeq(text, ",") {
		ends := strings.Split(strings.ReplaceAll(strings.ToLower(term), "..", "-"), "-")
		first := slices.Index(week, ends[0][:3])
		last := slices.Index(week, ends[len(ends)-1][:3])
		if len(ends) > 2 || first > last {
			return nil, reading.Refuse(term, "%.40q is not a range in systemd, whose week runs from Monday to Sunday", term)
		}
		for n := first; n <= last; n++ {
			values = append(values, (n+1)%7)
		}
	}
	return sorted(values), nil
}

var fieldNames = [fieldCount]string{years: "year", months: "month", days: "day", hours: "hour", minutes: "minute", seconds: "second"}

// parseComponent reads a list of values, ranges and repetitions.
func parseComponent(text string, field int, fromEnd bool) ([]int, error) {
	var values []int
	for term := range strings.SplitSeq(text, ",") {
		more, err := parseTerm(term, field, fromEnd)
		if err != nil {
			return nil, err
		}
		values = append(values, more...)
	}
	return sorted(values), nil
}

func parseTerm(term string, field int, fromEnd bool) ([]int, error) {
	lowest := everyValue[field][0]
	highest := slices.Max(everyValue[field])
	if fromEnd {
		highest = 28
	}
	parts := calendarTerm.FindStringSubmatch(term)
	switch {
	case parts == nil && field == seconds && fraction.MatchString(term):
		return nil, reading.Refuse(term, "%.20q has a fraction of a second, and Belfry plans whole seconds", term)
	case strings.HasPrefix(term, "*/"):
		return nil, reading.Refuse(term, "systemd has no step after a star; write %d%.20s", lowest, term[1:])
	case parts == nil || field != seconds && parts[2]+parts[4]+parts[6] != "":
		return nil, reading.Refuse(term, "%.20q is not a value, a range such as 1..5 or a repetition such as 1/5 for the %s", term, fieldNames[field])
	}
	first := componentValue(parts[1], field)
	last := first
	if parts[3] != "" {
		last = componentValue(parts[3], field)
	}
	step := 1
	if parts[5] != "" {
		step = number(parts[5])
	}
	// Only the last value that a step reaches has to be in range.
	if first < lowest || first > last || last-(last-first)%max(step, 1) > highest {
		return nil, reading.Refuse(term, "%.20q is out of range or runs backwards; the %s is from %d to %d", term, fieldNames[field], lowest, highest)
	}
	// A repetition without an end goes on to the end of the field, which from the end of the month is day 1.
	isEndless := parts[5] != "" && parts[3] == ""
	if isEndless && fromEnd {
		first = 1 + (last-1)%max(step, 1)
	} else if isEndless {
		last = highest
	}
	if step == 0 || isEndless && first+step > last {
		return nil, reading.Refuse(term, "%.20q never repeats within the range of the %s, so systemd refuses it", term, fieldNames[field])
	}
	values := stepping(first, last, step)
	if fromEnd {
		for i := range values {
			values[i] = -values[i]
		}
	}
	return values, nil
}

// componentValue reads a year of two digits as one from 1970 to 2069.
func componentValue(digits string, field int) int {
	n := number(digits)
	switch {
	case field != years || n >= 100:
		return n
	case n < 70:
		return n + 2000
	}
	return n + 1900
}
