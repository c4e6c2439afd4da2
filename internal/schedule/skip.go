package schedule

import (
	"slices"
	"time"

	"belfry/internal/zone"
)

// SkipTime adds one planned time to a trigger's dates to skip.
func SkipTime(t Trigger, at time.Time) Trigger { return withSkip(t, FormatTime(at, t.clock().loc)) }

// SkipDay adds the local date of an instant to a trigger's dates to skip.
func SkipDay(t Trigger, at time.Time) Trigger {
	return withSkip(t, at.In(t.clock().loc).Format(time.DateOnly))
}

// Unskip removes the dates to skip that leave out an instant: the time itself, and its whole day.
func Unskip(t Trigger, at time.Time) Trigger {
	c := t.clock()
	t.SkipDates = slices.DeleteFunc(slices.Clone(t.SkipDates), func(text string) bool {
		s, err := c.parseStamp(text)
		return err == nil && (s.at == at.UnixMilli() || (s.dateOnly && dayOf(s.wall) == c.day(at.UnixMilli())))
	})
	return t
}

func withSkip(t Trigger, text string) Trigger {
	if !slices.Contains(t.SkipDates, text) {
		t.SkipDates = append(slices.Clone(t.SkipDates), text)
		slices.Sort(t.SkipDates)
	}
	return t
}

// clock is the trigger's zone, or UTC while that is unknown.
func (t Trigger) clock() clock {
	loc, err := zone.Load(t.Timezone)
	if err != nil {
		return clock{time.UTC}
	}
	return clock{loc}
}
