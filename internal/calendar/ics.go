package calendar

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belfry/internal/problem"
)

// A File is what an iCalendar file holds.
type File struct {
	// Entries is in order of date.
	Entries []Entry
	// Notes says what was left out, cut short or needs a look.
	Notes []string
}

// What a file's notes say of some of its events, whose names follow.
const (
	noteObservance = "Left out, as observances are not days off"
	noteWorkday    = `Left out, as they name working days (to open one, write "open" after its date)`
	noteFrequent   = "Left out, as they repeat daily without end, or more often"
	noteRegional   = "Holidays of some regions only, so remove those that are not yours"
)

// ReadICS returns the days that an iCalendar file's events cover. An event with a time of day counts
// for its whole date. Repeats without end are listed for some years from now. The error is a problem.List.
func ReadICS(r io.Reader, now time.Time) (File, error) {
	text := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	file, err := ics.ParseCalendarWithOptions(text, ics.WithPropertyParser(parseTrimmed))
	if err != nil {
		return File{}, problem.New("ics", "this is not an iCalendar (.ics) file: %.200v", err)
	}
	reader := newICSReader(file, now)
	var entries []Entry
	for _, event := range file.Events() {
		name := strings.Join(strings.Fields(value(event, ics.ComponentPropertySummary)), " ")
		found, err := reader.entries(event, name)
		if err != nil {
			return File{}, problem.New("ics", "the event %.60q %v", name, err)
		}
		entries = append(entries, found...)
		if len(entries) > MaxDates {
			return File{}, problem.New("ics", "with the event %.60q there are more than the %d dates and ranges that a calendar holds", name, MaxDates)
		}
	}
	notes := reader.notes.sentences()
	if len(entries) == 0 {
		return File{}, problem.New("ics", "%s", strings.Join(append([]string{"the file has no events that close a day"}, notes...), ". "))
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.From, b.From) })
	return File{Entries: slices.Compact(entries), Notes: notes}, nil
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
	now time.Time
	// home is the zone that the file says it is for, or UTC.
	home *time.Location
	// replaced holds, by UID, the occurrences that another event stands in for.
	replaced map[string][]string
	expanded int
	notes    notes
}

func newICSReader(file *ics.Calendar, now time.Time) *icsReader {
	r := &icsReader{now: now, home: time.UTC, replaced: map[string][]string{}, notes: notes{}}
	for _, property := range file.CalendarProperties {
		if strings.EqualFold(property.IANAToken, string(ics.PropertyXWRTimezone)) {
			r.home = cmp.Or(locationOf(property.Value), time.UTC)
		}
	}
	for _, event := range file.Events() {
		if id := value(event, ics.ComponentPropertyRecurrenceId); id != "" {
			r.replaced[event.Id()] = append(r.replaced[event.Id()], id)
		}
	}
	return r
}

// notes holds the names of events by what there is to say of them.
type notes map[string]map[string]bool

func (n notes) add(note, name string) {
	if n[note] == nil {
		n[note] = map[string]bool{}
	}
	n[note][fmt.Sprintf("%.60s", cmp.Or(name, "an event without a name"))] = true
}

func (n notes) sentences() []string {
	const named = 5
	var sentences []string
	for note, events := range n {
		names := slices.Sorted(maps.Keys(events))
		list := strings.Join(names[:min(len(names), named)], ", ")
		if len(names) > named {
			list += fmt.Sprintf(" and %d more", len(names)-named)
		}
		sentences = append(sentences, note+": "+list+".")
	}
	slices.Sort(sentences)
	return sentences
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

var (
	observance = pattern(`^(?:observances?|gedenktag|journée d.observance|celebración|ricorrenza|data comemorativa)[ .]*(?:$|\n|to hide)`)
	// In every language, Google's observances go on to say where in its settings to hide them.
	hidingHint = pattern(`\n.*google.*>`)
	regional   = pattern(`^(?:public holiday|feiertag) in ([^\n]+)`)
)

func isObservance(event *ics.VEvent) bool {
	description := value(event, ics.ComponentPropertyDescription)
	// The events of Google's holiday calendars have their date before an underscore in their UID.
	fromGoogle := strings.HasSuffix(event.Id(), "@google.com") && strings.Index(event.Id(), "_") == len(icsDate)
	return observance().MatchString(description) || fromGoogle && hidingHint().MatchString(description) ||
		observance().MatchString(value(event, ics.ComponentPropertyCategories))
}

// isWorkday finds the events by which holiday calendars mark a day that makes up for a day off.
func isWorkday(name string) bool {
	mention := strings.ToLower(mentionOfOpen(name))
	return strings.Contains(mention, "work") || strings.Contains(mention, "business") || strings.Contains(name, "补班")
}

func (r *icsReader) entries(event *ics.VEvent, name string) ([]Entry, error) {
	switch {
	case strings.EqualFold(value(event, ics.ComponentPropertyStatus), "CANCELLED"):
		return nil, nil
	case isObservance(event):
		r.notes.add(noteObservance, name)
		return nil, nil
	case isWorkday(name):
		r.notes.add(noteWorkday, name)
		return nil, nil
	}
	if m := regional().FindStringSubmatch(value(event, ics.ComponentPropertyDescription)); m != nil {
		r.notes.add(noteRegional, name)
		name += " (" + strings.Join(strings.Fields(m[1]), " ") + ")"
	}
	when, err := readTiming(event, r.home)
	if err != nil {
		return nil, err
	}
	added, err := when.daysOf(values(event, ics.ComponentPropertyRdate))
	if err != nil {
		return nil, err
	}
	rule := strings.ToUpper(value(event, ics.ComponentPropertyRrule))
	exclusions := values(event, ics.ComponentPropertyExdate)
	if value(event, ics.ComponentPropertyRecurrenceId) == "" && (rule != "" || added != nil) {
		exclusions = append(exclusions, r.replaced[event.Id()]...)
	}
	excluded, err := when.daysOf(exclusions)
	if err != nil {
		return nil, err
	}
	starts := []time.Time{when.first}
	yearly := rule != "" && added == nil && excluded == nil && when.isPlainYearly(rule)
	if rule != "" && !yearly {
		starts, err = r.expand(rule, when, name)
		if err != nil {
			return nil, err
		}
	}
	gone := map[dayNumber]bool{}
	for _, day := range excluded {
		gone[numberOf(day)] = true
	}
	var entries []Entry
	for _, start := range append(starts, added...) {
		if !gone[numberOf(start)] {
			entries = append(entries, when.entry(start, name, yearly))
		}
	}
	return entries, nil
}
