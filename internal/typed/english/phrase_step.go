package english

// stepPhrase reads "every 15 minutes", "every other week", "once a day" and "of every month".
func stepPhrase(p *parser) phrase {
	var step amount
	var ok bool
	switch {
	case p.accept("everyday", "every day of the week", "7|seven day a|per week", "on? all day of the week"), p.peek(1).plural && p.accept("all day"), p.peek(2).plural && p.accept("on all day"):
		return stepOf(amount{1, day})
	case p.accept("once|of|in|on|past? every", "once a|per|in", "once /", "1 x|time a|per", "one time a|per", "per"):
		step, ok = parseStep(p)
	case p.sees("on|in? other day|week|month|year|hour"):
		p.accept("on|in")
		step, ok = parseStep(p)
	case p.accept("at|in|with? a? interval of"):
		step, ok = parseAmount(p)
	default:
		p.accept("at|in|on|with")
		step, ok = parseAmount(p)
		ok = ok && p.accept("interval|apart", "-? ly")
	}
	if !ok {
		return phrase{}
	}
	p.accept("interval")
	return stepOf(step)
}

// parseStep reads what follows "every".
func parseStep(p *parser) (amount, bool) {
	if step, ok := try(p, parseEveryNth); ok {
		return step, true
	}
	if step, ok := try(p, parseAmount); ok {
		return step, true
	}
	step, ok := scaledUnit(p, hundredths)
	return withSmallerParts(p, step), ok
}

// parseEveryNth reads "other week" and "third day", but not the date in "15th day of the month".
func parseEveryNth(p *parser) (amount, bool) {
	n := 2
	if !p.accept("other") {
		n, _ = parseOrdinal(p)
	}
	one, ok := parseUnit(p)
	isPosition := one.unit == day && p.sees("of|in the|every|a? other? month|quarter|year|week") || p.sees("of|in") && p.peek(1).kind == monthToken
	isPosition = isPosition || one.unit == week && p.sees("of|in")
	return amount{n * one.n, one.unit}, ok && n > 1 && (!isPosition || p.peek(-2).word == "other")
}

func stepOf(step amount) phrase {
	if step.unit < day {
		return phrase{role: saysBeat, apply: func(c *clause) { c.setStep(step) }}
	}
	return phrase{role: saysPeriod, apply: func(c *clause) { c.setStep(step) }}
}

// adverbs gives each adverb's steps. Where it has two, people mean either.
var adverbs = map[string][]amount{
	"secondly": {{1, second}}, "minutely": {{1, minute}}, "hourly": {{1, hour}}, "daily": {{1, day}}, "weekly": {{1, week}},
	"fortnightly": {{2, week}}, "monthly": {{1, month}}, "quarterly": {{1, quarter}}, "yearly": {{1, year}},
	"biennially": {{2, year}}, "bihourly": {{2, hour}, {30, minute}},
}

// twofold lists the adverbs that mean twice in a unit, or perhaps once in two.
var twofold = map[string]unit{"biweekly": week, "bimonthly": month, "biannually": year, "biannual": year}

// adverbPhrase reads "daily", "half-hourly", "on a weekly basis" and "biweekly".
func adverbPhrase(p *parser) phrase {
	basis := p.accept("on a")
	p.accept("once")
	quantity, counted := try(p, parseQuantity)
	if p.accept("quarter -") {
		quantity = hundredths / 4
	} else if !counted {
		quantity = hundredths
	}
	word := p.next().word
	if basis && !p.accept("basis|schedule") {
		return phrase{}
	}
	steps := adverbs[word]
	switch {
	case len(steps) == 1 && (!counted || steps[0].unit != day):
		step, ok := inUnits(quantity*steps[0].size(), hundredths, steps[0].unit)
		if !ok {
			return phrase{}
		}
		return stepOf(step)
	case counted:
		return phrase{}
	case len(steps) == 2:
		return phrase{role: saysBeat, apply: func(c *clause) { c.setStep(steps[c.choose(2, "has two meanings")]) }}
	case word == "nightly":
		return phrase{role: saysPeriod, apply: func(c *clause) {
			c.setStep(amount{1, day})
			c.partOfDay = "night"
		}}
	case word == "semiannually":
		return phrase{role: saysPeriod, apply: (*clause).setHalfYearly}
	case word == "semimonthly":
		return rateOf(rate{2, month})
	case twofold[word] != noUnit:
		return phrase{role: saysPeriod, apply: func(c *clause) { c.setTwofold(twofold[word]) }}
	}
	return phrase{}
}

