package expression

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"belfry/internal/zone"
)

func now(run *evaluation, args []any) (any, error) {
	if len(args) == 0 {
		return run.scope.Now, nil
	}
	return run.scope.Now.In(args[0].(timezone).location), nil
}

// date takes a value, then a pattern, a zone or both. As in expr-lang, the zone may come first instead.
func date(run *evaluation, args []any) (any, error) {
	clock := run.scope.Now
	if z, ok := args[0].(timezone); ok && len(args) > 1 {
		clock = clock.In(z.location)
		args = args[1:]
	} else if last := len(args) - 1; last > 0 {
		z, err := aZone.take(run, "date()", args[last])
		if err == nil {
			clock = clock.In(z.(timezone).location)
			args = args[:last]
		} else if last == 2 {
			return nil, err
		}
	}
	if len(args) == 1 {
		return readTime(args[0], clock)
	}
	p, err := aPattern.take(run, "date()", args[1])
	if err != nil {
		return nil, err
	}
	text, err := kind("text", is[string], isNumber).then(asText.convert).take(run, "date()", args[0])
	if err != nil {
		return nil, err
	}
	return p.(pattern).parse(strings.TrimSpace(text.(string)), clock.Location())
}

// readTime reads a timestamp or a Unix time. What has no offset is in the clock's zone.
func readTime(value any, clock time.Time) (time.Time, error) {
	if t, ok := value.(time.Time); ok {
		return t, nil
	}
	if !is[string](value) && !isNumber(value) {
		return time.Time{}, fmt.Errorf("date() needs text or a Unix time, not %s", describe(value))
	}
	written := Text(bareNumber(value))
	if len(written) > maxQuoted {
		return time.Time{}, notATime(written)
	}
	text := strings.Join(strings.Fields(written), " ")
	wallText, zoneText := cutZone(text)
	if wall, ok := parseWall(wallText, clock); ok {
		return place(wall, zoneText, clock.Location())
	}
	// Short text such as 2027 is more likely a part of a date than a time in 1970.
	if unixTime.MatchString(text) && (len(text) >= 9 || text == "0" || isNumber(value)) {
		return fromUnix(text, clock.Location())
	}
	return time.Time{}, notATime(written)
}

var (
	unixTime  = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	yearLast  = regexp.MustCompile(`^\s*\d\d?[-/.]\d\d?[-/.]\d{2,4}\b`)
	dateFirst = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
)

func isTimestamp(text string) bool { return dateFirst.MatchString(text) }

func notATime(text string) error {
	if yearLast.MatchString(text) {
		return fmt.Errorf(`%s may have its day or its month first; say which, as in date(text, "DD/MM/YYYY")`, quote(text))
	}
	return fmt.Errorf("%s is not a date or a time such as 2027-03-31 or 2027-03-31T10:00:00", quote(text))
}

// fromUnix tells seconds from milli-, micro- and nanoseconds by their size, which works from 1973 to 5138.
func fromUnix(text string, location *time.Location) (time.Time, error) {
	whole, _, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	if len(whole) > 19 {
		return time.Time{}, errYear
	}
	unit := time.Second
	for length := len(whole); length > 11; length -= 3 {
		unit /= 1000
	}
	count, _ := new(big.Rat).SetString(text)
	nanoseconds := wholePart(count.Mul(count, big.NewRat(int64(unit), 1))).Num()
	seconds, rest := new(big.Int).QuoRem(nanoseconds, big.NewInt(int64(time.Second)), new(big.Int))
	return inRange(time.Unix(seconds.Int64(), rest.Int64()).In(location))
}

