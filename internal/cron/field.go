package cron

import (
	"fmt"
	"strconv"
	"strings"
)

// A field is one of the seven positions of an expression.
type field struct {
	label     string
	low, high int
	// names spells the values from low on.
	names []string
	// unit is the letter of an interval's period that counts this field, if there is one.
	unit string
	help string
}

var (
	secondField = &field{label: "second", high: 59, unit: "s", help: "0–59; */10 is every 10 seconds"}
	minuteField = &field{label: "minute", high: 59, unit: "m", help: "0–59; */15 is every 15 minutes; 0,30 is a list"}
	hourField   = &field{label: "hour", high: 23, unit: "h", help: "0–23; 9-17 is a range; */6 is every 6 hours"}
	dayField    = &field{
		label: "day", low: 1, high: 31, unit: "d",
		help: "1–31; L is the last day; 15W is the weekday nearest the 15th",
	}
	monthField = &field{
		label: "month", low: 1, high: 12, help: "1–12 or JAN–DEC; */3 is every quarter",
		names: strings.Fields("January February March April May June July August September October November December"),
	}
	weekdayField = &field{
		label: "weekday", high: 7, help: "0–7 or SUN–SAT; 5L is the last Friday; 1#2 the second Monday",
		names: strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday"),
	}
	yearField = &field{label: "year", low: firstYear, high: lastYear, help: "1970–2199; * is every year"}
)

// A span is one item of a list: from first to last in steps. It wraps around if last is less than first.
type span struct {
	first, last, step int
	// open is true for "*/n" and "a/n", which run to the end of the field.
	open bool
}

func (f *field) size() int { return f.high - f.low + 1 }

func (f *field) refuse(format string, args ...any) *Error {
	return &Error{Field: f.label, Reason: fmt.Sprintf(format, args...)}
}

// number reads digits alone: no sign, no point.
func number(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 31)
	return int(n), err == nil
}

func (f *field) value(text string) (int, *Error) {
	if text != "" && text[0] > '9' {
		for i, name := range f.names {
			if strings.EqualFold(text, name[:3]) || strings.EqualFold(text, name) {
				return f.low + i, nil
			}
		}
	}
	n, ok := number(text)
	switch {
	case ok && n >= f.low && n <= f.high:
		return n, nil
	case text == "":
		return 0, f.refuse("a value is missing; use %s", f.allowed())
	case ok:
		return 0, f.refuse("%d is out of range; use %s", n, f.allowed())
	}
	return 0, f.refuse("%.20q is not allowed here; use %s", text, f.allowed())
}

func (f *field) allowed() string {
	allowed, _, _ := strings.Cut(f.help, ";")
	return allowed
}

func (f *field) span(item string) (span, *Error) {
	bounds, stepText, stepped := strings.Cut(item, "/")
	s := span{first: f.low, last: f.high, step: 1}
	firstText, lastText, ranged := strings.Cut(bounds, "-")
	s.open = stepped && !ranged
	var err *Error
	switch {
	case bounds == "*":
	case ranged && (firstText == "" || lastText == "" || strings.Contains(lastText, "-")):
		return s, f.refuse("%.20q is not a range; write a start and an end, as in %d-%d", bounds, f.low+1, f.low+5)
	default:
		if s.first, err = f.value(firstText); err != nil {
			return s, err
		}
		if ranged {
			s.last, err = f.value(lastText)
		} else if !stepped {
			s.last = s.first
		}
	}
	if err == nil && stepped {
		s.step, err = f.step(stepText)
	}
	switch {
	case err != nil || s.first <= s.last:
		return s, err
	case f == yearField:
		return s, f.refuse("%s runs backwards", bounds)
	case stepped:
		return s, f.refuse("%s wraps around, so it cannot have a step; list the values instead", bounds)
	}
	return s, nil
}

func (f *field) step(text string) (int, *Error) {
	step, ok := number(text)
	if !ok || step == 0 {
		return 0, f.refuse("the step after / must be a whole number from 1 to %d", f.size())
	}
	if step <= f.size() {
		return step, nil
	}
	err := f.refuse("a step of %d is wider than the field (%s), and cron starts counting again each time round", step, f.allowed())
	if f.unit != "" {
		err.Fixes = []Fix{intervalFix(step, f)}
	}
	return 0, err
}

// values returns the span's members; it is not for years, which a set cannot hold.
func (f *field) values(s span) set {
	switch {
	case s.last < s.first:
		return between(s.first, f.high) | between(f.low, s.last)
	case s.step == 1:
		return between(s.first, s.last)
	}
	var values set
	for n := s.first; n <= s.last; n += s.step {
		values |= 1 << n
	}
	return values
}
