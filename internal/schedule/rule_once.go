package schedule

import (
	"fmt"
	"math"
	"time"
)

// never is the gap of a rule that does not repeat.
const never time.Duration = math.MaxInt64

var onceKind = kind{
	name:   "once",
	fields: []string{"at", "in"},
	read: func(in *reader, r Rule) pattern {
		switch {
		case blank(r.At) && blank(r.In):
			in.problems.Add("at", "give a date and time, or a delay after publishing (in)")
		case !blank(r.At) && !blank(r.In):
			in.problems.Add("in", "give either at or in, not both")
		}
		o := &once{clock: in.clock, delay: in.duration("in", r.In)}
		if o.delay%time.Second != 0 {
			in.problems.Add("in", "must be a whole number of seconds")
		}
		o.when, o.dated = in.stamp("at", r.At)
		return o
	},
	fill: func(r *Rule) {
		if r.At == "" && r.In == "" {
			r.In = "10m"
		}
	},
}

// once fires at a date, or some time after it is activated.
type once struct {
	clock
	dated bool
	when  stamp
	delay time.Duration
}

// isNow reports whether the one run is queued by publishing itself.
func (o *once) isNow() bool { return !o.dated && o.delay == 0 }

func (o *once) identity() string {
	if o.dated {
		return "once at " + o.when.identity()
	}
	return fmt.Sprintf("once in %d", o.delay.Milliseconds())
}

func (o *once) countFrom(anchor int64) {
	if !o.dated {
		o.when.occurrence = o.exactly(anchor + o.delay.Milliseconds())
	}
}

func (o *once) next(after int64) (occurrence, bool) {
	return o.when.occurrence, o.when.at > after && !o.isNow()
}

func (o *once) shortestGap() time.Duration { return never }

func (o *once) words() string {
	switch {
	case o.dated:
		return "Once, on " + momentWords(o.when.wall)
	case o.isNow():
		return "Once, as soon as it is published"
	}
	return "Once, " + DurationWords(o.delay) + " after it is published"
}
