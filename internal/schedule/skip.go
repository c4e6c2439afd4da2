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

// A SkipEffect is what one of a trigger's dates to skip does.
type SkipEffect int

// The effects. A time within a skipped day skips nothing of its own.
const (
	SkipsNothing SkipEffect = iota
	SkipsDay
	SkipsTime
	SkipPassed
)

// SkipEffect says what an entry of skip_dates leaves out from Env.Now on.
func (p *Plan) SkipEffect(text string) SkipEffect {
	s, err := p.parseStamp(text)
	if err != nil {
		return SkipsNothing
	}
	effect := SkipsTime
	last := s.at
	if s.dateOnly {
		effect = SkipsDay
		last = p.dayStart(dayOf(s.wall)+1) - 1
	}
	if last <= p.now {
		return SkipPassed
	}
	if !s.dateOnly && p.skipsDay(s.at) {
		return SkipsNothing
	}
	for _, r := range p.active {
		if t, ok := p.search(r, max(s.at-1, p.now), last, planned); ok && t.skip == SkippedDate {
			return effect
		}
	}
	return SkipsNothing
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
