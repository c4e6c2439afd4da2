package expression

import (
	"errors"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/zone"
)

const (
	maxBusinessDays = 10_000
	// longestClosure ends the search in a calendar that has no business day left.
	longestClosure = 5 * 366
)

// aMoment is a time, or whatever date() reads as one.
var aMoment = kind("a time", is[time.Time], is[string], isNumber).then(func(run *evaluation, value any) (any, error) {
	return readTime(value, run.scope.Now)
})

func formatDate(_ *evaluation, args []any) (any, error) {
	t, isTime := args[0].(time.Time)
	switch {
	case !isTime:
		return nil, nil
	case len(args) == 1:
		return t.Format(time.DateOnly), nil
	case len(args) == 3:
		t = t.In(args[2].(timezone).location)
	}
	return args[1].(pattern).format(t), nil
}

func (s *Scope) calendar(name string) (*calendar.Calendar, error) {
	if s.Calendar != nil {
		return s.Calendar(name)
	}
	return calendar.Named(name, nil)
}

// addBusinessDays counts from the day after, or before, in the time's own zone, and keeps the time of day.
func addBusinessDays(run *evaluation, args []any) (any, error) {
	t := args[0].(time.Time)
	left := args[1].(int)
	if left > maxBusinessDays || left < -maxBusinessDays {
		return nil, errors.New("addBusinessDays() goes at most 10,000 days either way")
	}
	days, err := run.scope.calendar(append(args, "")[2].(string))
	if err != nil {
		return nil, err
	}
	direction := 1
	if left < 0 {
		direction = -1
	}
	wall := zone.Wall(t, t.Location())
	moved := 0
	for closed := 0; left != 0; closed++ {
		moved += direction
		if days.IsBusinessDay(wall.AddDate(0, 0, moved)) {
			left -= direction
			closed = 0
		}
		if closed > longestClosure {
			return nil, errors.New("addBusinessDays() found no business day in five years of that calendar")
		}
		if err := run.checkClock(); err != nil {
			return nil, err
		}
	}
	return addDate(t, 0, 0, moved)
}
