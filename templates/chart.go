package templates

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"belfry/internal/app/history"
	"belfry/internal/format"
	"belfry/internal/ledger"
)

// Charts are drawn in pixels down and percentages across, so they stretch without distorting.
const (
	chartHeight = 72
	// A part of a bar is at least this high, so that one failure among thousands shows.
	chartLeast = 3
)

// A chartBar is one column of a chart.
type chartBar struct {
	X, Width, Step string
	Title, URL     string
	Parts          []chartPart
}

type chartPart struct {
	Class     string
	Y, Height int
}

type chartTick struct {
	X, Label string
}

type outcomeSeries struct {
	class, label string
	statuses     []ledger.Status
}

// chartSeries are stacked from the bottom. The one without statuses is what was made good.
var chartSeries = []outcomeSeries{
	{"fill-chart-good", "Succeeded", []ledger.Status{ledger.Succeeded}},
	{"fill-good", "Made good", nil},
	{"fill-chart-info", "Unfinished", []ledger.Status{ledger.Queued, ledger.Running, ledger.Waiting}},
	{"fill-chart-idle", "Skipped or canceled", []ledger.Status{ledger.Skipped, ledger.Canceled}},
	{"fill-chart-warn", "Missed", []ledger.Status{ledger.Missed}},
	{"fill-chart-bad", "Failed", []ledger.Status{ledger.Failed, ledger.Interrupted}},
}

// count shows a time that was made good once, unless the filters ask for the very runs that were for it.
func (s outcomeSeries) count(activity *history.Activity, tally *ledger.Tally) (n int64) {
	eachRun := activity.ByRun || activity.Status != ""
	for _, status := range ledger.Statuses {
		switch {
		case activity.Status != "" && activity.Status != status:
		case s.statuses == nil && eachRun:
			n += tally.Count(status) - tally.Unmet(status)
		case s.statuses == nil:
			n += tally.MadeGood(status)
		case !slices.Contains(s.statuses, status):
		case status == ledger.Succeeded && !eachRun:
			n += tally.Count(status) - tally.StandIns(status)
		default:
			n += tally.Unmet(status)
		}
	}
	return n
}

func chartPercent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func chartScale(value, most int64, height int) int {
	return int(math.Round(float64(value) / float64(max(most, 1)) * float64(height)))
}

// emptyBars lays out a bar for each tally, titled with its time and leading to its runs.
func (v RunsView) emptyBars(viewer Viewer) []chartBar {
	grid := v.Activity.Grid
	step := 1 / float64(grid.Bars())
	bars := make([]chartBar, grid.Bars())
	for i := range bars {
		from, to := v.Activity.Span(i)
		start := from.Time().In(viewer.Zone)
		end := to.Time().In(viewer.Zone)
		bars[i] = chartBar{
			X: chartPercent(float64(i) * step), Width: chartPercent(0.8 * step), Step: chartPercent(step),
			Title: spanWords(start, end, viewer.Now), URL: v.zoomURL(start, end),
		}
	}
	return bars
}

// outcomeBars stacks the outcomes, or shows only the status that the list is filtered by.
func (v RunsView) outcomeBars(viewer Viewer) []chartBar {
	var most int64
	for i := range v.Activity.Bars {
		var height int64
		for _, series := range chartSeries {
			height += series.count(v.Activity, &v.Activity.Bars[i])
		}
		most = max(most, height)
	}
	bars := v.emptyBars(viewer)
	for i := range bars {
		for _, series := range chartSeries {
			if n := series.count(v.Activity, &v.Activity.Bars[i]); n > 0 {
				bars[i].Parts = append(bars[i].Parts, chartPart{Class: series.class, Height: max(chartScale(n, most, chartHeight), chartLeast)})
				bars[i].Title += "\n" + series.label + ": " + format.Count(n)
			}
		}
		stackParts(bars[i].Parts)
	}
	return bars
}

// stackParts puts parts on one another a pixel apart. If they do not fit, the tallest gives way.
func stackParts(parts []chartPart) {
	room := chartHeight + 1
	tallest := 0
	for i, part := range parts {
		room -= part.Height + 1
		if part.Height > parts[tallest].Height {
			tallest = i
		}
	}
	if room < 0 {
		parts[tallest].Height += room
	}
	top := chartHeight + 1
	for i := range parts {
		top -= parts[i].Height + 1
		parts[i].Y = top
	}
}

// durationBars shows each bar's mean in front of its longest.
func (v RunsView) durationBars(viewer Viewer, of func(*ledger.Tally) ledger.Durations) []chartBar {
	most := of(&v.Activity.Total).Max
	bars := v.emptyBars(viewer)
	for i := range bars {
		durations := of(&v.Activity.Bars[i])
		if durations.Count <= 0 {
			continue
		}
		longest := max(chartScale(durations.Max, most, chartHeight), 2)
		mean := max(chartScale(durations.Mean().Milliseconds(), most, chartHeight), 2)
		bars[i].Parts = []chartPart{{"fill-chart-info opacity-35", chartHeight - longest, longest}, {"fill-chart-info", chartHeight - mean, mean}}
		bars[i].Title += "\nMean: " + format.Duration(durations.Mean()) + "\nLongest: " + format.Duration(durations.Longest())
	}
	return bars
}

// chartTicks marks up to most round local times.
func chartTicks(grid ledger.Grid, zone *time.Location, most int) []chartTick {
	const day = 24 * 60
	span := int(grid.To.Sub(grid.From).Minutes())
	step := 0
	layout := "15:04"
	for _, step = range []int{1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720, day, 2 * day, 5 * day, 10 * day, 30 * day, 120 * day, 730 * day} {
		if span/step <= most {
			break
		}
	}
	if step >= day {
		layout = "Mon 2 Jan"
	} else if span > 36*60 {
		layout = "Mon 15:04"
	}
	var ticks []chartTick
	year, month, date := grid.From.Time().In(zone).Date()
	for minutes := 0; ; minutes += step {
		at := time.Date(year, month, date, 0, minutes, 0, 0, zone)
		share := float64(ledger.At(at)-grid.From) / float64(grid.To-grid.From)
		// A label further right would be cut off.
		if share > 0.9 {
			return ticks
		}
		if share >= 0 {
			ticks = append(ticks, chartTick{chartPercent(share), at.Format(layout)})
		}
	}
}

// spanWords reads as "Wed 10 Mar, 09:30 – 09:59", naming the second day only if it is another.
func spanWords(first, last, now time.Time) string {
	day := format.Date(first, now) + ", "
	return format.DateTime(first, now) + " – " + strings.TrimPrefix(format.DateTime(last, now), day)
}
