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
		return &cronPattern{in.clock, expr}
	},
	fill: func(r *Rule) { r.Expr = cmp.Or(r.Expr, "0 9 * * *") },
}

type cronPattern struct {
	clock
	expr *cron.Expr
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