var (
	// zoneLast also passes over the name that Go, JavaScript, mail and Java put after an offset.
	zoneLast = regexp.MustCompile(`(?i)^(.*(?:\d:\d\d|T\d{6})(?:[.,]\d+)?(?: ?[ap]m)?) ?` +
		`(?:(?:GMT|UTC)?([+-]\d\d?(?::?\d\d)?)(?: [a-z]+| [+-]\d+| \(.*\))?|(Z|UT|[a-z]{3,5}))(?:\[.*\])?$`)
	// zoneBeforeYear is how the date command prints.
	zoneBeforeYear = regexp.MustCompile(`^(.*:\d\d(?: [AP]M)?) ([A-Z]{3,5}|[+-]\d+)( \d{4})$`)
	weekdayFirst   = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? `)
	ordinalDay     = regexp.MustCompile(`(\d)(ST|ND|RD|TH)\b`)
	fillers        = strings.NewReplacer(", ", " ", " AT ", " ", " AM", "AM", " PM", "PM")
)

func cutZone(text string) (wall, zone string) {
	if parts := zoneBeforeYear.FindStringSubmatch(text); parts != nil {
		return parts[1] + parts[3], parts[2]
	}
	if parts := zoneLast.FindStringSubmatch(text); parts != nil {
		return parts[1], strings.ToUpper(parts[2] + parts[3])
	}
	return text, ""
}

var (
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM", "3PM"}
	wallLayouts  = func() []string {
		layouts := []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01", "20060102T150405", "Jan 2 15:04:05 2006", "Jan 2 3:04:05PM 2006", "2/Jan/2006:15:04:05"}
		for _, date := range []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006", "2-Jan-06", "2 Jan 06"} {
			layouts = append(layouts, date)
			for _, clock := range clockLayouts {
				layouts = append(layouts, date+" "+clock)
			}
		}
		return layouts
	}()
)

// parseWall reads what a clock and a calendar show, as a time in UTC. A time of day alone is today's.
func parseWall(text string, clock time.Time) (time.Time, bool) {
	// Digits alone are a date if they can be one in this century or the last; as Unix times, they would be far from now.
	if strings.Trim(text, "0123456789") == "" {
		layout := map[int]string{8: "20060102", 12: "200601021504", 14: "20060102150405"}[len(text)]
		wall, err := time.Parse(layout, text)
		return wall, err == nil && wall.Year() >= 1900 && wall.Year() < 2100
	}
	text = fillers.Replace(ordinalDay.ReplaceAllString(strings.ToUpper(weekdayFirst.ReplaceAllString(text, "")), "$1"))
	for _, layout := range wallLayouts {
		if wall, err := time.Parse(layout, text); err == nil {
			return wall, true
		}
	}
	for _, layout := range clockLayouts {
		if wall, err := time.Parse(time.DateOnly+" "+layout, clock.Format(time.DateOnly)+" "+text); err == nil {
			return wall, true
		}
	}
	return time.Time{}, false
}

// namedOffsets, in hours, are the names that mail allows, and those of Europe that mean one thing.
var namedOffsets = map[string]int{
	"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
}

// place finds the instant at which clocks at an offset, or with none those of the location, show wall.
func place(wall time.Time, offsetText string, location *time.Location) (time.Time, error) {
	local, _ := zone.Resolve(wall, location)
	if name, _ := local.Zone(); offsetText == "" || offsetText == name {
		return local, nil
	}
	offset, err := parseOffset(offsetText)
	if err != nil {
		return time.Time{}, err
	}
	return atOffset(wall.Add(-time.Duration(offset)*time.Second), offset, location), nil
}

// atOffset prefers the location where it has that offset, so that adding days follows its clock changes.
func atOffset(instant time.Time, offset int, location *time.Location) time.Time {
	if _, local := instant.In(location).Zone(); local == offset {
		return instant.In(location)
	}
	if offset == 0 {
		return instant.UTC()
	}
	return instant.In(time.FixedZone(zone.FormatOffset(offset), offset))
}

func parseOffset(text string) (seconds int, err error) {
	if hours, ok := namedOffsets[text]; ok {
		return hours * 3600, nil
	}
	count, err := strconv.Atoi(strings.Replace(text, ":", "", 1))
	if err != nil {
		return 0, fmt.Errorf("%s is not a zone that means one thing; give an offset such as +02:00", text)
	}
	if len(text) <= len("+00") {
		count *= 100
	}
	if minutes := count % 100; max(count, -count) >= 2400 || max(minutes, -minutes) > 59 {
		return 0, errors.New(text + " is not an offset from UTC")
	}
	return count/100*3600 + count%100*60, nil
}
