package notation

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"belfry/internal/typed/reading"
	"belfry/internal/zone"
)

// A property is one line of iCalendar, such as DTSTART;TZID=Europe/Paris:20270301T090000.
type property struct{ name, zone, value string }

// An event holds the properties that decide its times.
type event struct {
	start                *property
	rules, added, except []property
}

var (
	iCalendarSign = regexp.MustCompile(`(?i)\b(BEGIN:V|(DTSTART|RRULE|RDATE|EXDATE)[:;]|FREQ ?=)`)
	// timeProperty finds lines that were run together, as a box for one line leaves them.
	timeProperty  = regexp.MustCompile(`(?i)(\\r)?(\\n)?(DTSTART|DTEND|RRULE|EXRULE|RDATE|EXDATE)(:|;TZID|;VALUE)`)
	foldedLine    = regexp.MustCompile(`\n .*`)
	propertyStart = regexp.MustCompile(`^\s*[A-Z][A-Z-]{2,}(:|;[A-Z-]+=[^;:]*[;:])`)
	contentLine   = regexp.MustCompile(`^([A-Za-z][\w-]*)((?:;[\w-]+=(?:"[^"]*"|[^";:])*)*):(.*)$`)
	zoneParameter = regexp.MustCompile(`(?i);TZID=("[^"]*"|[^;]*)`)
	// inlinePart is how some libraries put the start and its zone among a rule's parts.
	inlinePart       = regexp.MustCompile(`(?i)(?:^|;)(DTSTART|TZID)=([^;]*)`)
	repeatedRuleName = regexp.MustCompile(`(?i)^["']?rrule["']?: *(["'].*)`)
)

// describing names properties that say nothing of when an event begins.
var describing = strings.Fields("DTEND DURATION DTSTAMP SUMMARY DESCRIPTION LOCATION UID SEQUENCE CREATED LAST-MODIFIED TRANSP STATUS CLASS")

func isICalendar(text string) bool { return iCalendarSign.MatchString(text) }

func contentLines(text string) []string {
	text = foldedLine.ReplaceAllStringFunc(text, func(folded string) string {
		// A line that is only indented begins with a name of its own.
		if propertyStart.MatchString(folded) {
			return folded
		}
		return folded[len("\n "):]
	})
	if quoted := repeatedRuleName.FindStringSubmatch(text); quoted != nil {
		text = quoted[1]
	}
	if !strings.Contains(strings.ToUpper(text), "BEGIN:") {
		text = timeProperty.ReplaceAllString(strings.Trim(text, "[]"), "\n$3$4")
	}
	var lines []string
	for l := range strings.Lines(text) {
		l = strings.Trim(l, "\"'`, \n")
		if l != "" && l[0] != '#' {
			lines = append(lines, l)
		}
	}
	return lines
}

func parseProperty(text string) (property, bool) {
	if strings.Contains(strings.ToUpper(text), "FREQ") && !strings.Contains(text, ":") {
		return property{name: "RRULE", value: text}, true
	}
	parts := contentLine.FindStringSubmatch(text)
	if parts == nil {
		return property{}, false
	}
	p := property{name: strings.ToUpper(parts[1]), value: strings.TrimSpace(parts[3])}
	if named := zoneParameter.FindStringSubmatch(parts[2]); named != nil {
		p.zone = strings.Trim(named[1], `"`)
	}
	return p, true
}

func parseICalendar(text string) (event, error) {
	var e event
	var open []string
	events := 0
	for _, l := range contentLines(text) {
		p, ok := parseProperty(l)
		inside := ""
		if len(open) > 0 {
			inside = open[len(open)-1]
		}
		switch {
		case !ok:
			return e, reading.Refuse(l, "%.60q is not a line of iCalendar, such as RRULE:FREQ=DAILY", l)
		case p.name == "BEGIN":
			open = append(open, strings.ToUpper(p.value))
			if isEventComponent(p.value) {
				events++
			}
		case p.name == "END":
			open = open[:max(len(open)-1, 0)]
		case events > 1:
			return e, reading.Refuse("BEGIN:VEVENT", "this has several events, or a series with changed occurrences; paste one event")
		case inside == "" || inside == "VCALENDAR" || isEventComponent(inside):
			if err := e.add(p, inside != ""); err != nil {
				return e, err
			}
		}
	}
	if len(open) > 0 {
		return e, reading.Refuse("", "the text stops before END:%.20s, so some of it is missing", open[len(open)-1])
	}
	return e, nil
}

