package notation

import (
	"regexp"
	"strings"
	"time"

	"belfry/internal/typed/reading"
)

// An isoDuration keeps apart what the calendar counts and what a clock does.
type isoDuration struct {
	months      int
	days, clock time.Duration
}

func (l isoDuration) elapsed() time.Duration { return l.days + l.clock }

const decimal = `(\d+(?:\.\d+)?)`

var (
	durationParts = regexp.MustCompile(`^P(?:(\d{1,3})Y)?(?:(\d{1,4})M)?(?:` + decimal + `W)?(?:` + decimal + `D)?` +
		`(?:T(?:` + decimal + `H)?(?:` + decimal + `M)?(?:` + decimal + `S)?)?$`)
	momentParts = regexp.MustCompile(`^(\d{4})-?(?:(\d\d)-?(\d\d)|(\d{3})|W(\d\d)-?([1-7]))` +
		`(T(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,]0+)?)?)?(Z|([+-])([01]\d)(?::?([0-5]\d))?)?)?$`)
)

func parseISODuration(text string) (isoDuration, error) {
	parts := durationParts.FindStringSubmatch(strings.ReplaceAll(text, ",", "."))
	if parts == nil || strings.HasSuffix(text, "T") {
		return isoDuration{}, reading.Refuse(text, "%.40q is not an ISO 8601 duration, such as P1M, P2W, P1DT12H or PT90M", text)
	}
	length := isoDuration{
		months: 12*number(parts[1]) + number(parts[2]),
		days:   min(multiple(parts[3], 7*day)+multiple(parts[4], day), longestPeriod+day),
	}
	for i, unit := range []time.Duration{time.Hour, time.Minute, time.Second} {
		length.clock = min(length.clock+multiple(parts[5+i], unit), longestPeriod+day)
	}
	if length == (isoDuration{}) {
		return length, reading.Refuse(text, "%.40q must be longer than zero", text)
	}
	return length, nil
}

// parseISOMoment reads a calendar, ordinal or week date, with or without separators, a time and an offset.
func parseISOMoment(text string) (*moment, error) {
	invalid := reading.Refuse(text, "%.40q is not a date and time that exists, to a whole second, such as 2027-03-01T09:00:00Z", text)
	parts := momentParts.FindStringSubmatch(text)
	if parts == nil {
		return nil, invalid
	}
	date, exists := isoDate(number(parts[1]), parts[2:7])
	hour := number(parts[8])
	minute := number(parts[9])
	second := number(parts[10])
	sinceMidnight := time.Duration(hour*3600+minute*60+second) * time.Second
	if !exists || minute > 59 || second > 59 || sinceMidnight > day {
		return nil, invalid
	}
	if date.Year() < 1970 || date.Year() > 2199 {
		return nil, reading.Refuse(text, "the year must be from 1970 to 2199")
	}
	m := &moment{wall: date.Add(sinceMidnight), dateOnly: parts[7] == ""}
	offset := number(parts[13])*3600 + number(parts[14])*60
	if parts[12] == "-" {
		offset = -offset
	}
	if parts[11] != "" {
		m.loc = time.FixedZone(parts[11], offset)
	}
	return m, nil
}

// isoDate takes the month and day, the day of the year, and the week and its day. Only one of the three is given.
func isoDate(year int, parts []string) (date time.Time, exists bool) {
	switch {
	case parts[0] != "":
		date = time.Date(year, time.Month(number(parts[0])), number(parts[1]), 0, 0, 0, 0, time.UTC)
		return date, date.Format("0102") == parts[0]+parts[1]
	case parts[2] != "":
		date = time.Date(year, time.January, number(parts[2]), 0, 0, 0, 0, time.UTC)
		return date, date.Year() == year
	}
	// Week 1 is the one that has 4 January.
	fourth := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	date = fourth.AddDate(0, 0, 7*(number(parts[3])-1)+number(parts[4])-1-int(fourth.Weekday()+6)%7)
	weekYear, _ := date.ISOWeek()
	return date, weekYear == year
}
