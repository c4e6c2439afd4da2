package schedule

import "fmt"

// A window opens at a time of day on some weekdays, and may stay open past midnight.
type window struct {
	on            weekdays
	opens, length int64
}

func readWindow(in *reader, written *Window) *window {
	if written == nil {
		return nil
	}
	w := &window{on: everyWeekday, opens: in.timeOfDay("window.from", written.From)}
	if len(written.Weekdays) > 0 {
		w.on = in.weekdays("window.weekdays", written.Weekdays)
	}
	var closes int64
	if to := squeeze(written.To); to != "24:00" && to != "24:00:00" {
		closes = in.timeOfDay("window.to", to)
	}
	if closes == w.opens && closes != 0 {
		in.problems.Add("window.to", "must differ from the time at which the window opens")
	}
	w.length = closes - w.opens
	if w.length <= 0 {
		w.length += dayMs
	}
	return w
}

func (w *window) holds(wall int64) bool {
	since := wall - w.opens
	return timeOfDay(since) < w.length && w.on.has(weekdayOf(dayOf(since)))
}

// spans reports whether a time of day lies in the window, whatever the weekday. A nil window spans all.
func (w *window) spans(wall int64) bool { return w == nil || timeOfDay(wall-w.opens) < w.length }

// closedUntil returns a later instant before which the window, closed at at, stays closed.
func (w *window) closedUntil(c clock, at int64) int64 {
	s := c.stretchAt(at)
	day := dayOf(at+s.offset-w.opens) + 1
	for !w.on.has(weekdayOf(day)) {
		day++
	}
	return min(day*dayMs+w.opens-s.offset, s.end)
}

func (w *window) words() string {
	hours := fmt.Sprintf("from %s until %s", clockWords(w.opens), clockWords(w.opens+w.length))
	switch {
	case w.length == dayMs:
		return "on " + w.on.words()
	case w.on == everyWeekday:
		return hours
	}
	return "on " + w.on.words() + ", " + hours
}