func isEventComponent(name string) bool {
	return strings.EqualFold(name, "VEVENT") || strings.EqualFold(name, "VTODO")
}

// add keeps a property. Within a component, one that is unknown is taken to describe it.
func (e *event) add(p property, inComponent bool) error {
	switch p.name {
	case "DTSTART":
		if e.start != nil {
			return reading.Refuse("DTSTART", "DTSTART is given twice")
		}
		e.start = &p
	case "RRULE":
		return e.addRule(p)
	case "RDATE":
		e.added = append(e.added, p)
	case "EXDATE":
		e.except = append(e.except, p)
	case "EXRULE":
		return reading.Refuse("EXRULE", "EXRULE cannot be followed, as RFC 5545 dropped it; narrow the RRULE, or list the dates in EXDATE")
	case "RECURRENCE-ID":
		return reading.Refuse("RECURRENCE-ID", "RECURRENCE-ID marks one changed occurrence; paste the event that has the RRULE")
	default:
		if p.name == "STATUS" && strings.HasPrefix(strings.ToUpper(p.value), "CANCEL") {
			return reading.Refuse(p.value, "this event has been called off (STATUS:%.20s)", p.value)
		}
		if !inComponent && !slices.Contains(describing, p.name) {
			return reading.Refuse(p.name, "%.40q is not one of DTSTART, RRULE, RDATE and EXDATE", p.name)
		}
	}
	return nil
}

func (e *event) addRule(p property) error {
	start := property{name: "DTSTART"}
	for _, part := range inlinePart.FindAllStringSubmatch(p.value, -1) {
		if strings.EqualFold(part[1], "TZID") {
			start.zone = part[2]
		} else {
			start.value = part[2]
		}
	}
	if start.value == "" {
		e.rules = append(e.rules, p)
		return nil
	}
	p.value = inlinePart.ReplaceAllString(p.value, "")
	e.rules = append(e.rules, p)
	return e.add(start, false)
}

// A moment is a date, or a date and time, as iCalendar writes it.
type moment struct {
	// wall has the written fields, in UTC.
	wall     time.Time
	dateOnly bool
	// loc is nil if it is to be read in whatever zone applies.
	loc *time.Location
}

var momentSeparators = strings.NewReplacer("-", "", ":", "")

func (p property) moments() ([]moment, error) {
	var loc *time.Location
	if p.zone != "" {
		var err error
		loc, err = loadTZID(p.zone)
		if err != nil {
			return nil, err
		}
	}
	var moments []moment
	for written := range strings.SplitSeq(p.value, ",") {
		// Of a period, only the start matters.
		text, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(written)), "/")
		text, inUTC := strings.CutSuffix(momentSeparators.Replace(text), "Z")
		m := moment{dateOnly: len(text) == len("20060102"), loc: loc}
		if m.dateOnly {
			text += "T000000"
		}
		var err error
		m.wall, err = time.Parse("20060102T150405", text)
		if err != nil || m.wall.Nanosecond() != 0 {
			return nil, reading.Refuse(written, "%s cannot be %.40q; write a date that exists, like 20270301 or 20270301T090000", p.name, written)
		}
		if inUTC && loc != nil && zone.Canonical(loc.String()) != "UTC" {
			return nil, reading.Refuse(written, "%.40q is in UTC, and TZID says %s; give one of the two", written, loc)
		}
		if inUTC {
			m.loc = time.UTC
		}
		moments = append(moments, m)
	}
	return moments, nil
}

// loadTZID also knows Outlook's names, and those with a vendor's path before them.
func loadTZID(name string) (*time.Location, error) {
	if proper, ok := zone.FromWindows(name); ok {
		name = proper
	}
	for rest, more := name, true; more && rest != ""; _, rest, more = strings.Cut(rest, "/") {
		if loc, err := zone.Load(rest); err == nil {
			return loc, nil
		}
		if name[0] != '/' {
			break
		}
	}
	_, err := zone.Load(name)
	return nil, reading.Refuse(name, "%s", err)
}

// instant reads the moment in its own zone, or else in another.
func (m moment) instant(otherwise *time.Location) time.Time {
	if m.loc != nil {
		otherwise = m.loc
	}
	at, _ := zone.Resolve(m.wall, otherwise)
	return at
}
