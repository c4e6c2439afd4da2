package english

// A clause holds what its phrases said, before any of it is weighed against the rest.
type clause struct {
	*draft
	text string
	// joiner is what came before the phrase being applied; shared is set if that phrase is another clause's.
	joiner joiner
	shared bool
	// alone is set for a text's only clause, and sectioned if the text has semicolons.
	alone, sectioned bool
	// governsAll is set if the clause's limits are those of the whole trigger.
	governsAll bool
	// sharesLimits is set if it takes them from such a clause, and ownLimit if its rule must hold its own.
	sharesLimits, ownLimit bool
	// isWhole is set for the clause that has no times, and only narrows the trigger.
	isWhole bool
	// excepts is set for a clause that says what to leave out.
	excepts bool

	// How often. A beat is shorter than a day, and a period is longer.
	beat, period  amount
	everyDay      bool
	rate          rate
	halfYearly    bool
	repeats, once bool
	// How a step is measured, where Belfry's words say so.
	elapsed, fromStarted, byTheClock bool

	// Which days. A day must be in every selection.
	selections []selection
	// daysAreClosed is set once no selection can be added.
	daysAreClosed bool
	// daysWereNamed is set unless the days were all left to a default.
	daysWereNamed  bool
	narrowedByOnly bool
	// scope is what positions count within.
	scope           unit
	months          set
	everyMonthNamed bool
	weeks, years    []int
	weekShift       int
	// taken holds positions among all the times of each takenIn.
	taken   []int
	takenIn unit
	// loneWeekday is the text of a weekday that could be one day or every week.
	loneWeekday string
	// everySuchDay is set for "every Monday" and "Mondays", as against "on Monday".
	everySuchDay bool
	// startsOnItsDay is set for "every other Friday", which begins with the next Friday whatever week that is in.
	startsOnItsDay bool

	dates            []dateRange
	annual           bool
	delay            amount
	delayFromPublish bool

	businessDays, holidays, needsHolidays bool
	daysOff                               string

	// Which times of day. An empty set is one that was not given.
	clocks []clock
	// clocksAreExtra is set if the clocks are added to a beat, as in "every hour and at 9:30".
	clocksAreExtra          bool
	ranges                  []clockRange
	hours, minutes, seconds set
	minutesArePhase         bool
	partOfDay               string
	officeHours             string
	opens, closes           moment
	// phaseOnly is set if the one range sets the phase of a beat that runs all day.
	phaseOnly bool

	start, end moment
	length     amount
	count      int
	countIsCap bool
	exceptions []*clause
}

func (c *clause) apply(p phrase) {
	c.part = p.text
	c.joiner = p.joiner
	p.apply(c)
}

func (c *clause) applyGroup(g group) {
	for _, p := range g {
		c.apply(p)
	}
}

func (c *clause) namesTimeOfDay() bool {
	return len(c.clocks)+len(c.ranges) > 0 || c.hours|c.minutes|c.seconds != 0 || c.opens.given() || c.closes.given()
}

func (c *clause) onlyWeekdays() bool { return len(c.selections) == 1 && c.selections[0].isWeekdays() }

// namesDays reports whether the clause leaves out some days.
func (c *clause) namesDays() bool { return len(c.selections) > 0 || c.businessDays || len(c.dates) > 0 }

// addSelection adds days after "and", and otherwise narrows them: "Friday the 13th".
func (c *clause) addSelection(s selection) {
	if c.daysAreClosed {
		c.refuse("cannot be joined to the days before it; put a semicolon between them")
	}
	if len(c.selections) == 0 {
		c.selections = []selection{s}
		return
	}
	last := &c.selections[len(c.selections)-1]
	adds := c.joiner == and
	if c.joiner == comma {
		adds = last.byWeekday() == s.byWeekday() || c.choose(2, "may narrow the days before it, or add to them") == 1
	}
	if adds {
		last.add(s)
	} else {
		c.selections = append(c.selections, s)
	}
	c.loneWeekday = ""
}
