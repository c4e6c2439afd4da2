package english

import (
	"belfry/internal/format"
	"belfry/internal/typed/reading"
)

// A role is a set of the things that a phrase says. Clauses are told apart by them.
type role uint16

const (
	saysDays role = 1 << iota
	saysDate
	saysPeriod
	saysMonths
	saysTimes
	saysBeat
	// saysHours is any other word on the time of day: "from 9 to 5", "at minute 30".
	saysHours
	// saysLimit is a start, an end or an exception, which several clauses may share.
	saysLimit
	saysCount
	saysOnly
	saysEvery

	saysWhichDays = saysDays | saysDate | saysPeriod
	saysWhen      = saysTimes | saysBeat
	saysTimeOfDay = saysWhen | saysHours
)

func (r role) any(of role) bool { return r&of != 0 }

// A joiner is what stands between two phrases.
type joiner int

const (
	adjacent joiner = iota
	comma
	and
	semicolon
)

// A phrase is a run of words that says one thing about a schedule, such as "on Mondays" or "until June".
type phrase struct {
	role role
	// apply is nil for no phrase. It is called again for each way of reading an ambiguous text.
	apply  func(*clause)
	joiner joiner
	text   string
}

// grammar lists the kinds of phrase. At each place the longest wins, and of equals the first.
var grammar = []func(*parser) phrase{
	stepPhrase, adverbPhrase, ratePhrase, scopePhrase,
	weekdaysPhrase, positionsPhrase, relativeDayPhrase, oddOrEvenPhrase, weeksPhrase,
	monthsPhrase, yearsPhrase, datesPhrase, delayPhrase,
	windowsPhrase, timesPhrase, minutesPhrase, secondsPhrase, hoursPhrase, partOfDayPhrase, officeHoursPhrase,
	rangePhrase, startPhrase, endPhrase, lengthPhrase, nextFewPhrase, countPhrase, skipListPhrase, exceptPhrase,
	movePhrase, businessDaysPhrase, whenOpenPhrase, calendarPhrase, fixedPhrase, positionsTakenPhrase, weekStartPhrase,
	fillerPhrase, zonePhrase,
}

func (p *parser) longest(kinds []func(*parser) phrase) phrase {
	start := p.at
	end := start
	var best phrase
	for _, kind := range kinds {
		p.at = start
		if found := kind(p); found.apply != nil && p.at > end {
			best = found
			end = p.at
		}
	}
	p.at = end
	best.text = p.since(start)
	return best
}

// phrases divides the whole text into phrases, or refuses it.
func (p *parser) phrases() ([]phrase, error) {
	var phrases []phrase
	pending := adjacent
	for p.at < len(p.tokens) {
		begins := p.peek(0).word
		var found phrase
		if !p.sees(",|;|.|(|)|[|]|!|'") {
			found = p.longest(grammar)
		}
		if found.apply == nil {
			mark, ok := p.joiner()
			if !ok {
				return nil, p.notUnderstood()
			}
			pending = max(pending, mark)
			continue
		}
		if begins == "every" {
			found.role |= saysEvery
		}
		found.joiner = pending
		pending = adjacent
		phrases = append(phrases, found)
	}
	if pending == and {
		return nil, reading.Refuse("and", `something is missing after the last "and"`)
	}
	return phrases, nil
}

func (p *parser) joiner() (joiner, bool) {
	switch {
	case p.accept("and also|then|again?", "as well as", "also"):
		return and, true
	case p.accept(";"):
		return semicolon, true
	case p.peek(0).glued && p.peek(1).glued && p.peek(1).digits() > 0 && p.sees(".|:"):
		// Part of a number that no phrase could use.
		return adjacent, false
	case p.accept(",|."), !p.peek(0).glued && !p.peek(1).glued && p.peek(1).digits() == 0 && p.accept("-"):
		return comma, true
	}
	return adjacent, p.accept("?|(|)|[|]|:|!|'") || p.peek(1).digits() > 0 && !p.peek(1).glued && p.peek(-1).digits() == 0 && p.accept("-")
}

