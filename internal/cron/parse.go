package cron

import (
	"fmt"
	"strings"
)

// maxLength leaves room for every value of every field to be listed.
const maxLength = 2000

var macros = map[string]string{
	"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0",
	"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
}

// Positions in an expression of seven fields.
const (
	atSecond = iota
	atMinute
	atHour
	atDay
	atMonth
	atWeekday
	atYear
)

// Parse reads five fields as in Vixie cron, six with seconds first, seven with a year last,
// or a macro such as @daily. Its error is always an *Error.
func Parse(expr string) (*Expr, error) {
	if len(expr) > maxLength {
		return nil, &Error{Reason: fmt.Sprintf("it is longer than %d characters", maxLength)}
	}
	e, err := parse(expr)
	if err != nil {
		return nil, diagnose(strings.Fields(expr), err)
	}
	return e, nil
}

func parse(expr string) (*Expr, *Error) {
	words := strings.Fields(expr)
	if len(words) > 0 && words[0][0] == '@' {
		meaning, ok := macros[strings.ToLower(words[0])]
		switch {
		case !ok:
			return nil, &Error{Reason: fmt.Sprintf("%.20q is unknown; use @hourly, @daily, @weekly, @monthly or @yearly", words[0])}
		case len(words) > 1:
			return nil, &Error{Reason: words[0] + " stands alone and takes nothing after it"}
		}
		words = strings.Fields(meaning)
	}
	fields := [7]string{atSecond: "0", atYear: "*"}
	switch len(words) {
	case 5:
		copy(fields[atMinute:], words)
	case 6, 7:
		copy(fields[:], words)
	case 0:
		return nil, &Error{Reason: "it is empty; write five fields, as in 0 9 * * 1-5"}
	default:
		return nil, &Error{Reason: fmt.Sprintf(
			"it needs 5 fields (minute hour day month weekday), 6 with seconds first or 7 with a year last, and has %d", len(words))}
	}
	if isEventBridge(words) {
		return nil, &Error{Reason: eventBridgeReason}
	}
	if hasQuartzNumbers(words) {
		return nil, weekdayField.refuse("numbers are ambiguous here, as Sunday is 1 in Quartz and 0 in cron; use names")
	}
	for i, text := range fields {
		if text == "?" {
			fields[i] = "*"
		}
	}
	return compile(&fields)
}

// isEventBridge knows that order by its "?", which would otherwise stand for an hour or a month.
func isEventBridge(words []string) bool {
	return len(words) == 6 && (words[2] == "?" || words[4] == "?") && words[3] != "?" && words[5] != "?"
}

func hasQuartzNumbers(words []string) bool {
	if len(words) != 7 && (len(words) != 6 || words[atDay] != "?") {
		return false
	}
	text := words[atWeekday]
	for i := range len(text) {
		if text[i] >= '0' && text[i] <= '9' && (i == 0 || text[i-1] == ',' || text[i-1] == '-') {
			return true
		}
	}
	return false
}

func compile(fields *[7]string) (*Expr, *Error) {
	e := &Expr{}
	for at, list := range fields {
		if at == atYear && list == "*" {
			continue
		}
		for item := range strings.SplitSeq(list, ",") {
			if err := e.add(at, item); err != nil {
				return nil, err
			}
		}
	}
	e.fixed = fields[atMinute][0] != '*' && fields[atHour][0] != '*' && e.hours.count() < 24
	e.days.either = fields[atDay][0] != '*' && fields[atWeekday][0] != '*'
	e.days.simplify()
	if _, ok := e.nextWall(0); !ok {
		return nil, dayField.refuse("that date never comes, so it would never run")
	}
	return e, nil
}

func (e *Expr) add(at int, item string) *Error {
	switch at {
	case atSecond:
		return e.addSpan(&e.seconds, secondField, item)
	case atMinute:
		return e.addSpan(&e.minutes, minuteField, item)
	case atHour:
		return e.addSpan(&e.hours, hourField, item)
	case atDay:
		return e.addDay(item)
	case atMonth:
		return e.addSpan(&e.months, monthField, item)
	case atWeekday:
		return e.addWeekday(item)
	}
	s, err := yearField.span(item)
	if e.years == nil {
		e.years = new(yearSet)
	}
	for n := s.first - firstYear; err == nil && n <= s.last-firstYear; n += s.step {
		e.years[n/64] |= 1 << (n % 64)
	}
	return err
}

func (e *Expr) addSpan(to *set, f *field, item string) *Error {
	s, err := f.span(item)
	if err != nil {
		return err
	}
	*to |= f.values(s)
	if s.open && s.step > 1 && s.first-f.low < s.step && f != weekdayField && e.uneven.field == nil &&
		(f.size()%s.step != 0 || f == dayField) {
		e.uneven.field = f
		e.uneven.step = s.step
	}
	return nil
}

func (e *Expr) addDay(item string) *Error {
	switch upper := strings.ToUpper(item); {
	case upper == "L":
		e.days.fromEnd |= 1
	case upper == "LW":
		e.days.nearest |= 1
	case strings.HasPrefix(upper, "L-"):
		back, ok := number(upper[2:])
		if !ok || back < 1 || back > 30 {
			return dayField.refuse("L- takes a number of days from 1 to 30")
		}
		e.days.fromEnd |= 1 << back
	case strings.HasSuffix(upper, "W"):
		day, err := dayField.value(upper[:len(upper)-1])
		if err != nil {
			return dayField.refuse("W follows one day from 1 to 31, as in 15W")
		}
		e.days.nearest |= 1 << day
	default:
		return e.addSpan(&e.days.dates, dayField, item)
	}
	return nil
}

func (e *Expr) addWeekday(item string) *Error {
	name, nthText, isNth := strings.Cut(item, "#")
	nth, ok := number(nthText)
	switch {
	case isNth:
		if !ok || nth < 1 || nth > 5 {
			return weekdayField.refuse("# takes a number from 1 to 5, as in MON#2")
		}
	case item == "L" || item == "l":
		return weekdayField.refuse("L follows a weekday, as in FRIL for the last Friday")
	case strings.HasSuffix(item, "L") || strings.HasSuffix(item, "l"):
		name = item[:len(item)-1]
	default:
		return e.addSpan(&e.days.weekdays, weekdayField, item)
	}
	weekday, err := weekdayField.value(name)
	e.days.nth |= 1 << (7*nth + weekday%7)
	return err
}

// simplify drops what makes no difference, so that equal schedules get equal keys and words.
func (d *dayRule) simplify() {
	d.weekdays = (d.weekdays | d.weekdays>>7) & everyWeekday
	if d.either && (d.dates == everyDate || d.weekdays == everyWeekday) {
		*d = dayRule{dates: everyDate, weekdays: everyWeekday}
	}
	if d.dates == everyDate {
		d.fromEnd = 0
		d.nearest = 0
	}
	for code := range d.nth.all() {
		if d.weekdays.has(code % 7) {
			d.nth &^= 1 << code
		}
	}
}
