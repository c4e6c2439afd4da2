package templates

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"belfry/internal/app/history"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/zone"
)

// A TimelineView is the timeline with the filters that led to it. Timeline is nil if they are wrong.
type TimelineView struct {
	*history.Timeline
	Query    history.TimelineQuery
	Tags     []string
	Problems problem.List
}

// URL is the address of what is shown.
func (v TimelineView) URL() string { return timelineURL(v.Query) }

func timelineURL(q history.TimelineQuery) string {
	values := url.Values{}
	for name, value := range map[string]string{"span": q.Span, "from": q.From, "q": q.Search, "tag": q.Tag, "cursor": q.Cursor} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return (&url.URL{Path: "/timeline", RawQuery: values.Encode()}).String()
}

// urlFrom shows the same flows from another time; the zero time is around now.
func (v TimelineView) urlFrom(from time.Time) string {
	v.Query.From = ""
	if !from.IsZero() {
		v.Query.From = schedule.FormatTime(from, v.Query.Zone)
	}
	return v.URL()
}

func (v TimelineView) urlAfter(cursor string) string {
	v.Query.Cursor = cursor
	return v.URL()
}

func (v TimelineView) isFiltered() bool { return v.Query.Search+v.Query.Tag+v.Query.Cursor != "" }

var timelineSpanOptions = []Option{{string(history.SpanDay), "Day"}, {string(history.SpanWeek), "Week"}, {string(history.SpanMonth), "Month"}}

func (v TimelineView) local(at ledger.Millis) time.Time { return at.Time().In(v.Query.Zone) }

func (v TimelineView) when(at ledger.Millis) string {
	return format.DateTime(v.local(at), v.Now.Time())
}

// scheduleWords words a flow's first triggers, with their zone unless it is the timeline's.
func (v TimelineView) scheduleWords(row history.TimelineRow) string {
	if len(row.Document.Triggers) == 0 {
		return onlyByHand
	}
	var parts []string
	for _, trigger := range row.Document.Triggers[:min(len(row.Document.Triggers), 3)] {
		words := markMonitor(trigger, trigger.Summary())
		if trigger.HasZone() && zone.Canonical(trigger.Timezone) != zone.Canonical(v.Query.Zone.String()) {
			words += " (" + zone.City(trigger.Timezone) + ")"
		}
		parts = append(parts, words)
	}
	return strings.Join(parts, "; ")
}

func (v TimelineView) rangeWords() string {
	if from := v.local(v.Grid.From); from.Hour()+from.Minute() == 0 && v.Span != history.SpanDay {
		return format.Date(from, v.Now.Time()) + " – " + format.Date(v.local(v.Grid.To-1), v.Now.Time())
	}
	return v.when(v.Grid.From) + " – " + v.when(v.Grid.To)
}

// share is how far across the timeline an instant lies, from 0 to 100.
func (v TimelineView) share(at ledger.Millis) float64 {
	return min(max(100*float64(at-v.Grid.From)/float64(v.Grid.To-v.Grid.From), 0), 100)
}

func (v TimelineView) x(at ledger.Millis) string { return timelinePercent(v.share(at)) }

func timelinePercent(share float64) string { return strconv.FormatFloat(share, 'f', 2, 64) + "%" }

func (v TimelineView) showsNow() bool { return v.Grid.From <= v.Now && v.Now < v.Grid.To }

type timelineTick struct {
	X, Label string
	// Minor labels give way on narrow screens, and Late ones would be cut off at the right.
	Minor, Late bool
}

// ticks fall on the viewer's clock: every three hours, every day or every third day.
func (v TimelineView) ticks() []timelineTick {
	step := map[history.TimelineSpan]time.Duration{history.SpanDay: 3 * time.Hour, history.SpanWeek: 24 * time.Hour, history.SpanMonth: 72 * time.Hour}[v.Span]
	var ticks []timelineTick
	for wall := zone.Wall(v.Grid.From.Time(), v.Query.Zone).Truncate(min(step, 24*time.Hour)); ; wall = wall.Add(step) {
		instant, _ := zone.Resolve(wall, v.Query.Zone)
		at := ledger.At(instant)
		label := instant.Format("15:04")
		if wall.Hour() == 0 {
			label = instant.Format("Mon 2 Jan")
		}
		if at >= v.Grid.To {
			return ticks
		} else if at >= v.Grid.From {
			ticks = append(ticks, timelineTick{v.x(at), label, len(ticks)%3 != 0 || v.share(at) > 80, v.share(at) > 93})
		}
	}
}

// peakHeight scales a crowd against the largest.
func (v TimelineView) peakHeight(c history.Crowd) int {
	return 3 + 25*c.Count/cmp.Or(v.Crowds.Busiest[0].Count, 1)
}

func (v TimelineView) crowdWords(c history.Crowd) string {
	if !v.Crowds.Estimated {
		return format.Plural(c.Count, "run")
	}
	unit := 1
	for c.Count/unit >= 100 {
		unit *= 10
	}
	return fmt.Sprintf("about %s", format.Plural((c.Count+unit/2)/unit*unit, "run"))
}
