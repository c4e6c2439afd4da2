package calendar

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"belfry/internal/zone"
)

const (
	icsDate  = "20060102"
	icsTime  = "20060102T150405"
	wholeDay = 24 * time.Hour
	// farthestEast is the offset of New Zealand's summer. A midnight that is earlier in UTC is taken to be in the west, as Hawaii's is.
	farthestEast = 13 * time.Hour
)

// A timing is the days that one occurrence of an event covers. Days are midnights in UTC.
type timing struct {
	first time.Time
	// written is the date that DTSTART shows, which in UTC may not be the first day.
	written time.Time
	// sinceMidnight is from the first day to the instant at which the event begins. East of UTC it can be negative.
	sinceMidnight time.Duration
	// extra counts the days after the first.
	extra int
	// local is the zone in which times in UTC are read.
	local *time.Location
	// midnights says that the event is whole days, whose ends are written in UTC.
	midnights bool
}

// A stamp is a date, or a date and a time as a clock shows them.
type stamp struct {
	wall time.Time
	utc  bool
}

func readStamp(text string) (stamp, error) {
	// A period, as in RDATE, begins with its start.
	start, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(text)), "/")
	digits, utc := strings.CutSuffix(start, "Z")
	for _, layout := range []string{icsTime, "20060102T1504"} {
		if wall, err := time.Parse(layout, digits); err == nil {
			return stamp{wall, utc}, nil
		}
	}
	day, err := time.Parse(icsDate, digits)
	if err != nil {
		return stamp{}, fmt.Errorf("has %.20q where a date should be", text)
	}
	return stamp{wall: day}, nil
}

// locationOf is nil for a zone that only the file defines.
func locationOf(name string) *time.Location {
	name = strings.Trim(name, `" `)
	windows, _ := zone.FromWindows(name)
	loc, err := zone.Load(cmp.Or(windows, name))
	if err != nil || name == "" {
		return nil
	}
	return loc
}

func readTiming(event *ics.VEvent, home *time.Location) (timing, error) {
	start, err := readStamp(value(event, ics.ComponentPropertyDtStart))
	if err != nil {
		return timing{}, err
	}
	end, err := endOf(event, start)
	if err != nil {
		return timing{}, err
	}
	t := timing{written: dateOn(start.wall), local: home}
	for _, name := range event.GetProperty(ics.ComponentPropertyDtStart).ICalParameters["TZID"] {
		t.local = cmp.Or(locationOf(name), home)
	}
	// A clock change makes such days an hour longer or shorter, and some programs end them at 23:59.
	length := end.wall.Sub(start.wall)
	isWholeDays := length > wholeDay/2 && (length-length.Round(wholeDay)).Abs() <= time.Hour+time.Minute
	t.midnights = start.utc && end.utc && isWholeDays
	t.first = t.dayOf(start)
	t.sinceMidnight = t.instantOf(start).Sub(t.first)
	days := int(length.Round(wholeDay) / wholeDay)
	if !t.midnights {
		// The end itself is not part of the event.
		end.wall = end.wall.Add(-time.Second)
		days = int(numberOf(t.dayOf(end))-numberOf(t.first)) + 1
	}
	t.extra = max(days-1, 0)
	return t, nil
}

var duration = pattern(`^\+?P(?:(\d{1,4})W)?(?:(\d{1,4})D)?(?:T(?:(\d{1,5})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?$`)

func endOf(event *ics.VEvent, start stamp) (stamp, error) {
	if end := value(event, ics.ComponentPropertyDtEnd); end != "" {
		return readStamp(end)
	}
	text := cmp.Or(value(event, ics.ComponentPropertyDuration), "P")
	m := duration().FindStringSubmatch(text)
	if m == nil {
		return start, fmt.Errorf("has %.20q where a duration should be", text)
	}
	end := start
	for i, unit := range []time.Duration{7 * wholeDay, wholeDay, time.Hour, time.Minute, time.Second} {
		end.wall = end.wall.Add(time.Duration(number(m[i+1])) * unit)
	}
	return end, nil
}

func (t timing) instantOf(s stamp) time.Time {
	if s.utc {
		return s.wall
	}
	w := s.wall
	return time.Date(w.Year(), w.Month(), w.Day(), w.Hour(), w.Minute(), w.Second(), 0, t.local)
}

func (t timing) dayOf(s stamp) time.Time {
	switch {
	case !s.utc:
		return dateOn(s.wall)
	case t.midnights && s.wall.In(t.local).Hour() != 0:
		return dateOn(s.wall.Add(farthestEast))
	}
	return dateOn(s.wall.In(t.local))
}

func (t timing) daysOf(texts []string) ([]time.Time, error) {
	var days []time.Time
	for _, text := range texts {
		s, err := readStamp(text)
		if err != nil {
			return nil, err
		}
		days = append(days, t.dayOf(s))
	}
	return days, nil
}

func (t timing) entry(start time.Time, name string, yearly bool) Entry {
	entry := Entry{From: start.Format(time.DateOnly), Name: name, Yearly: yearly}
	if t.extra > 0 {
		entry.To = start.AddDate(0, 0, t.extra).Format(time.DateOnly)
	}
	return entry
}
