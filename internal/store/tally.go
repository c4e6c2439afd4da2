package store

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"time"
)

// A Tally sums up rows of the ledger.
type Tally struct {
	// counts is in the order of Statuses, which is therefore part of what is stored.
	counts [9]int64
	// Delay is how late the runs that a schedule started were. Took is how long all runs lasted.
	Delay, Took Durations
	// delays counts runs by their delay in milliseconds, rounded up to two significant digits.
	delays map[int64]int64
}

// Durations sums up some durations, in milliseconds.
type Durations struct{ Count, Sum, Max int64 }

// Mean is 0 where there are none.
func (d Durations) Mean() time.Duration {
	return time.Duration(d.Sum/max(d.Count, 1)) * time.Millisecond
}

// Longest is 0 where there are none.
func (d Durations) Longest() time.Duration { return time.Duration(d.Max) * time.Millisecond }

func (d *Durations) add(other Durations) {
	*d = Durations{d.Count + other.Count, d.Sum + other.Sum, max(d.Max, other.Max)}
}

// Count returns how many runs and planned times have one of these statuses.
func (t *Tally) Count(statuses ...Status) (n int64) {
	for _, status := range statuses {
		// Times are spread over a span by estimate, so taking some back can overshoot.
		n += max(t.counts[slices.Index(Statuses, status)], 0)
	}
	return n
}

// StartedWithin returns how many runs were at most this late. It is exact for limits of two significant digits.
func (t *Tally) StartedWithin(limit time.Duration) (n int64) {
	for delay, count := range t.delays {
		if delay <= limit.Milliseconds() {
			n += count
		}
	}
	return n
}

// DelayAt returns the delay that this share of the runs kept within, at most a tenth too high.
func (t *Tally) DelayAt(share float64) time.Duration {
	left := int64(math.Ceil(share * float64(t.Delay.Count)))
	for _, delay := range slices.Sorted(maps.Keys(t.delays)) {
		if left -= t.delays[delay]; left <= 0 {
			return time.Duration(min(delay, t.Delay.Max)) * time.Millisecond
		}
	}
	return 0
}

// Add adds another tally to this one.
func (t *Tally) Add(other *Tally) {
	for i, count := range other.counts {
		t.counts[i] += count
	}
	t.Delay.add(other.Delay)
	t.Took.add(other.Took)
	for delay, count := range other.delays {
		t.countDelay(delay, count)
	}
}

// note counts an outcome n times; a negative n takes it back.
func (t *Tally) note(o *outcome, n int64) {
	t.counts[o.status] += n
	if o.took >= 0 {
		t.Took.add(Durations{n, n * o.took, o.took})
	}
	if o.delay >= 0 {
		t.Delay.add(Durations{n, n * o.delay, o.delay})
		unit := int64(1)
		for o.delay > 100*unit {
			unit *= 10
		}
		t.countDelay((o.delay+unit-1)/unit*unit, n)
	}
}

func (t *Tally) countDelay(delay, n int64) {
	if t.delays == nil {
		t.delays = map[int64]int64{}
	}
	t.delays[delay] += n
}

func (t *Tally) encode() []byte {
	data := appendNumbers(nil, t.counts[:]...)
	data = appendNumbers(data, t.Delay.Count, t.Delay.Sum, t.Delay.Max, t.Took.Count, t.Took.Sum, t.Took.Max)
	for delay, count := range t.delays {
		data = appendNumbers(data, delay, count)
	}
	return data
}

func (t *Tally) addEncoded(data numbers) {
	for i := range t.counts {
		t.counts[i] += data.next()
	}
	t.Delay.add(Durations{data.next(), data.next(), data.next()})
	t.Took.add(Durations{data.next(), data.next(), data.next()})
	for len(data) > 0 {
		t.countDelay(data.next(), data.next())
	}
}

// numbers is a string of varints.
type numbers []byte

func appendNumbers(data []byte, values ...int64) []byte {
	for _, value := range values {
		data = binary.AppendVarint(data, value)
	}
	return data
}

// next takes the first number. Past the end, or past damage, every number is 0.
func (n *numbers) next() int64 {
	value, size := binary.Varint(*n)
	if size <= 0 {
		size = len(*n)
	}
	*n = (*n)[size:]
	return value
}
