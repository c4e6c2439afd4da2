package calendar

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

const (
	// A rule such as "the fourth Thursday of November" is listed for yearlyYears from now, and one that comes more often for frequentYears.
	yearlyYears   = 33
	frequentYears = 10
	// maxExpandedRules and maxRepeats bound the time that one file can take.
	maxExpandedRules = 200
	maxRepeats       = 4 * MaxDates
)

// isPlainYearly reports whether a rule says no more than Entry.Yearly does.
func (t timing) isPlainYearly(rule string) bool {
	month := fmt.Sprintf("BYMONTH=%d", t.first.Month())
	date := fmt.Sprintf("BYMONTHDAY=%d", t.first.Day())
	parts := map[string]bool{}
	for part := range strings.SplitSeq(rule, ";") {
		parts[part] = true
		if part != "FREQ=YEARLY" && part != "INTERVAL=1" && part != month && part != date && part != "" && !strings.HasPrefix(part, "WKST=") {
			return false
		}
	}
	// Without its month, a date comes in every month.
	return parts["FREQ=YEARLY"] && (parts[month] || !parts[date]) && t.extra < 364
}

// expand lists the first days of an event's repeats.
func (r *icsReader) expand(rule string, when timing, name string) ([]time.Time, error) {
	options, err := rrule.StrToROption(strings.Trim(rule, ";"))
	if err != nil {
		return nil, fmt.Errorf("has a repeat rule that cannot be read: %w", err)
	}
	endless := options.Count == 0 && options.Until.IsZero()
	if options.Freq > rrule.DAILY || options.Freq == rrule.DAILY && endless && options.Interval < 7 && options.Bymonth == nil {
		r.notes.add(noteFrequent, name)
		return nil, nil
	}
	lastYear := r.now.Year() + yearlyYears
	if endless && options.Freq != rrule.YEARLY {
		lastYear = r.now.Year() + frequentYears
	}
	cutShort := fmt.Sprintf("Listed only to the end of %d, though they go on", lastYear)
	// The search for a day that never comes would run on for thousands of years.
	if when.first.Year() > lastYear {
		r.notes.add(cutShort, name)
		return nil, nil
	}
	r.expanded++
	if r.expanded > maxExpandedRules {
		return nil, fmt.Errorf("is past the limit of %d repeating events", maxExpandedRules)
	}
	next, err := when.repeats(*options, untilOf(rule))
	if err != nil {
		return nil, err
	}
	var starts []time.Time
	for range maxRepeats {
		day, more := next()
		if !more {
			return starts, nil
		}
		if day.Year() > lastYear {
			r.notes.add(cutShort, name)
			return starts, nil
		}
		// Years of past weeks would only fill the calendar.
		if !endless || options.Freq == rrule.YEARLY || day.Year() >= r.now.Year()-1 {
			starts = append(starts, day)
		}
	}
	return nil, fmt.Errorf("repeats more than %d times", maxRepeats)
}

func untilOf(rule string) string {
	_, rest, _ := strings.Cut(rule, "UNTIL=")
	until, _, _ := strings.Cut(rest, ";")
	return until
}

// repeats yields the first day of each occurrence.
func (t timing) repeats(options rrule.ROption, until string) (rrule.Next, error) {
	options.Byhour = nil
	options.Byminute = nil
	options.Bysecond = nil
	options.Until = time.Time{}
	// By the standard, the rule of an event in UTC names dates in UTC. Some programs name the local ones.
	start := t.written
	first, err := firstRepeat(options, start)
	if err != nil {
		return nil, err
	}
	if !first.Equal(start) {
		start = t.first
	}
	shift := t.first.Sub(start)
	if last, err := readStamp(until); err == nil {
		options.Until = t.lastStart(last).Add(-shift)
	}
	options.Dtstart = start
	rule, err := rrule.NewRRule(options)
	if err != nil {
		return nil, fmt.Errorf("has a repeat rule that cannot be read: %w", err)
	}
	next := rule.Iterator()
	return func() (time.Time, bool) {
		day, more := next()
		return day.Add(shift), more
	}, nil
}

func firstRepeat(options rrule.ROption, start time.Time) (time.Time, error) {
	options.Dtstart = start
	rule, err := rrule.NewRRule(options)
	if err != nil {
		return start, fmt.Errorf("has a repeat rule that cannot be read: %w", err)
	}
	first, found := rule.Iterator()()
	if !found {
		return start, errors.New("has a repeat rule that names no day")
	}
	return first, nil
}

// lastStart is the last day on which an occurrence begins no later than until.
func (t timing) lastStart(until stamp) time.Time {
	if !until.utc {
		return dateOn(until.wall)
	}
	return dateOn(until.wall.Add(-t.sinceMidnight))
}
