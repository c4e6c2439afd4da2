package expression

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A pattern says how a time is written. People bring three notations: YYYY-MM-DD, strftime's and Go's.
type pattern []piece

// A piece is text as it stands, a layout of Go's, or a part of a time that has no layout.
type piece struct {
	text   string
	layout string
	write  func(time.Time) string
}

func counter[N int | int64](format string, read func(time.Time) N) piece {
	return piece{write: func(t time.Time) string { return fmt.Sprintf(format, read(t)) }}
}

// fraction is read by the layout of the seconds before it.
func fraction(places int) piece {
	return piece{layout: strings.Repeat("0", places), write: func(t time.Time) string { return fmt.Sprintf("%09d", t.Nanosecond())[:places] }}
}

func isoYear(t time.Time) int {
	year, _ := t.ISOWeek()
	return year
}

var bareHour = piece{layout: "15", write: func(t time.Time) string { return strconv.Itoa(t.Hour()) }}

// letterPieces has the letters of Moment, and those of Java and Luxon that do not clash with them.
var letterPieces = map[string]piece{
	"YYYY": {layout: "2006"}, "yyyy": {layout: "2006"}, "YY": {layout: "06"}, "yy": {layout: "06"},
	"MMMM": {layout: "January"}, "MMM": {layout: "Jan"}, "MM": {layout: "01"}, "M": {layout: "1"},
	"DD": {layout: "02"}, "dd": {layout: "02"}, "D": {layout: "2"}, "d": {layout: "2"},
	"Do":   {write: func(t time.Time) string { return humanize.Ordinal(t.Day()) }},
	"dddd": {layout: "Monday"}, "EEEE": {layout: "Monday"}, "ddd": {layout: "Mon"}, "EEE": {layout: "Mon"},
	"HH": {layout: "15"}, "H": bareHour, "hh": {layout: "03"}, "h": {layout: "3"}, "A": {layout: "PM"}, "a": {layout: "pm"},
	"mm": {layout: "04"}, "m": {layout: "4"}, "ss": {layout: "05"}, "s": {layout: "5"}, "SSS": fraction(3), "SSSSSS": fraction(6),
	"Z": {layout: "-07:00"}, "ZZ": {layout: "-0700"}, "XXX": {layout: "Z07:00"}, "z": {layout: "MST"},
	"X": counter("%d", time.Time.Unix), "x": counter("%d", time.Time.UnixMilli),
	"Q":  counter("%d", func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
	"WW": counter("%02d", isoWeek), "GGGG": counter("%d", isoYear),
	"T": {text: "T"},
}

var percentPieces = map[string]piece{
	"%Y": {layout: "2006"}, "%y": {layout: "06"}, "%m": {layout: "01"}, "%-m": {layout: "1"},
	"%B": {layout: "January"}, "%b": {layout: "Jan"}, "%h": {layout: "Jan"},
	"%d": {layout: "02"}, "%-d": {layout: "2"}, "%e": {layout: "_2"}, "%j": {layout: "002"}, "%A": {layout: "Monday"}, "%a": {layout: "Mon"},
	"%H": {layout: "15"}, "%-H": bareHour, "%I": {layout: "03"}, "%-I": {layout: "3"}, "%p": {layout: "PM"}, "%P": {layout: "pm"},
	"%M": {layout: "04"}, "%S": {layout: "05"}, "%3N": fraction(3), "%f": fraction(6), "%N": fraction(9),
	"%F": {layout: "2006-01-02"}, "%T": {layout: "15:04:05"}, "%R": {layout: "15:04"}, "%D": {layout: "01/02/06"},
	"%z": {layout: "-0700"}, "%:z": {layout: "-07:00"}, "%Z": {layout: "MST"},
	"%s": counter("%d", time.Time.Unix), "%V": counter("%02d", isoWeek), "%G": counter("%d", isoYear),
	"%w": counter("%d", func(t time.Time) int { return int(t.Weekday()) }),
	"%u": counter("%d", func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }),
	"%%": {text: "%"}, "%n": {text: "\n"}, "%t": {text: "\t"},
}

const maxPattern = 1000

var errNoPart = errors.New("it has no part of a time")

var (
	percentToken = regexp.MustCompile(`%(?:[-:3]?[A-Za-z]|%)`)
	goMark       = regexp.MustCompile(`2006|15:04|3:04|Jan\b|January|Mon\b|Monday|MST|^[^A-Za-z]*\d[^A-Za-z]*(?:[AP]M|[ap]m|h|T[^A-Za-z]*)?$|^(?:PM|pm|Z07.*)$`)
	letterMark   = regexp.MustCompile(`YYYY|yyyy|\b(?:MM|DD|dd|HH|mm|ss)\b`)
	quotedText   = regexp.MustCompile(`\[[^\]]*\]|'[^']*'`)
)

func parsePattern(source string) (pattern, error) {
	var p pattern
	var err error
	unquoted := quotedText.ReplaceAllString(source, "")
	switch {
	case len(source) > maxPattern:
		return nil, errors.New("the pattern is longer than the limit of 1,000 characters")
	case percentToken.MatchString(source):
		p, err = percentPattern(source)
	case goMark.MatchString(source) && !letterMark.MatchString(unquoted):
		p, err = goPattern(source)
	case strings.Contains(unquoted, "2006"):
		err = errors.New("it mixes 2006 with letters")
	default:
		p, err = letterPattern(source)
	}
	if err == nil && !p.has(func(each piece) bool { return each.text == "" }) {
		err = errNoPart
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a pattern such as YYYY-MM-DD HH:mm:ss: %w", quote(source), err)
	}
	return p, nil
}

