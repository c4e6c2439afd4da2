package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"github.com/teambition/rrule-go"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belfry/internal/problem"
)

const (
	icsDate = "20060102"
	// lastExpandedYear ends the dates listed for a rule such as "the fourth Thursday of November".
	lastExpandedYear = 2060
	// maxExpandedRules bounds the time that one file can take.
	maxExpandedRules = 200
)

// ReadICS returns the days that an iCalendar file's events cover, in order. An event with a time of
// day counts for the date written in the file. The error is a problem.List.
func ReadICS(r io.Reader) ([]Entry, error) {
	text := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	file, err := ics.ParseCalendarWithOptions(text, ics.WithPropertyParser(parseTrimmed))
	if err != nil {
		return nil, problem.New("ics", "this is not an iCalendar (.ics) file: %.200v", err)
	}
	events := file.Events()
	reader := icsReader{replaced: map[string][]string{}}
	for _, event := range events {
		if id := value(event, ics.ComponentPropertyRecurrenceId); id != "" {
			reader.replaced[event.Id()] = append(reader.replaced[event.Id()], id)
		}
	}
	var entries []Entry
	for _, event := range events {
		if strings.EqualFold(value(event, ics.ComponentPropertyStatus), "CANCELLED") {
			continue
		}
		name := strings.Join(strings.Fields(value(event, ics.ComponentPropertySummary)), " ")
		found, err := reader.entries(event, name)
		if err != nil {
			return nil, problem.New("ics", "the event %.60q %v", name, err)
		}
		entries = append(entries, found...)
		if len(entries) > MaxDates {
			return nil, problem.New("ics", "a calendar holds at most %d dates and ranges", MaxDates)
		}
	}
	if len(entries) == 0 {
		return nil, problem.New("ics", "the file has no events")
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.From, b.From) })
	return slices.Compact(entries), nil
}

// parseTrimmed forgives the stray spaces of a file that was edited by hand.
func parseTrimmed(line ics.ContentLine) (*ics.BaseProperty, error) {
	trimmed := strings.TrimSpace(string(line))
	if trimmed == "" {
		return nil, ics.ErrPropertySkipped
	}
	return ics.ParseProperty(ics.ContentLine(trimmed))
}

type icsReader struct {
	// replaced holds, by UID, the occurrences that another event stands in for.
	replaced map[string][]string
	expanded int
}

func value(event *ics.VEvent, property ics.ComponentProperty) string {
	if p := event.GetProperty(property); p != nil {
		return strings.TrimSpace(p.Value)
	}
	return ""
}

func values(event *ics.VEvent, property ics.ComponentProperty) (all []string) {
	for _, p := range event.GetProperties(property) {
		all = append(all, strings.Split(p.Value, ",")...)
	}
	return all
}

func dayOf(stamp string) (time.Time, error) {
	day, err := time.Parse(icsDate, stamp[:min(len(stamp), len(icsDate))])
	if err != nil {
		return day, fmt.Errorf("has %.20q where a date should be", stamp)
	}
	return day, nil
}

func (r *icsReader) entries(event *ics.VEvent, name string) ([]Entry, error) {
	first, err := dayOf(value(event, ics.ComponentPropertyDtStart))
	if err != nil {
		return nil, err
	}
	extra, err := extraDays(event, first)
	if err != nil {
		return nil, err
	}
	rule := strings.ToUpper(value(event, ics.ComponentPropertyRrule))
	excluded := values(event, ics.ComponentPropertyExdate)
	starts := []time.Time{first}
	yearly := false
	if rule != "" {
		excluded = append(excluded, r.replaced[event.Id()]...)
		yearly = rule == "FREQ=YEARLY" && len(excluded) == 0 && extra < 364
		if !yearly {
			if starts, err = r.expand(rule, first); err != nil {
				return nil, err
			}
		}
	}
	for _, stamp := range values(event, ics.ComponentPropertyRdate) {
		day, err := dayOf(stamp)
		if err != nil {
			return nil, err
		}
		starts = append(starts, day)
	}
	gone := map[time.Time]bool{}
	for _, stamp := range excluded {
		day, err := dayOf(stamp)
		if err != nil {
			return nil, err
		}
		gone[day] = true
	}
	var entries []Entry
	for _, start := range starts {
		if gone[start.UTC()] {
			continue
		}
		entry := Entry{From: start.Format(time.DateOnly), Name: name, Yearly: yearly}
		if extra > 0 {
			entry.To = start.AddDate(0, 0, extra).Format(time.DateOnly)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

var wholeDays = regexp.MustCompile(`^\+?P(\d{1,4})([DW])`)

// extraDays counts the days that an event covers after its first. Its end is excluded.
func extraDays(event *ics.VEvent, first time.Time) (int, error) {
	if m := wholeDays.FindStringSubmatch(value(event, ics.ComponentPropertyDuration)); m != nil {
		days, _ := strconv.Atoi(m[1])
		if m[2] == "W" {
			days *= 7
		}
		return max(days-1, 0), nil
	}
	end := value(event, ics.ComponentPropertyDtEnd)
	if end == "" {
		return 0, nil
	}
	last, err := dayOf(end)
	if err != nil {
		return 0, err
	}
	days := int(last.Sub(first).Hours() / 24)
	if strings.Trim(end[len(icsDate):], "T0Z") == "" {
		days--
	}
	return max(days, 0), nil
}

func (r *icsReader) expand(rule string, first time.Time) ([]time.Time, error) {
	options, err := rrule.StrToROption(rule)
	if err != nil {
		return nil, fmt.Errorf("has a repeat rule that cannot be read: %w", err)
	}
	// The search for a day that never comes would run on for thousands of years.
	if first.Year() > lastExpandedYear {
		return nil, nil
	}
	r.expanded++
	if r.expanded > maxExpandedRules {
		return nil, fmt.Errorf("is past the limit of %d repeating events", maxExpandedRules)
	}
	if options.Freq != rrule.YEARLY && (options.Freq > rrule.DAILY || options.Count == 0 && options.Until.IsZero()) {
		return nil, errors.New("repeats more often than yearly and never ends; remove it, or set weekend days instead")
	}
	options.Dtstart = first
	options.Byhour = nil
	options.Byminute = nil
	options.Bysecond = nil
	repeats, err := rrule.NewRRule(*options)
	if err != nil {
		return nil, fmt.Errorf("has a repeat rule that cannot be read: %w", err)
	}
	var starts []time.Time
	next := repeats.Iterator()
	for day, ok := next(); ok && day.Year() <= lastExpandedYear && len(starts) <= MaxDates; day, ok = next() {
		starts = append(starts, day)
	}
	if len(starts) == 0 {
		return nil, errors.New("has a repeat rule that names no day")
	}
	return starts, nil
}
