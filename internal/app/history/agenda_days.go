package history

import (
	"iter"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

const (
	// mostListedADay is how many runs of one trigger a day may have before they become one item.
	mostListedADay = 6
	// countingSteps bounds the work for one such item. Most rules take one step, however frequent they are.
	countingSteps = 300
)

// afterPauses moves the outlook on to when a trigger is no longer paused, so that paused times use up none of max_runs.
// It is false if that is past the grid.
func (o outlook) afterPauses(t *store.Trigger) (outlook, bool) {
	for _, pause := range o.pausesOf(t) {
		if pause.InForce(o.now) {
			o.now = pause.Until - 1
		}
	}
	o.env.Now = o.now.Time()
	return o, o.now < o.grid.To
}

// items yields a plan's runs to come, a day at a time.
func (o outlook) items(p livePlan, about *AgendaTrigger) iter.Seq[AgendaItem] {
	return func(yield func(AgendaItem) bool) {
		after := o.now.Time()
		left, limited := p.RunsLeft()
		for !limited || left > 0 {
			first, found := firstRun(p.RunsBetween(after, p.last.Time()))
			if !found {
				return
			}
			day := schedule.DayOf(first.At, p.Location())
			until := min(ledger.At(day.Until), p.last).Time()
			if limited {
				var taken int64
				until, taken = p.take(left, after, until)
				left -= taken
			}
			for _, item := range p.itemsOf(day, after, until) {
				item.AgendaTrigger = about
				if !yield(item) {
					return
				}
			}
			after = day.Until
		}
	}
}

// take returns how far at most so many runs reach within a span, and how many they are.
func (p livePlan) take(most int64, after, until time.Time) (reach time.Time, taken int64) {
	if all := p.CountRunsWithin(after, until, int(most)); all.Count <= most && !all.AtLeast {
		return until, all.Count
	}
	for run := range p.RunsBetween(after, until) {
		taken++
		if taken == most {
			return run.At, taken
		}
	}
	return until, taken
}

func firstRun(runs iter.Seq[schedule.Time]) (schedule.Time, bool) {
	for run := range runs {
		return run, true
	}
	return schedule.Time{}, false
}

// itemsOf returns the items for a day's runs in (after, until].
func (p livePlan) itemsOf(day schedule.Period, after, until time.Time) []AgendaItem {
	// The whole day decides, so that today's item stays the same one as its runs pass.
	if p.CountRunsWithin(day.From.Add(-time.Millisecond), day.Until, mostListedADay+1).Count > mostListedADay {
		return []AgendaItem{{RunCount: p.CountRunsWithin(after, until, countingSteps), WholeDay: true}}
	}
	var items []AgendaItem
	for run := range p.RunsBetween(after, until) {
		if last := len(items) - 1; last >= 0 && items[last].First.Equal(run.At) {
			items[last].Count++
			continue
		}
		items = append(items, AgendaItem{RunCount: schedule.RunCount{First: run.At, Last: run.At, Count: 1}, Note: p.Note(run)})
	}
	return items
}