func (c *clause) setHalfYearly() {
	c.setStep(amount{1, year})
	c.rate = rate{2, year}
	c.halfYearly = true
}

// twofoldKey is the one question that the rest of a text can answer, as "biweekly on Fridays" does.
const twofoldKey = "twofold"

func (c *clause) setTwofold(u unit) {
	if c.chooseOnce(twofoldKey, c.part, 2, "can mean every two "+units[u].name+"s or twice a "+units[u].name) == 0 {
		c.assume("%s is taken as every two %ss.", quoted(c.part), units[u].name)
		c.setStep(amount{2, u})
		return
	}
	rateOf(rate{2, u}).apply(c)
}

// A rate is so many times in a unit. The rest of the clause must say which.
type rate struct {
	times int
	per   unit
}

var adverbUnits = map[string]unit{"hourly": hour, "daily": day, "weekly": week, "monthly": month, "yearly": year}

// ratePhrase reads "twice a day" and "3 times a week".
func ratePhrase(p *parser) phrase {
	var r rate
	switch {
	case p.accept("twice"):
		r.times = 2
	case p.accept("thrice"):
		r.times = 3
	default:
		r.times, _ = parseNumber(p)
		counted := p.accept("time|x") || p.sees("day a|per week") && p.accept("day")
		if !counted {
			return phrase{}
		}
	}
	if p.accept("a|per|every|/") {
		one, _ := parseUnit(p)
		if one.n == 1 {
			r.per = one.unit
		}
	} else {
		p.accept("-")
		r.per = adverbUnits[p.next().word]
	}
	if r.per < minute || r.times < 2 {
		return phrase{}
	}
	return rateOf(r)
}

func rateOf(r rate) phrase {
	found := stepOf(amount{1, r.per})
	found.apply = func(c *clause) {
		c.setStep(amount{1, r.per})
		c.rate = r
	}
	return found
}

// scopePhrase reads "of the month", which says where positions are counted but not how often.
func scopePhrase(p *parser) phrase {
	if !p.accept("of|in the|a?") {
		return phrase{}
	}
	one, ok := parseUnit(p)
	if !ok || one.n != 1 || one.unit < week || p.peek(-2).word == "a" && p.peek(-3).word == "in" {
		return phrase{}
	}
	return phrase{apply: func(c *clause) { c.scope = one.unit }}
}

// setStep takes a beat, which is shorter than a day, or a period. A clause may have one of each.
func (c *clause) setStep(step amount) {
	c.repeats = true
	switch {
	case step.n == 0:
		c.refuse("is no step at all; it must be 1 or more")
	case step.tooLong():
		c.refuse("is too long a step; it can be at most 100 years")
	case step.unit < day && c.beat.unit != noUnit && c.beat != step:
		c.refuse("contradicts every %s", c.beat)
	case step.unit < day:
		c.beat = step
		c.clocksAreExtra = c.joiner == and && len(c.clocks) > 0
	case step == amount{1, day}:
		c.everyDay = true
	case c.period.unit == year && step == amount{1, month}:
		c.narrowMonths(allMonths)
	case c.period.unit == noUnit || c.period == step:
		c.period = step
	case step == amount{1, year} && c.months != 0:
	default:
		c.refuse("contradicts every %s", c.period)
	}
}
