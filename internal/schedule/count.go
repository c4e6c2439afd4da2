package schedule

import (
	"math"
	"time"
)

// A RunCount sums up some runs. First and Last are zero if there are none.
type RunCount struct {
	First, Last time.Time
	Count       int64
	// AtLeast says that counting stopped early, so there are more runs, and later ones.
	AtLeast bool
}

// CountRuns sums up what RunsBetween yields, without going through each time of a frequent rule.
func (p *Plan) CountRuns(after, until time.Time) RunCount {
	return p.CountRunsWithin(after, until, math.MaxInt)
}

// CountRunsWithin is CountRuns with at most so many steps for each rule. A step counts one run or more.
func (p *Plan) CountRunsWithin(after, until time.Time, steps int) RunCount {
	var count int64
	stopped := false
	first := endOfTime
	last := int64(0)
	for _, r := range p.active {
		t, more := p.search(r, millis(after), millis(until), running)
		for step := 0; more && step < steps; step++ {
			first = min(first, t.at)
			further, latest := p.leap(r, t.occurrence, millis(until))
			count += 1 + further
			last = max(last, latest)
			t, more = p.search(r, latest, millis(until), running)
		}
		stopped = stopped || more
	}
	if count == 0 {
		return RunCount{}
	}
	return RunCount{First: p.time(first), Last: p.time(last), Count: count, AtLeast: stopped}
}

// A countable pattern can count its occurrences within one day that has one offset.
type countable interface {
	// countAfter returns how many follow o up to until, and the instant of the last, which may be o's.
	countAfter(o occurrence, until int64) (count, last int64)
}

// leap counts a rule's runs after one of them, as far as nothing can narrow them, and returns the last.
func (p *Plan) leap(r *rule, run occurrence, until int64) (count, last int64) {
	pattern, ok := r.pattern.(countable)
	if !ok || run.gap || p.moves() || len(r.state.Spent)+len(r.state.Settled) > 0 {
		return 0, run.at
	}
	end := min(run.at+dayMs-timeOfDay(run.wall), p.stretchAt(run.at).end, p.nextFreeze(run.at))
	if p.window != nil {
		end = min(end, run.at+p.window.length-timeOfDay(run.wall-p.window.opens))
	}
	for _, skipped := range p.skippedTimes {
		if skipped > run.at {
			end = min(end, skipped)
		}
	}
	return pattern.countAfter(run, min(end-1, until, p.notAfter))
}

func countSteps(o occurrence, until, step int64) (count, last int64) {
	count = (until - o.at) / step
	return count, o.at + count*step
}

func (b *beat) countAfter(o occurrence, until int64) (count, last int64) {
	return countSteps(o, until, b.every*b.unit)
}

func (i *interval) countAfter(o occurrence, until int64) (count, last int64) {
	return countSteps(o, until, i.period)
}

func (c *cronPattern) countAfter(o occurrence, until int64) (count, last int64) {
	// A fixed time does not fire again in a repeated hour, and there are few of those a day anyway.
	if !c.followsClock() {
		return 0, o.at
	}
	second := func(at int64) int { return int(timeOfDay(o.wall+at-o.at) / secondMs) }
	count = int64(c.expr.FiresBefore(second(until)+1) - c.expr.FiresBefore(second(o.at)+1))
	if count == 0 {
		return 0, o.at
	}
	fire, _ := c.expr.Prev(time.UnixMilli(until+1), c.loc)
	return count, fire.At.UnixMilli()
}