// wordsBlamed is the most words that a refusal quotes.
const wordsBlamed = 8

// notUnderstood blames the words up to the next that make sense.
func (p *parser) notUnderstood() error {
	start := p.at
	for p.at++; p.at < len(p.tokens) && p.at < start+wordsBlamed; p.at++ {
		here := p.at
		resumes := !p.peek(0).glued && p.longest(grammar).role != 0
		p.at = here
		if resumes || p.sees(",|;") {
			break
		}
	}
	part := p.since(start)
	for _, t := range p.tokens[start:p.at] {
		for words, hint := range hints {
			if oneOf(t.word, words) {
				return reading.Refuse(part, "%s is not understood: %s", quoted(part), hint)
			}
		}
	}
	return reading.Refuse(part, "%s is not understood", quoted(part))
}

// hints says what to do about words that no schedule can have.
var hints = map[string]string{
	"sunrise|sunset|dawn|dusk|moon|lunchtime|lunch|breakfast|dinner|bedtime|eod|cob":        "give a time on the clock, such as 06:30",
	"around|about|roughly|approximately|ish|sometime|sometimes|few|several|couple|mid|soon": "give exact days and times",
	"random|randomly": "give an exact time, and set the trigger's jitter to spread it",
	"or":              `write "and" for both`,
	"easter":          "its date moves, so give the date itself",
}

func quoted(part string) string { return "“" + format.Excerpt(part, 60) + "”" }

// fillerPhrase is the words around a schedule that change nothing in it.
func fillerPhrase(p *parser) phrase {
	nothing := func(*clause) {}
	switch {
	case p.accept("but? only if|when it|that is? a?", "if|when it|that is a?", "but? only if it fall", "if it fall", "that fall", "and is"),
		p.accept("but? only", "just"):
		return phrase{role: saysOnly, apply: func(c *clause) { c.narrowedByOnly = true }}
	case p.sees("every and every") && p.accept("every and"):
		return phrase{apply: nothing}
	case p.accept("repeat", "forever", "indefinitely", "with no ending date?"):
		return phrase{apply: func(c *clause) { c.repeats = true }}
	case p.accept("once only?", "one -? time|off only?"):
		return phrase{apply: func(c *clause) { c.once = true }}
	case p.accept(
		"i|we want|need it|this? to", "i'd like it|this? to", "i would like it|this? to", "i|we want|need a|the|my job|task|flow|script to",
		"it|this? should|must|will", "it|this needs|has to", "can|could you", "remind me|us", "please", "thanks",
		"run|execute|executes|fire|fires|trigger|triggers|schedule|scheduled|do|occurs|happens it|this?",
		"the|this|my|a? job|task|flow|workflow|script",
		"sharp", "exactly", "precisely", "on the dot", "synchronized", "inclusive", "both", "always",
		"in? local time", "all day long?", "around|round the clock", "24 /|x 7", "24 hour a day",
		"all year round|long?", "year -? round", "throughout the day|year", "thereafter", "after that",
	):
		return phrase{apply: nothing}
	}
	return phrase{}
}

// fixedPhrase is those of Belfry's own wordings that never vary.
func fixedPhrase(p *parser) phrase {
	switch {
	case p.accept("not at a time that the clocks jump over"):
		return phrase{apply: func(c *clause) { c.trigger.DSTGap = "skip" }}
	case p.accept("counted from when the last run started", "after the last|previous run started|starting"):
		return phrase{apply: func(c *clause) { c.fromStarted = true }}
	case p.accept("by the clock"):
		return phrase{apply: func(c *clause) { c.byTheClock = true }}
	case p.accept("of|in? elapsed time", "counted from publishing"):
		return phrase{apply: func(c *clause) { c.elapsed = true }}
	}
	return phrase{}
}
