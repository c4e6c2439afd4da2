package ledger

import (
	"maps"
	"math"
	"slices"
	"time"
)

// A facet is one way to count the ledger's runs and planned times. Roll-ups store its number.
type facet int

const (
	AllRows facet = iota
	// MadeGoodLater counts the times that did not succeed and were made good.
	MadeGoodLater
	// StandIns counts the runs for the time of another row.
	StandIns
	// Superseded counts the stand-ins that did not succeed, and whose time was made good afterwards.
	Superseded
	// Monitored counts the rows of jobs that run elsewhere.
	Monitored
	facets
)

// A counter is what one number of a Tally counts. Its status is a position in Statuses.
type counter struct {
	facet  facet
	status int64
}

// A Tally sums up rows of the ledger.
type Tally struct {
	counts map[counter]int64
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
func (t *Tally) Count(statuses ...Status) int64 { return t.sum(AllRows, statuses) }

// MadeGood returns how many planned times with one of these statuses were made good later.
func (t *Tally) MadeGood(statuses ...Status) int64 {
	return min(t.sum(MadeGoodLater, statuses), t.Count(statuses...))
}

// Unmet returns how many of Count are for a time that was not made good.
func (t *Tally) Unmet(statuses ...Status) int64 {
	return max(t.Count(statuses...)-t.MadeGood(statuses...)-t.sum(Superseded, statuses), 0)
}

// StandIns returns how many of Count are runs for the time of another row.
func (t *Tally) StandIns(statuses ...Status) int64 { return t.sum(StandIns, statuses) }

// Due returns how many planned times Belfry started or missed. A monitor's are not its to start.
func (t *Tally) Due() int64 {
	return t.Delay.Count + max(t.Count(Missed)-t.sum(Monitored, []Status{Missed}), 0)
}

func (t *Tally) sum(f facet, statuses []Status) (n int64) {
	for _, status := range statuses {
		// Where a stretch's times are estimated, taking some back can overshoot.
		n += max(t.counts[counter{f, int64(slices.Index(Statuses, status))}], 0)
	}
	return n
}

func (t *Tally) count(c counter, n int64) {
	if t.counts == nil {
		t.counts = map[counter]int64{}
	}
	t.counts[c] += n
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
	for c, count := range other.counts {
		t.count(c, count)
	}
	t.Delay.add(other.Delay)
	t.Took.add(other.Took)
	for delay, count := range other.delays {
		t.countDelay(delay, count)
	}
}

// Note counts some of an outcome's times.
func (t *Tally) Note(o *Outcome, times int64) {
	n := o.Sign * times
	for f := range facets {
		if o.countsAs(f) {
			t.count(counter{f, o.status}, n)
		}
	}
	if !o.countsAs(AllRows) {
		return
	}
	if o.Took >= 0 {
		t.Took.add(Durations{n, n * o.Took, o.Took})
	}
	if o.Delay >= 0 {
		t.Delay.add(Durations{n, n * o.Delay, o.Delay})
		unit := int64(1)
		for o.Delay > 100*unit {
			unit *= 10
		}
		t.countDelay((o.Delay+unit-1)/unit*unit, n)
	}
}

func (t *Tally) countDelay(delay, n int64) {
	if t.delays == nil {
		t.delays = map[int64]int64{}
	}
	t.delays[delay] += n
}

// tallyFormat begins a stored Tally. One in the first format begins with its count of queued runs, which is 0.
const tallyFormat = 2

// Encode gives the tally as it is stored.
func (t *Tally) Encode() []byte {
	data := appendNumbers(nil, tallyFormat, int64(len(t.counts)))
	for c, count := range t.counts {
		data = appendNumbers(data, int64(c.facet), c.status, count)
	}
	data = appendNumbers(data, t.Delay.Count, t.Delay.Sum, t.Delay.Max, t.Took.Count, t.Took.Sum, t.Took.Max)
	for delay, count := range t.delays {
		data = appendNumbers(data, delay, count)
	}
	return data
}

// AddEncoded adds a stored tally to this one.
func (t *Tally) AddEncoded(data Encoded) {
	if data.next() == tallyFormat {
		for left := data.next(); left > 0 && len(data) > 0; left-- {
			t.count(counter{facet(data.next()), data.next()}, data.next())
		}
	} else {
		const statusesOfFirstFormat = 9
		for status := int64(1); status < statusesOfFirstFormat; status++ {
			t.count(counter{AllRows, status}, data.next())
		}
	}
	t.Delay.add(Durations{data.next(), data.next(), data.next()})
	t.Took.add(Durations{data.next(), data.next(), data.next()})
	for len(data) > 0 {
		t.countDelay(data.next(), data.next())
	}
}
