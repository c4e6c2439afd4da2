package schedule

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"belfry/internal/format"
	"belfry/internal/recur"
)

// An outline is a rule's clock readings as lists, in terms that no one kind or notation owns.
// Switching a rule's kind and copying it to another tool both go through it.
type outline struct {
	// It fires in every Nth period, of a day or longer, counted from the one that holds the day origin.
	period recur.Frequency
	every  int
	origin int64
	// weekShift is how many days after Monday a week begins.
	weekShift int

	// A day must be in each of these lists that is not empty.
	years, months []int
	// dates are in order, and negative from the month's end.
	dates    []int
	weekdays []recur.Weekday
	// workday is the nth Monday to Friday of the month, negative from its end, or 0.
	workday int

	// grids have no time in common.
	grids []grid
	// rhythm is set if the rule follows the clock through its changes.
	rhythm bool
}

// An outlined pattern names clock readings. Its error ends the sentence "Cron cannot say this, because".
type outlined interface {
	outline() (outline, error)
}

var errElapsed = errors.New("it counts elapsed time, not times on the clock")

func outlineOf(p pattern) (outline, error) {
	if o, ok := p.(outlined); ok {
		return o.outline()
	}
	if _, single := p.(*once); single {
		return outline{}, errors.New("it runs only once")
	}
	return outline{}, errElapsed
}

// steps lists first, first+step and so on, below end.
func steps(first, end, step int) (values []int) {
	for n := first; n < end; n += step {
		values = append(values, n)
	}
	return values
}

func (b *beat) outline() (outline, error) {
	if !b.even {
		return outline{}, errElapsed
	}
	g := grid{steps(0, 24, 1), steps(0, 60, 1), []int{0}}
	switch b.unit {
	case secondMs:
		g.seconds = steps(0, 60, int(b.every))
	case minuteMs:
		g.minutes = steps(0, 60, int(b.every))
	default:
		g.hours = steps(0, 24, int(b.every))
		g.minutes = []int{int(b.minute)}
	}
	return outline{period: recur.Daily, every: 1, grids: []grid{g}, rhythm: true}, nil
}

func (f *fixedTime) outlineIn(period recur.Frequency, origin int64) (outline, error) {
	o := outline{period: period, every: int(f.every), origin: origin}
	if f.months != everyMonth {
		o.months = f.months.numbers()
	}
	for _, sinceMidnight := range f.times {
		if sinceMidnight%secondMs != 0 {
			return o, errFraction
		}
		hour, minute, second := wallTime(sinceMidnight).Clock()
		o.grids = append(o.grids, grid{[]int{hour}, []int{minute}, []int{second}})
	}
	o.grids = joined(o.grids)
	return o, nil
}

var errFraction = errors.New("it runs at a fraction of a second")

func (d *daily) outline() (outline, error) { return d.outlineIn(recur.Daily, d.origin) }

func (w *weekly) outline() (outline, error) {
	o, err := w.outlineIn(recur.Weekly, mondayOf(w.origin))
	o.weekdays = w.on.list()
	return o, err
}

func (m *monthly) outline() (outline, error) {
	return m.withDays(m.outlineIn(recur.Monthly, firstDayOf(m.origin)))
}

func (y *yearly) outline() (outline, error) {
	o, err := y.withDays(y.outlineIn(recur.Yearly, firstDayOf(12*y.origin)))
	o.months = y.months.numbers()
	return o, err
}

func (m *monthDays) withDays(o outline, err error) (outline, error) {
	switch {
	case m.business:
		o.workday = int(m.nth)
	case m.nth != 0:
		o.weekdays = []recur.Weekday{{Day: m.weekday, Nth: int(m.nth)}}
	default:
		o.dates = m.dateList()
	}
	return o, err
}

func (c *cronPattern) outline() (outline, error) {
	values, _ := c.expr.Values()
	days := c.expr.Days()
	o := outline{
		period: recur.Daily, every: 1, dates: days.Dates, rhythm: c.followsClock(),
		grids: []grid{{values.Hours, values.Minutes, values.Seconds}},
	}
	for _, w := range days.Weekdays {
		o.weekdays = append(o.weekdays, recur.Weekday(w))
	}
	if len(values.Months) < 12 {
		o.months = values.Months
	}
	if len(values.Years) <= lastYear-firstYear {
		o.years = values.Years
	}
	switch {
	case c.expr.EitherDay():
		return o, errors.New("either of its two day fields may match")
	case len(days.Nearest) == 0:
	case len(days.Nearest) == 1 && days.Nearest[0] <= 1 && len(days.Dates)+len(days.Weekdays) == 0:
		o.workday = days.Nearest[0]
	default:
		return o, errors.New("it moves to the nearest weekday")
	}
	return o, nil
}

