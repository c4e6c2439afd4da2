package templates

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"belfry/internal/app/history"
	"belfry/internal/format"
	"belfry/internal/ledger"
)

const (
	timelineTrackHeight = 44
	tallestMark         = 30
)

// A markLook tells kinds of mark apart by shape as well as colour.
type markLook struct {
	kind, label, class string
	height, radius     int
	inLegend           bool
}

// markLooks is in the order of the legend, with the gravest last.
var markLooks = []markLook{
	{history.MarkPlanned, "planned", "mark-planned", 10, 5, true},
	{history.MarkExpected, "expected", "mark-expected", 10, 5, true},
	{history.MarkPaused, "paused", "mark-paused", 10, 0, true},
	{history.MarkFrozen, "frozen", "mark-frozen", 10, 0, true},
	{"succeeded", "succeeded", "mark-succeeded", 10, 4, true},
	{history.MarkMadeGood, "made good", "mark-made-good", 14, 4, true},
	{"skipped", "skipped", "mark-skipped", 3, 0, true},
	{"canceled", "canceled", "mark-skipped", 6, 0, false},
	{"queued", "queued", "mark-running", 18, 4, false},
	{"waiting", "waiting", "mark-running", 18, 4, false},
	{"running", "running", "mark-running", 18, 4, true},
	{"missed", "missed", "mark-missed", 22, 0, true},
	{"interrupted", "interrupted", "mark-failed", tallestMark, 0, false},
	{"failed", "failed", "mark-failed", tallestMark, 0, true},
}

// A timelineShape is marks of one kind in neighbouring bars, drawn as one.
type timelineShape struct {
	history.Mark
	look markLook
}

func (s *timelineShape) add(m history.Mark) {
	s.Last = max(s.Last, m.Last)
	s.Count += m.Count
	s.AtLeast = s.AtLeast || m.AtLeast
}

// depth is greater for a shape that lies further back. Outcomes lie in front of what is still to come,
// and a lower one in front of a taller, so that none hides another.
func (s *timelineShape) depth() int {
	if slices.Contains([]string{history.MarkPlanned, history.MarkExpected, history.MarkPaused, history.MarkFrozen}, s.Kind) {
		return timelineTrackHeight
	}
	return s.look.height
}

// shapes returns a row's shapes in the order of drawing.
func (v TimelineView) shapes(row history.TimelineRow) []timelineShape {
	var shapes []timelineShape
	for _, look := range markLooks {
		first := len(shapes)
		for _, m := range row.Marks {
			if m.Kind != look.kind {
				continue
			}
			if last := len(shapes) - 1; last >= first && m.First-shapes[last].Last <= v.Grid.Width {
				shapes[last].add(m)
			} else {
				shapes = append(shapes, timelineShape{m, look})
			}
		}
	}
	slices.SortStableFunc(shapes, func(a, b timelineShape) int { return cmp.Compare(b.depth(), a.depth()) })
	return shapes
}

// width leaves the narrowest shape wide enough to point at.
func (v TimelineView) width(s timelineShape) string {
	return timelinePercent(max(v.share(s.Last)-v.share(s.First), 0) + 0.6)
}

func (v TimelineView) left(s timelineShape) string { return timelinePercent(v.share(s.First) - 0.3) }

func markWords(m history.Mark, label string) string {
	if m.AtLeast {
		return "at least " + format.Count(m.Count) + " " + label
	}
	return format.Count(m.Count) + " " + label
}

func (v TimelineView) shapeWords(s timelineShape) string {
	if s.Last == s.First && s.Count <= 1 {
		return v.when(s.First) + ": " + s.look.label
	}
	return v.when(s.First) + " – " + v.when(s.Last-s.Last%1000) + ": " + markWords(s.Mark, s.look.label)
}

// shapeURL leads to the runs that a past shape stands for, or to the flow.
func (v TimelineView) shapeURL(row history.TimelineRow, s timelineShape) string {
	if s.First > v.Now {
		return "/flows/" + row.Slug
	}
	values := url.Values{"from": {s.First.Time().Format(time.RFC3339)}}
	if s.Kind != history.MarkMadeGood {
		values.Set("status", s.Kind)
	}
	return timelineRunsURL(row, values, s.Last.Add(time.Second))
}

func (v TimelineView) rowURL(row history.TimelineRow) string {
	return timelineRunsURL(row, url.Values{"from": {v.Grid.From.Time().Format(time.RFC3339)}}, v.Grid.To)
}

func timelineRunsURL(row history.TimelineRow, values url.Values, to ledger.Millis) string {
	values.Set("flow", row.Slug)
	values.Set("range", history.CustomRange)
	values.Set("to", to.Time().Format(time.RFC3339))
	return "/runs?" + values.Encode()
}

// rowWords says what a row's shapes show, for those who cannot see them.
func (v TimelineView) rowWords(shapes []timelineShape) string {
	var parts []string
	for _, look := range slices.Backward(markLooks) {
		var total history.Mark
		for _, s := range shapes {
			if s.Kind == look.kind {
				total = history.Mark{First: cmp.Or(total.First, s.First), Count: total.Count + s.Count, AtLeast: total.AtLeast || s.AtLeast}
			}
		}
		if total.First != 0 {
			parts = append(parts, markWords(total, look.label)+", first on "+v.when(total.First))
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "nothing in this time")
}
