package schedule

// longestClosure bounds the search for a business day, in days.
const longestClosure = 1100

// A mover finds a rule's times where those on days off move to a business day and keep their time
// of day. Moved times mingle with the business day's own, so it works a business day at a time.
type mover struct {
	*Plan
	rule  *rule
	scope scope
}

func (m mover) next(after int64) (placed, bool) {
	for day := m.day(after); day*dayMs < endOfTime; {
		target, ok := m.businessDay(day, 1)
		if !ok {
			break
		}
		first, last := m.sources(target)
		if t, ok := m.earliest(target, first, last, after); ok {
			return t, true
		}
		o, ok := m.firstFrom(last+1, m.dayStart(last+1)-1)
		if !ok {
			break
		}
		day = max(m.target(dayOf(o.wall)), last+1)
	}
	return placed{}, false
}

// businessDay returns day itself or the nearest business day in a direction. Failing that, it
// returns where it gave up.
func (p *Plan) businessDay(day, direction int64) (int64, bool) {
	for range longestClosure {
		if p.isBusinessDay(day) {
			return day, true
		}
		day += direction
	}
	return day, false
}

// target is the day on which a day's occurrences run.
func (p *Plan) target(day int64) int64 {
	switch p.onDayOff {
	case movePrevious:
		day, _ = p.businessDay(day, -1)
	case moveNext:
		day, _ = p.businessDay(day, 1)
	}
	return day
}

// sources is the range of days whose occurrences run on a business day.
func (p *Plan) sources(target int64) (first, last int64) {
	if p.onDayOff == moveNext {
		before, _ := p.businessDay(target-1, -1)
		return before + 1, target
	}
	following, _ := p.businessDay(target+1, 1)
	return target, following - 1
}

// firstFrom returns the first occurrence later than after that is named on day or a later one.
// A gap can push one from the day before past midnight.
func (m mover) firstFrom(day, after int64) (occurrence, bool) {
	for {
		o, ok := m.occurrence(m.rule, after, m.scope)
		if !ok || dayOf(o.wall) >= day {
			return o, ok
		}
		after = o.at
	}
}

// earliest returns the first time on target that is later than after. Of several occurrences that
// land on one instant, the day's own stands for all.
func (m mover) earliest(target, first, last, after int64) (best placed, found bool) {
	if o, ok := m.firstFrom(target, max(after, m.dayStart(target)-1)); ok && dayOf(o.wall) == target {
		best = placed{occurrence: o, nominal: o}
		found = true
	}
	notBefore := max(m.wall(after)+1-target*dayMs, 0)
	for day := first; day <= last; day++ {
		if day == target {
			continue
		}
		// Each offset of a day has its own run of readings.
		for from, end := m.dayStart(day), m.dayStart(day+1); from < end; {
			s := m.stretchAt(from)
			from = max(from, min(day*dayMs+notBefore-s.offset, s.end))
			t, ok := m.firstMoved(day, target, from, s.end, after)
			if ok && (!found || t.at < best.at || (t.at == best.at && best.gap && !t.gap)) {
				best = t
				found = true
			}
			from = s.end
		}
	}
	return best, found
}

// firstMoved returns the first of day's occurrences in [from, until] that lands later than after.
func (m mover) firstMoved(day, target, from, until, after int64) (placed, bool) {
	for o, ok := m.firstFrom(day, from-1); ok && o.at <= until && dayOf(o.wall) == day; o, ok = m.firstFrom(day, o.at) {
		if moved := m.resolve(target*dayMs + timeOfDay(o.wall)); moved.at > after {
			return placed{occurrence: moved, nominal: o}, true
		}
	}
	return placed{}, false
}
