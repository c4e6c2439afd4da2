package schedule

import (
	"cmp"
	"time"

	"belfry/internal/cron"
)

var cronKind = kind{
	name:   "cron",
	fields: []string{"expr", "from"},
	read: func(in *reader, r Rule) pattern {
		expr, err := cron.Parse(r.Expr)
		in.check("expr", err)
		return &cronPattern{in.clock, expr, squeeze(r.Expr)}
	},
	fill: func(r *Rule) { r.Expr = cmp.Or(r.Expr, "0 9 * * *") },
}

type cronPattern struct {
	clock
	expr *cron.Expr
	text string
}

func (c *cronPattern) identity() string { return "cron " + c.expr.Key() }

func (c *cronPattern) countFrom(int64) {}

func (c *cronPattern) next(after int64) (occurrence, bool) {
	fire, ok := c.expr.Next(time.UnixMilli(after), c.loc)
	switch {
	case !ok:
		return occurrence{}, false
	case fire.Shifted:
		return occurrence{at: fire.At.UnixMilli(), wall: fire.Nominal.UnixMilli(), gap: true}, true
	}
	return c.exactly(fire.At.UnixMilli()), true
}

func (c *cronPattern) shortestGap() time.Duration { return c.expr.ShortestGap() }

func (c *cronPattern) words() string { return c.expr.Words() }

func (c *cronPattern) nextReading(from int64) (int64, bool) {
	fire, ok := c.expr.Next(wallTime(from-1), time.UTC)
	return fire.At.UnixMilli(), ok
}

func (c *cronPattern) followsClock() bool { return !c.expr.FixedTime() }

// runsPerDay counts a day on which the expression fires. All its minutes have the same seconds.
func (c *cronPattern) runsPerDay(w *window) int64 {
	first, _ := c.nextReading(0)
	var seconds, minutes int64
	for wall, ok := first, true; ok && wall/minuteMs == first/minuteMs; wall, ok = c.nextReading(wall + 1) {
		seconds++
	}
	for wall, ok := first, true; ok && dayOf(wall) == dayOf(first); wall, ok = c.nextReading(wall + minuteMs) {
		if w.spans(wall) {
			minutes++
		}
	}
	return seconds * minutes
}
