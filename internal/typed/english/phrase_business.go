package english

import (
	"strings"

	"belfry/internal/calendar"
)

// longestName is the most tokens in the name of a calendar or a zone.
const longestName = 8

// parseCalendar reads the longest name of a calendar that the pattern follows.
func parseCalendar(p *parser, followedBy ...string) (string, bool) {
	start := p.at
	for end := min(start+longestName, len(p.tokens)); end > start; end-- {
		p.at = end
		if len(followedBy) > 0 && !p.sees(followedBy...) {
			continue
		}
		name := p.since(start)
		if p.hasCalendar(strings.ToLower(name)) {
			return strings.ToLower(name), true
		}
		if code, ok := calendar.Find(name); ok {
			return code, true
		}
	}
	p.at = start
	return "", false
}

// parseCalendarAfter reads the "in Germany" of "holidays in Germany".
func parseCalendarAfter(p *parser) (string, bool) {
	return tryAfter(p, "in|of|for the?", func(p *parser) (string, bool) {
		isWord := p.peek(0).kind != wordToken || len(p.peek(0).word) == 2 && !oneOf(p.peek(0).word, "us|uk|gb|nz")
		name, ok := parseCalendar(p)
		return name, ok && !isWord && !p.sees("time|timezone")
	})
}

// businessDaysPhrase reads "every business day", "on UK working days" and "business days in Germany".
func businessDaysPhrase(p *parser) phrase {
	p.accept("on|for|during? every|all?")
	name, named := parseCalendar(p, "workday")
	if !p.accept("workday") {
		return phrase{}
	}
	if !named {
		name, _ = parseCalendarAfter(p)
	}
	return phrase{role: saysDays, apply: func(c *clause) {
		c.setCalendar(name)
		c.repeats = true
		c.businessDays = true
	}}
}

// whenOpenPhrase reads "when the NYSE is open".
func whenOpenPhrase(p *parser) phrase {
	if !p.accept("on day when|that? the?", "when|whenever|if the?") {
		return phrase{}
	}
	name, named := parseCalendar(p, "is|are open")
	if !named || !p.accept("is|are open") {
		return phrase{}
	}
	return phrase{role: saysOnly, apply: func(c *clause) {
		c.setCalendar(name)
		c.businessDays = true
	}}
}

const holidayWords = "public|bank|federal|national|statutory|legal|market? holiday"

// holidaysPhrase reads what follows "except" in "except US federal holidays".
func holidaysPhrase(p *parser) phrase {
	p.accept("on|during? a|the|all?")
	name, named := parseCalendar(p, holidayWords)
	if !p.accept(holidayWords, "non -? workday", "day off") {
		return phrase{}
	}
	daysOff := p.peek(-1).word != "holiday"
	if !named {
		name, _ = parseCalendarAfter(p)
	}
	return phrase{role: saysDate, apply: func(c *clause) {
		c.setCalendar(name)
		c.holidays = !daysOff
		c.businessDays = daysOff
	}}
}

// calendarPhrase reads "(gb calendar)" and "using the NYSE calendar".
func calendarPhrase(p *parser) phrase {
	p.accept("using|on|with|by|per|in|following? the?")
	name, ok := parseCalendar(p, "holiday? calendar")
	if !ok {
		return phrase{}
	}
	p.accept("holiday? calendar")
	return phrase{apply: func(c *clause) { c.setCalendar(name) }}
}

func (c *clause) setCalendar(name string) {
	if name == "" {
		return
	}
	if c.trigger.Calendar != "" && c.trigger.Calendar != name {
		c.refuse("names a second calendar, and a trigger has one")
	}
	c.trigger.Calendar = name
}

// movePhrase reads what happens on a day off: "or the next business day", "if it falls on a weekend,
// the Friday before" and "days off move to the business day before".
func movePhrase(p *parser) phrase {
	condition, before := try(p, parseDayOffCondition)
	if before {
		p.accept(",? then?")
	}
	led := p.accept("day off move to", "move|moved|moving|shift|shifted|roll|rolled|rolling it? back|forward? to", "or else?", "otherwise")
	// markLists makes an "and" of the "or" that follows "if".
	afterOr := p.accept("and") && strings.EqualFold(p.since(p.at-1), "or")
	p.accept("run|use? it? on? the?")
	var direction string
	switch {
	case p.accept("next|following workday|weekday|monday", "workday|weekday|monday after"):
		direction = "next"
	case p.accept("previous workday|weekday|friday", "last? workday|weekday|friday before"):
		direction = "previous"
	default:
		return phrase{}
	}
	p.accept("it|that? instead?")
	if !before {
		var after bool
		condition, after = tryAfter(p, ",?", parseDayOffCondition)
		if !after && !led && !afterOr {
			return phrase{}
		}
	}
	return phrase{role: saysOnly, apply: func(c *clause) {
		c.setCalendar(condition.calendar)
		c.needsHolidays = c.needsHolidays || condition.holidays
		c.setDaysOff(direction)
	}}
}

type dayOffCondition struct {
	calendar string
	holidays bool
}

// parseDayOffCondition reads "if that is a weekend or a UK holiday".
func parseDayOffCondition(p *parser) (condition dayOffCondition, ok bool) {
	if !p.accept("but? if|when it|that|this|the? day|date? is|fall? on?") {
		return condition, false
	}
	if p.accept("not a workday", "isn't a workday") {
		return condition, true
	}
	kinds := list(p, func(p *parser) (bool, bool) {
		p.accept("on? a|the?")
		if p.accept("weekend", "saturday and|or sunday", "non -? workday", "day off") {
			return true, true
		}
		name, named := parseCalendar(p, holidayWords)
		if named {
			condition.calendar = name
		}
		found := p.accept(holidayWords)
		condition.holidays = condition.holidays || found
		return false, found
	})
	return condition, len(kinds) > 0
}

func (c *clause) setDaysOff(policy string) {
	if c.daysOff != "" && c.daysOff != policy {
		c.refuse("contradicts what was said of days off")
	}
	c.daysOff = policy
}
