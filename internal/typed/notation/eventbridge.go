package notation

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
)

var eventBridgeNotation = notation{name: "EventBridge", claims: isEventBridge, read: (*draft).readEventBridge}

var (
	eventBridgeStart = regexp.MustCompile(`(?i)^(cron ?|rate ?|at)\(`)
	eventBridgeCall  = regexp.MustCompile(`^(\w+) ?\(([^()]*)\)(.*)$`)
	rate             = regexp.MustCompile(`(?i)^(\d+) +(minute|hour|day)s?$`)
	rateUnits        = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": day}
)

// isEventBridge knows the fields without cron() by their ?, which in other orders would stand for an hour or a month.
func isEventBridge(l line) bool {
	if eventBridgeStart.MatchString(l.text) {
		return true
	}
	fields, _ := cronWords(l.text)
	return len(fields) == 6 && (fields[2] == "?" || fields[4] == "?") && fields[3] != "?" && fields[5] != "?" && cronStart.MatchString(fields[0])
}

func (d *draft) readEventBridge(l line) error {
	if !eventBridgeStart.MatchString(l.text) {
		fields, err := d.cronFields(l)
		if err != nil {
			return err
		}
		d.assume("The six fields are in EventBridge's order, from the minute to the year.")
		return d.readEventBridgeCron(fields)
	}
	call := eventBridgeCall.FindStringSubmatch(l.text)
	if call == nil {
		return reading.Refuse(l.text, "%.40q needs one pair of brackets, as in rate(5 minutes)", l.text)
	}
	if tail := strings.TrimSpace(call[3]); isZoneName(tail) {
		if err := d.enterZone(tail); err != nil {
			return err
		}
	} else if tail != "" {
		return reading.Refuse(tail, "%.40q follows the closing bracket, and is not a zone", tail)
	}
	inner := unquote(call[2])
	switch strings.ToLower(call[1]) {
	case "rate":
		return d.readRate(inner)
	case "at":
		return d.readAt(inner)
	}
	return d.readEventBridgeCron(strings.Fields(inner))
}

func (d *draft) readEventBridgeCron(written []string) error {
	if len(written) != 6 {
		return reading.Refuse(strings.Join(written, " "), "cron() needs six fields (minute hour day month weekday year), and has %d", len(written))
	}
	fields := slices.Concat([]string{"0"}, written)
	if fields[quartzDay] != "?" && fields[quartzWeekday] != "?" {
		return reading.Refuse(strings.Join(written[2:5], " "), "EventBridge needs ? as either the day of the month or the day of the week")
	}
	fields, err := d.fromQuartz(fields)
	if err != nil {
		return err
	}
	if weekdayNumber.MatchString(fields[quartzWeekday]) {
		d.assume("Weekdays are numbered as in EventBridge, where Sunday is 1.")
	}
	d.assumeZoneOf("EventBridge")
	return d.addNumberedFrom(1, fields)
}

func (d *draft) readRate(text string) error {
	parts := rate.FindStringSubmatch(text)
	if parts == nil {
		return reading.Refuse(text, "%.40q is not a rate, which is a whole number of minutes, hours or days", text)
	}
	return d.addInterval(text, multiple(parts[1], rateUnits[strings.ToLower(parts[2])]))
}

func (d *draft) readAt(text string) error {
	if _, err := time.Parse("2006-01-02T15:04:05", strings.ToUpper(text)); err != nil {
		return reading.Refuse(text, "%.40q is not a date and time as at() takes them, such as 2027-03-01T09:00:00", text)
	}
	d.assumeZoneOf("EventBridge")
	return d.addRule(schedule.Rule{Kind: "once", At: strings.ToUpper(text)})
}
