package schedule

import (
	"slices"
	"time"
)

// followedTimes bounds the times of one day that are compared. It is one for each minute.
const followedTimes = 25 * 60

// FollowSkips returns a trigger's dates to skip once its rules have been edited in place. A skipped
// time goes with its run to another time of that day, if it is clear which run that is.
func FollowSkips(before Trigger, edited []Rule, env Env) []string {
	after := before
	after.Rules = edited
	was := rulesAt(before, env)
	is := rulesAt(KeepPhase(before, after, env.States), env)
	var dates []string
	for _, text := range before.SkipDates {
		if s, err := was.parseStamp(text); err == nil && !s.dateOnly && s.at > was.now {
			if at, moved := movedTime(was, is, s.at); moved {
				text = FormatTime(time.UnixMilli(at), is.loc)
			}
		}
		dates = append(dates, text)
	}
	if slices.Equal(dates, before.SkipDates) {
		return before.SkipDates
	}
	slices.Sort(dates)
	return slices.Compact(dates)
}

// movedTime pairs the times that a rule has lost on a day with those that it has gained, in order.
// Times that two rules share are left alone, or one rule's skip would take the other's run.
func movedTime(was, is *Plan, at int64) (int64, bool) {
	owners := was.rulesNaming(at)
	if len(owners) != 1 || owners[0] >= len(is.rules) || len(is.rulesNaming(at)) > 0 {
		return 0, false
	}
	earlier := was.timesOfDay(owners[0], was.day(at))
	later := is.timesOfDay(owners[0], was.day(at))
	lost := lacking(earlier, later)
	gained := lacking(later, earlier)
	i := slices.Index(lost, at)
	if i < 0 || len(lost) != len(gained) || len(is.rulesNaming(gained[i])) > 1 {
		return 0, false
	}
	return gained[i], true
}

func (p *Plan) rulesNaming(at int64) (indexes []int) {
	for index, r := range p.active {
		if _, ok := p.search(r, at-1, at, named); ok {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// timesOfDay lists what a rule names on a day. It is empty if there are too many, or they depend on when it is published.
func (p *Plan) timesOfDay(index int, day int64) (times []int64) {
	r := &p.rules[index]
	if r.pattern == nil || countsFromPublishing(r) {
		return nil
	}
	for after := p.dayStart(day) - 1; len(times) <= followedTimes; {
		t, ok := p.search(r, after, p.dayStart(day+1)-1, named)
		if !ok {
			return times
		}
		times = append(times, t.at)
		after = t.at
	}
	return nil
}

// lacking returns the times that are not among the others, which are in order.
func lacking(times, others []int64) []int64 {
	return slices.DeleteFunc(slices.Clone(times), func(at int64) bool {
		_, found := slices.BinarySearch(others, at)
		return found
	})
}
