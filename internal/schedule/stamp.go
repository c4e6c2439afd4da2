package schedule

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A stamp is a date, or a date and time, as a document gives it.
type stamp struct {
	occurrence
	dateOnly bool
	// zoned is set if the text had its own offset.
	zoned bool
}

// identity does not depend on the zone data, so newer data cannot make a rule a new one.
func (s stamp) identity() string {
	if s.zoned {
		return "@" + strconv.FormatInt(s.at, 10)
	}
	return strconv.FormatInt(s.wall, 10)
}

var (
	stampPattern = regexp.MustCompile(`(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d? [a-z]+ \d{4}|[a-z]+ \d\d?,? \d{4})` +
		`(?:(?:T|,? at |,? )(\d[\d:.]*(?: ?[ap]m)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$`)
	yearLastPattern = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{2,4}\b`)
	clockPattern    = regexp.MustCompile(`(?i)^(\d\d?)(?:[:.](\d\d)(?::(\d\d)(\.\d+)?)?)? ?([ap]m)?$`)
	dateSeparators  = strings.NewReplacer("/", "-", ".", "-", ",", "")
	dateLayouts     = []string{"2006-1-2", "2 January 2006", "2 Jan 2006", "January 2 2006", "Jan 2 2006"}
)

func (c clock) parseStamp(s string) (stamp, error) {
	text := squeeze(s)
	parts := stampPattern.FindStringSubmatch(text)
	if parts == nil {
		if yearLastPattern.MatchString(text) {
			return stamp{}, fmt.Errorf("%.40q may have its day or its month first; write the year first, as in 2027-03-01", text)
		}
		return stamp{}, fmt.Errorf("%.40q is not a date; write it like 2027-03-01 or 2027-03-01 09:00", text)
	}
	wall, err := parseDate(parts[1])
	if err != nil {
		return stamp{}, err
	}
	if parts[2] == "" {
		return stamp{occurrence: c.resolve(wall), dateOnly: true}, nil
	}
	sinceMidnight, err := parseTimeOfDay(parts[2])
	if err != nil {
		return stamp{}, err
	}
	wall += sinceMidnight
	if parts[3] == "" {
		return stamp{occurrence: c.resolve(wall)}, nil
	}
	offset, err := parseOffset(parts[3])
	return stamp{occurrence: c.exactly(wall - offset), zoned: true}, err
}

func parseDate(text string) (wall int64, err error) {
	plain := dateSeparators.Replace(text)
	for _, layout := range dateLayouts {
		date, err := time.Parse(layout, plain)
		if err != nil {
			continue
		}
		if date.Year() < firstYear || date.Year() > lastYear {
			return 0, fmt.Errorf("the year must be from %d to %d", firstYear, lastYear)
		}
		return date.UnixMilli(), nil
	}
	return 0, fmt.Errorf("there is no such date as %.40q", text)
}

func parseOffset(text string) (int64, error) {
	if text[0] != '+' && text[0] != '-' {
		return 0, nil
	}
	digits := strings.ReplaceAll(text[1:], ":", "")
	hours := number(digits[:2])
	minutes := number(digits[2:])
	if hours > 23 || minutes > 59 {
		return 0, fmt.Errorf("%q is not an offset from UTC", text)
	}
	if text[0] == '-' {
		hours = -hours
		minutes = -minutes
	}
	return hours*hourMs + minutes*minuteMs, nil
}

// parseTimeOfDay reads 09:00, 9:00:30 or 9am as milliseconds since midnight.
func parseTimeOfDay(s string) (int64, error) {
	text := squeeze(s)
	parts := clockPattern.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[5] == "" {
		return 0, fmt.Errorf("%.40q is not a time of day; write it like 09:00 or 17:30:15", text)
	}
	hour := number(parts[1])
	minute := number(parts[2])
	second := number(parts[3])
	if hour > 23 || minute > 59 || second > 59 || (parts[5] != "" && (hour < 1 || hour > 12)) {
		return 0, fmt.Errorf("there is no such time as %q; a day runs from 00:00 to 23:59:59", text)
	}
	switch strings.ToLower(parts[5]) {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	fraction := number((strings.TrimPrefix(parts[4], ".") + "000")[:3])
	return hour*hourMs + minute*minuteMs + second*secondMs + fraction, nil
}

// number reads a few digits that a pattern has matched; none are 0.
func number(digits string) int64 {
	n, _ := strconv.ParseInt("0"+digits, 10, 64)
	return n
}

// ParseTime reads a local date, a local date and time, or RFC 3339, as the fields of a trigger do.
func ParseTime(text string, loc *time.Location) (time.Time, error) {
	c := clock{loc}
	s, err := c.parseStamp(text)
	if err != nil {
		return time.Time{}, err
	}
	return c.time(s.at), nil
}

// FormatTime writes t so that ParseTime reads it back: as local time, with an offset only in the
// second pass of a repeated hour.
func FormatTime(t time.Time, loc *time.Location) string {
	c := clock{loc}
	at := t.UnixMilli()
	switch {
	case c.resolve(c.wall(at)).at != at:
		return c.time(at).Format("2006-01-02T15:04:05.999Z07:00")
	case c.wall(at)%minuteMs != 0:
		return c.time(at).Format("2006-01-02T15:04:05.999")
	}
	return c.time(at).Format("2006-01-02T15:04")
}