func (c *recurrence) outline() (outline, error) {
	r := c.rule()
	positions := r.Positions
	r.Positions = nil
	sets, onClock := c.clockSets(r)
	o := outline{
		period: r.Freq, every: r.Interval, origin: dayOf(c.startWall()), weekShift: r.WeekShift, rhythm: c.followsClock(),
		months: r.Months, dates: r.MonthDays, weekdays: r.Weekdays, grids: []grid{{sets[0], sets[1], sets[2]}},
	}
	if r.Freq < recur.Daily {
		o.period = recur.Daily
		o.every = 1
	}
	switch {
	case !onClock:
		return o, errors.New("its step does not divide the minute, the hour or the day")
	case len(r.Weeks) > 0:
		return o, errors.New("it goes by week numbers")
	case len(r.YearDays) > 0 || r.CountsWeekdaysInYear() && o.countsWeekdays():
		return o, errors.New("it counts days through the year")
	case len(positions) > 0 && !o.takePosition(positions):
		return o, errors.New("it picks times by their position")
	}
	return o, nil
}

// takePosition knows the two common uses of BYSETPOS: the nth of one weekday, and of Monday to Friday.
func (o *outline) takePosition(positions []int) bool {
	if o.period != recur.Monthly || len(positions) > 1 || len(o.dates) > 0 || o.countsWeekdays() || o.timesPerDay() > 1 {
		return false
	}
	switch {
	case len(o.weekdays) == 1 && max(positions[0], -positions[0]) <= 5:
		o.weekdays = []recur.Weekday{{Day: o.weekdays[0].Day, Nth: positions[0]}}
	case slices.Equal(o.weekdays, mondayToFriday.list()):
		o.weekdays = nil
		o.workday = positions[0]
	default:
		return false
	}
	return true
}

const mondayToFriday = everyWeekday &^ (1<<time.Saturday | 1<<time.Sunday)

// list begins with Monday.
func (w weekdays) list() (days []recur.Weekday) {
	for i := range 7 {
		if day := time.Weekday((i + 1) % 7); w.has(day) {
			days = append(days, recur.Weekday{Day: day})
		}
	}
	return days
}

// countsWeekdays reports whether it names a weekday such as the second Tuesday.
func (o outline) countsWeekdays() bool {
	return slices.ContainsFunc(o.weekdays, func(w recur.Weekday) bool { return w.Nth != 0 })
}

func (o outline) timesPerDay() (count int) {
	for _, g := range o.grids {
		count += len(g.hours) * len(g.minutes) * len(g.seconds)
	}
	return count
}

// times lists the times of day since midnight, in order.
func (o outline) times() (times []int64) {
	for _, g := range o.grids {
		for _, hour := range g.hours {
			for _, minute := range g.minutes {
				for _, second := range g.seconds {
					times = append(times, int64(hour)*hourMs+int64(minute)*minuteMs+int64(second)*secondMs)
				}
			}
		}
	}
	slices.Sort(times)
	return times
}

// uncounted says every few months or years with lists alone, where it can.
func (o outline) uncounted() (outline, error) {
	origin := int(monthOf(o.origin))
	switch {
	case o.every == 1:
	case o.period == recur.Monthly && 12%o.every == 0:
		chosen := monthsNumbered(o.months) & monthsNumbered(steps(origin%o.every+1, 13, o.every))
		if chosen == 0 {
			return o, errNoRun
		}
		o.months = chosen.numbers()
	case o.period == recur.Yearly:
		o.years = steps(origin/12, lastYear+1, o.every)
	default:
		return o, fmt.Errorf("it counts %s from a start", format.Plural(o.every, o.period.Noun()))
	}
	o.every = 1
	return o, nil
}

var errNoRun = errors.New("it has no run to come")
