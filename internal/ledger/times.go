package ledger

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// Times is planned times in rising order. An instant is there twice if two rules name it.
type Times []Series

// A Series is evenly spaced times. Most stretches of the ledger are a single one, however long they are.
type Series struct {
	First, Gap Millis
	Count      int64
}

// Last is the series' last time.
func (s Series) Last() Millis { return s.First + s.Gap*Millis(s.Count-1) }

func (s Series) countBefore(instant Millis) int64 {
	switch {
	case instant <= s.First:
		return 0
	case instant > s.Last():
		return s.Count
	}
	return int64((instant-s.First-1)/s.Gap) + 1
}

func (s Series) between(from, to Millis) Series {
	passed := s.countBefore(from)
	return Series{First: s.First + s.Gap*Millis(passed), Gap: s.Gap, Count: s.countBefore(to) - passed}
}

// Add appends a time that is no earlier than the last.
func (t Times) Add(at Millis) Times { return t.AddSeries(Series{First: at, Count: 1}) }

// AddSeries appends times that are no earlier than the last.
func (t Times) AddSeries(next Series) Times {
	if len(t) == 0 {
		return append(t, next)
	}
	last := &t[len(t)-1]
	gap := next.First - last.Last()
	if (last.Count > 1 && last.Gap != gap) || (next.Count > 1 && next.Gap != gap) {
		return append(t, next)
	}
	last.Gap = gap
	last.Count += next.Count
	return t
}

// Count is the number of times.
func (t Times) Count() (count int64) {
	for _, series := range t {
		count += series.Count
	}
	return count
}

// Between returns the times in [from, to).
func (t Times) Between(from, to Millis) Times {
	var within Times
	for _, series := range t {
		if part := series.between(from, to); part.Count > 0 {
			within = append(within, part)
		}
	}
	return within
}

// All yields each time.
func (t Times) All() iter.Seq[Millis] {
	return func(yield func(Millis) bool) {
		for _, series := range t {
			for i := range series.Count {
				if !yield(series.First + series.Gap*Millis(i)) {
					return
				}
			}
		}
	}
}

// InBars yields the times in [grid.From, grid.To) as series that each lie in one bar, with the start of that bar.
func (t Times) InBars(grid Grid) iter.Seq2[Millis, Series] {
	return func(yield func(Millis, Series) bool) {
		for _, series := range t {
			rest := series.between(grid.From, grid.To)
			for rest.Count > 0 {
				start := grid.BarStart(rest.First)
				if !yield(start, rest.between(start, start+grid.Width)) {
					return
				}
				rest = rest.between(start+grid.Width, grid.To)
			}
		}
	}
}

// Spacing writes each series as "wait,gap,count", where wait is the time since the series before it.
func (t Times) Spacing() string {
	var text []byte
	previous := t[0].First
	for _, series := range t {
		text = fmt.Appendf(text, "%d,%d,%d ", series.First-previous, series.Gap, series.Count)
		previous = series.Last()
	}
	return string(text[:len(text)-1])
}

// ReadSpacing returns nil for text that spacing did not write.
func ReadSpacing(first Millis, text string) Times {
	var times Times
	previous := first
	for series := range strings.FieldsSeq(text) {
		fields := strings.Split(series, ",")
		if len(fields) != 3 {
			return nil
		}
		var values [3]int64
		for i, field := range fields {
			value, err := strconv.ParseInt(field, 10, 64)
			if err != nil || value < 0 || value > int64(Forever) {
				return nil
			}
			values[i] = value
		}
		next := Series{First: previous + Millis(values[0]), Gap: Millis(values[1]), Count: values[2]}
		if next.Count == 0 || next.Gap > (Forever-next.First)/Millis(next.Count) {
			return nil
		}
		times = append(times, next)
		previous = next.Last()
	}
	return times
}

// EvenlySpaced estimates times of which only the ends and the number are known.
func EvenlySpaced(first, last Millis, count int64) Times {
	if count < 2 {
		return Times{{First: first, Count: 1}}
	}
	gap := (last - first) / Millis(count-1)
	return Times{{First: first, Gap: gap, Count: count - 1}}.Add(last)
}
