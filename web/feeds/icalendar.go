package feeds

import (
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"

	ics "github.com/arran4/golang-ical"

	"belfry/internal/app/account"
	"belfry/internal/app/history"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
)

// A run has no planned length, but some calendars hide an event that has none.
const eventLength = time.Minute

type feed struct {
	*ics.Calendar
	origin string
	host   string
	now    time.Time
}

// iCalendar writes an agenda as RFC 5545. Times are in UTC, so the reader's zone data cannot move them.
func iCalendar(agenda history.Agenda, scope account.FeedScope, origin string, now time.Time) string {
	f := feed{Calendar: ics.NewCalendar(), origin: origin, host: "belfry", now: now}
	if address, err := url.Parse(origin); err == nil {
		f.host = address.Hostname()
	}
	f.SetProductId("-//Belfry//Planned runs//EN")
	f.SetMethod(ics.MethodPublish)
	f.SetXWRCalName(plain("Belfry: " + scope.Words()))
	f.SetXPublishedTTL("PT1H")
	for _, item := range agenda.Items {
		f.addItem(item)
	}
	for _, freeze := range agenda.Freezes {
		f.addFreeze(freeze)
	}
	if agenda.MoreFlows {
		f.addNotice("more-flows", now, "Belfry: some flows are left out",
			fmt.Sprintf("A feed has the first %s flows in order of slug. Make one for each tag to see them all.", format.Count(history.AgendaFlows)))
	}
	if !agenda.CutAt.IsZero() {
		f.addNotice("cut", agenda.CutAt, "Belfry: later runs are not shown yet",
			fmt.Sprintf("A feed has the next %s events. A feed for a tag or a flow reaches further.", format.Count(history.AgendaItems)))
	}
	if len(f.Components) == 0 {
		// RFC 5545 allows no calendar without a component, and a zone is one that nobody sees.
		standard := f.AddTimezone("UTC").AddStandard()
		standard.SetProperty(ics.ComponentPropertyDtStart, "19700101T000000")
		standard.SetProperty(ics.ComponentProperty(ics.PropertyTzoffsetfrom), "+0000")
		standard.SetProperty(ics.ComponentProperty(ics.PropertyTzoffsetto), "+0000")
	}
	return f.Serialize(ics.WithNewLineWindows)
}

func (f feed) addItem(item history.AgendaItem) {
	lines := []string{plain(item.Words) + " (" + item.First.Location().String() + ")."}
	var event *ics.VEvent
	if item.WholeDay {
		event = f.addDay(fmt.Sprintf("trigger-%d-%s", item.ID, item.First.Format("20060102")), item.First)
		event.SetSummary(plain(item.Title) + ": " + dayWords(item.RunCount))
	} else {
		event = f.add(fmt.Sprintf("trigger-%d-%s", item.ID, item.First.UTC().Format("20060102T150405.999Z")))
		event.SetStartAt(item.First)
		event.SetEndAt(item.First.Add(eventLength))
		event.SetSummary(plain(item.Title))
	}
	if !item.WholeDay && item.Count > 1 {
		lines = append(lines, fmt.Sprintf("%d rules name this time.", item.Count))
	}
	if item.Note != "" {
		lines = append(lines, plain(item.Note))
	}
	if item.Jitter > 0 {
		lines = append(lines, "Each run starts up to "+schedule.DurationWords(item.Jitter)+" after its time.")
	}
	event.SetDescription(strings.Join(lines, "\n"))
	event.SetURL(f.origin + "/flows/" + item.Slug)
}

// addFreeze leaves out the note, as a feed gives away only names and schedules.
func (f feed) addFreeze(freeze ledger.Freeze) {
	event := f.add("freeze-" + freeze.Name)
	event.SetStartAt(freeze.From.Time())
	event.SetEndAt(freeze.Until.Time())
	event.SetSummary("Freeze: " + freeze.Name)
	event.SetDescription("The runs that this freeze skips are not shown.")
}

// dayWords reads as "288 runs, 00:00 to 23:55".
func dayWords(runs schedule.RunCount) string {
	switch {
	case runs.AtLeast:
		return fmt.Sprintf("at least %s, from %s", format.Plural(runs.Count, "run"), format.Clock(runs.First))
	case runs.Count == 1:
		return "1 run, at " + format.Clock(runs.First)
	}
	return fmt.Sprintf("%s, %s to %s", format.Plural(runs.Count, "run"), format.Clock(runs.First), format.Clock(runs.Last))
}

func (f feed) addNotice(name string, day time.Time, title, text string) {
	event := f.addDay(name, day)
	event.SetSummary(title)
	event.SetDescription(text)
}

// add starts an event that does not make its reader look busy.
func (f feed) add(name string) *ics.VEvent {
	event := f.AddEvent(name + "@" + f.host)
	event.SetDtStampTime(f.now)
	event.SetTimeTransparency(ics.TransparencyTransparent)
	return event
}

// addDay starts an all-day event on the date that a time has in its own zone.
func (f feed) addDay(name string, at time.Time) *ics.VEvent {
	date := time.Date(at.Year(), at.Month(), at.Day(), 0, 0, 0, 0, time.UTC)
	event := f.add(name)
	event.SetAllDayStartAt(date)
	event.SetAllDayEndAt(date.AddDate(0, 0, 1))
	return event
}

// plain puts text on one line. The library escapes what iCalendar can escape, which control characters are not among.
func plain(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) })
	return strings.Join(words, " ")
}
