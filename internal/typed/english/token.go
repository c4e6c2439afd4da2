package english

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	// A wordToken is any other word, or one mark of punctuation.
	wordToken tokenKind = iota
	numberToken
	ordinalToken
	weekdayToken
	monthToken
	endToken
)

type token struct {
	kind tokenKind
	// word is the grammar's spelling. For a number it is the digits as typed.
	word string
	// n is the value of a number, an ordinal, a time.Weekday or a time.Month.
	n                      int
	plural, spelled, short bool
	// glued is set if no space comes before the token.
	glued      bool
	start, end int
}

// digits counts a number's digits. It is 0 for any other token.
func (t token) digits() int {
	if t.kind != numberToken || t.spelled {
		return 0
	}
	return len(t.word)
}

// hugeNumber stands for any larger one. No field takes it, and no product of it overflows.
const hugeNumber = 999_999_999

func tokenize(text string) []token {
	tokens := make([]token, 0, len(text)/3+1)
	for at := 0; at < len(text); {
		if strings.IndexByte(" \"`*", text[at]) >= 0 {
			at++
			continue
		}
		t := scan(text[at:])
		t.glued = at > 0 && text[at-1] != ' '
		t.start = at
		t.end += at
		at = t.end
		tokens = add(tokens, t)
	}
	markLists(tokens)
	return tokens
}

// scan reads the token with which text begins. Its end is its length.
func scan(text string) token {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case isDigit(first):
		return scanNumber(text)
	case strings.HasPrefix(text, ".."):
		return token{word: "-", end: 2}
	case first == '+' && len(text) > 1 && isDigit(rune(text[1])):
		// The sign of an offset from UTC, where a plus otherwise means "and".
		return token{word: "+", end: 1}
	case first == '\n':
		return token{word: ",", end: 1}
	case len(text) >= 3 && (strings.EqualFold(text[:3], "a.m") || strings.EqualFold(text[:3], "p.m")) && wordLength(text[2:]) == 1:
		return token{word: strings.ToLower(text[:1]) + "m", end: 3, short: true}
	case unicode.IsLetter(first):
		size = wordLength(text)
	}
	word := strings.ToLower(text[:size])
	t, known := lexicon[word]
	if !known {
		t = token{word: word}
	}
	t.end = size
	return t
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// wordLength measures the letters with which text begins, and the apostrophes among them.
func wordLength(text string) int {
	length := 0
	for i, r := range text {
		switch {
		case unicode.IsLetter(r):
			length = i + utf8.RuneLen(r)
		case r != '\'' || i != length:
			return length
		}
	}
	return length
}

// thousandsPattern is the rest of "1,350 days".
var thousandsPattern = regexp.MustCompile(`^,(\d{3}) [a-z]{3}`)

func scanNumber(text string) token {
	rest := strings.TrimLeftFunc(text, isDigit)
	t := token{kind: numberToken, word: text[:len(text)-len(rest)], n: hugeNumber}
	t.end = len(t.word)
	if n, err := strconv.Atoi(t.word); err == nil {
		t.n = min(n, hugeNumber)
	}
	if thousands := thousandsPattern.FindStringSubmatch(rest); thousands != nil && t.end <= 3 {
		units, _ := strconv.Atoi(thousands[1])
		return token{kind: numberToken, word: t.word + thousands[1], n: t.n*1000 + units, end: t.end + len(",000")}
	}
	if oneOf(strings.ToLower(rest[:wordLength(rest)]), "st|nd|rd|th") {
		t.kind = ordinalToken
		t.end += 2
	}
	return t
}

// add appends a token, or joins it to the one before where the two are one word or number.
func add(tokens []token, t token) []token {
	last := len(tokens) - 1
	if last < 0 {
		return append(tokens, t)
	}
	if t.word == "." && t.glued && (tokens[last].short || isShortUnit(tokens[last])) {
		return tokens
	}
	if last > 0 && tokens[last].word == "-" && tokens[last].glued && t.glued {
		last--
	}
	joined, ok := join(tokens[last], t)
	if !ok {
		return append(tokens, t)
	}
	joined.glued = tokens[last].glued
	joined.start = tokens[last].start
	joined.end = t.end
	return append(tokens[:last], joined)
}

func isShortUnit(t token) bool { return t.end-t.start <= 4 && oneOf(t.word, "second|minute|except") }

func join(first, second token) (token, bool) {
	if word, ok := compounds[[2]string{first.word, second.word}]; ok && (first.word != "week" || !first.plural) {
		// "Week-end" is the weekend, but "every week ending in June" is not.
		return token{word: word, plural: second.plural}, second.word != "ending" || second.glued
	}
	if first.kind != numberToken || !first.spelled {
		return token{}, false
	}
	isTens := first.n%10 == 0 && first.n%100 >= 20
	switch {
	case second.word == "hundred" && first.n < 10:
		first.n *= 100
		return first, true
	case isTens && second.word == "second" && !second.plural:
		return token{kind: ordinalToken, n: first.n + 2, spelled: true}, true
	case second.spelled && (isTens && second.n < 10 || first.n >= 100 && first.n%100 == 0):
		second.n += first.n
		second.word = ""
		return second, true
	}
	return token{}, false
}

// markLists turns "or" into "and" where it lists days, as in "except Monday or Friday".
// Anywhere else, as in "at 9 or 10", it leaves a choice open and is not understood.
func markLists(tokens []token) {
	listing := false
	for i, t := range tokens {
		switch {
		case t.word == ";":
			listing = false
		case oneOf(t.word, "if|except|not|never|unless"):
			listing = true
		case t.word == "or" && i > 0 && i+1 < len(tokens):
			listing = listing || tokens[i-1].word == "month" && tokens[i+1].word == "on"
			if listing {
				tokens[i].word = "and"
			}
		}
	}
}

// oneOf reports whether word is among the choices, which bars divide.
func oneOf(word, choices string) bool {
	for {
		choice, rest, more := strings.Cut(choices, "|")
		if choice == word {
			return true
		}
		if !more {
			return false
		}
		choices = rest
	}
}