func percentPattern(source string) (pattern, error) {
	var p pattern
	at := 0
	for _, found := range percentToken.FindAllStringIndex(source, -1) {
		token := source[found[0]:found[1]]
		each, known := percentPieces[token]
		if !known {
			return nil, fmt.Errorf("%s is not known", token)
		}
		p = append(p.withText(source[at:found[0]]), each)
		at = found[1]
	}
	return p.withText(source[at:]), nil
}

var (
	digitRun = regexp.MustCompile(`[.,](?:0+|9+)\b|[.,](?:0+|9+)Z|\d+`)
	goDigits = regexp.MustCompile(`^(?:[.,].*|[1-5]|(?:2006|0[0-7]|002|15)+)$`)
)

// goPattern refuses a date such as 2027-03-31, in which Go would take each digit for some part of a time.
func goPattern(source string) (pattern, error) {
	for _, run := range digitRun.FindAllString(source, -1) {
		if !goDigits.MatchString(run) {
			return nil, fmt.Errorf("a pattern of digits must show 2006-01-02 15:04:05, which has no %s", run)
		}
	}
	if strings.Contains(source, "2006-01-01") {
		return nil, errors.New("01 is the month both times; for the first day write YYYY-MM-01")
	}
	if (time.Time{}).Format(source) == source && time.Unix(1e9, 0).UTC().Format(source) == source {
		return nil, errNoPart
	}
	return pattern{{layout: source}}, nil
}

var letterToken = regexp.MustCompile(`\[[^\]]*\]|'[^']*'|Do|Y+|y+|M+|D+|d+|E+|H+|h+|m+|s+|S+|Z+|X+|W+|G+|[A-Za-z]|[^A-Za-z]`)

func letterPattern(source string) (pattern, error) {
	var p pattern
	used := map[byte]bool{}
	previous := ""
	for _, token := range letterToken.FindAllString(source, -1) {
		each, known := letterPieces[token]
		switch first := token[0]; {
		case len(token) > 1 && (first == '[' || first == '\''):
			p = p.withText(token[1 : len(token)-1])
		case known && token == "MM" && strings.EqualFold(previous, "HH"):
			return nil, errors.New("MM is the month; minutes are mm")
		case known && token == "mm" && previous != "" && strings.ContainsAny(previous, "YyDd"):
			return nil, errors.New("mm is minutes; the month is MM")
		case known:
			p = append(p, each)
			used[first] = true
			previous = token
		case first|0x20 >= 'a' && first|0x20 <= 'z':
			return nil, fmt.Errorf("%s stands for nothing; put words in [ ]", token)
		default:
			p = p.withText(token)
		}
	}
	switch {
	case used['m'] && !used['H'] && !used['h'] && (used['Y'] || used['y'] || used['D'] || used['d']):
		return nil, errors.New("mm is minutes; the month is MM")
	case used['h'] && !used['A'] && !used['a']:
		return nil, errors.New("hh counts to 12 and needs A for AM or PM; HH counts to 23")
	}
	return p, nil
}

func (p pattern) withText(text string) pattern {
	if text == "" {
		return p
	}
	return append(p, piece{text: text})
}

func (p pattern) has(test func(piece) bool) bool { return slices.ContainsFunc(p, test) }

var zuluTime = regexp.MustCompile(`15:?04(?::?05(?:\.\d+)?)?Z(?:$|[^0])`)

// layout is the whole pattern in Go's notation, as far as it has one.
func (p pattern) layout() string {
	var layout strings.Builder
	for _, each := range p {
		layout.WriteString(each.text + each.layout)
	}
	return layout.String()
}

// inUTC reports whether a time of day is followed by the letter Z, which says that it is in UTC.
func (p pattern) inUTC() bool { return zuluTime.MatchString(p.layout()) }

func (p pattern) format(t time.Time) string {
	if p.inUTC() {
		t = t.UTC()
	}
	var out strings.Builder
	for _, each := range p {
		if each.write != nil {
			out.WriteString(each.write(t))
		} else {
			out.WriteString(each.text + t.Format(each.layout))
		}
	}
	return out.String()
}

func (p pattern) parse(text string, location *time.Location) (time.Time, error) {
	if p.has(func(each piece) bool { return each.write != nil && each.layout == "" }) {
		return time.Time{}, errors.New("date() cannot read weeks, quarters, ordinals or Unix times by a pattern")
	}
	layout := p.layout()
	t, err := time.ParseInLocation(strings.ReplaceAll(layout, "-07", "Z07"), text, time.UTC)
	if err != nil {
		return t, fmt.Errorf("%s does not fit the pattern, or is no real date", quote(text))
	}
	name, offset := t.Zone()
	switch {
	case strings.Contains(layout, "-07") || strings.Contains(layout, "Z07") || p.inUTC() || offset != 0:
		return atOffset(t, offset, location), nil
	case strings.Contains(layout, "MST"):
		// Go takes a name that it does not know for UTC.
		return place(t.UTC(), name, location)
	}
	return place(t, "", location)
}
