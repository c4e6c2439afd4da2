package english

import "strings"

// A parser is a place in a text's tokens.
type parser struct {
	text   string
	tokens []token
	at     int
	// hasCalendar reports whether a stored calendar has this name.
	hasCalendar func(name string) bool
}

// peek looks ahead, or back if the distance is negative.
func (p *parser) peek(distance int) token {
	i := p.at + distance
	if i < 0 || i >= len(p.tokens) {
		return token{kind: endToken, start: len(p.text), end: len(p.text)}
	}
	return p.tokens[i]
}

func (p *parser) next() token {
	t := p.peek(0)
	p.at++
	return t
}

// take consumes the next token if it is of this kind.
func (p *parser) take(kind tokenKind) (token, bool) {
	if p.peek(0).kind != kind {
		return token{}, false
	}
	return p.next(), true
}

// accept consumes the first of the patterns that the next words fit. In a pattern such as
// "on|at the? hour", bars divide choices and a question mark makes a word optional.
func (p *parser) accept(patterns ...string) bool {
	start := p.at
	for _, pattern := range patterns {
		if p.fits(pattern) {
			return true
		}
		p.at = start
	}
	return false
}

func (p *parser) fits(pattern string) bool {
	for element := range strings.SplitSeq(pattern, " ") {
		choices, optional := strings.CutSuffix(element, "?")
		switch {
		case p.at < len(p.tokens) && oneOf(p.tokens[p.at].word, choices):
			p.at++
		case !optional:
			return false
		}
	}
	return true
}

// sees is accept without the consuming.
func (p *parser) sees(patterns ...string) bool {
	start := p.at
	found := p.accept(patterns...)
	p.at = start
	return found
}

// gluedNumber consumes a mark and a number that touch what went before, such as the ":30" of "9:30".
func (p *parser) gluedNumber(marks string) (token, bool) {
	if !p.seesGluedNumber(marks) {
		return token{}, false
	}
	p.at++
	return p.next(), true
}

func (p *parser) seesGluedNumber(marks string) bool {
	return p.peek(0).glued && p.sees(marks) && p.peek(1).glued && p.peek(1).digits() > 0
}

// since is the text from a token up to the parser's place.
func (p *parser) since(start int) string {
	end := min(p.at, len(p.tokens))
	if start >= end {
		return ""
	}
	return p.text[p.tokens[start].start:p.tokens[end-1].end]
}

// rangeMark is what stands between the ends of a range.
const rangeMark = "to|through|until|-"

// try parses something, or else leaves the parser where it was.
func try[T any](p *parser, parse func(*parser) (T, bool)) (none T, ok bool) {
	start := p.at
	if value, ok := parse(p); ok {
		return value, true
	}
	p.at = start
	return none, false
}

// tryAfter is try for something that follows a pattern.
func tryAfter[T any](p *parser, pattern string, parse func(*parser) (T, bool)) (value T, ok bool) {
	start := p.at
	if p.accept(pattern) {
		value, ok = try(p, parse)
	}
	if !ok {
		p.at = start
	}
	return value, ok
}

// comes reports whether something could be parsed next.
func comes[T any](p *parser, parse func(*parser) (T, bool)) bool {
	start := p.at
	_, ok := parse(p)
	p.at = start
	return ok
}

// list parses "a, b and c". It is empty if not even one item is there.
func list[T any](p *parser, item func(*parser) (T, bool)) []T {
	var items []T
	value, ok := try(p, item)
	for ok {
		items = append(items, value)
		start := p.at
		ok = p.accept(",? and", ",|/")
		if ok {
			value, ok = item(p)
		}
		if !ok {
			p.at = start
		}
	}
	return items
}
