package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// pattern compiles an expression, which ignores case, when it is first needed.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + expression) })
}

const (
	// aMonth has one group, and takes the spellings that begin as the English name does.
	aMonth = `(jan(?:uar[iy]?|vier)?|feb(?:ruar[iy]?|rero)?|mar(?:ch|s|zo)?|apr(?:ile?)?|mayo?|jun(?:e|io?)?|jul(?:y|io?)?|aug(?:ust(?:i|us)?)?|` +
		`sep(?:t|ti?emb(?:er|re))?|oct(?:ober|[ou]bre)?|nov(?:i?emb(?:er|re))?|dec(?:ember)?)\b\.?`
	aDay        = `(\d\d?)(?:st|nd|rd|th)?`
	aWeekday    = `(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? +`
	dayAndMonth = aDay + `\.?(?: +of)?[ -]+` + aMonth
	monthAndDay = aMonth + ` +` + aDay
	rangeWord   = `(?:to|until|till|through|thru|\.\.\.?|[-–—])`
	listWord    = `(?:,? *(?:and|&)|,)`
)

// fullDate has a group for the weekday, and then three for each form: 2027-12-25, 20271225, 25/12/2027, 25 Dec 2027 and Dec 25, 2027.
var fullDate = pattern(`\b(` + aWeekday + `)?(?:` +
	`(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)|(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})|` +
	dayAndMonth + `,?[ -]+(\d{4})|` + monthAndDay + `,? +(\d{4})` +
	`)(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d| ?[ap]m)?)?\b`)

// lateInUTC finds a time that is already the next day somewhere.
var lateInUTC = pattern(`[T ][12]\d:[\d:.]+Z$`)

// readDate reads a match of fullDate.
func readDate(text string, order Order) (time.Time, error) {
	m := fullDate().FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, unreadable(text)
	}
	date, ok := dateOf(m[2]+m[5]+m[13]+m[16], m[3]+m[6]+m[12]+m[14], m[4]+m[7]+m[11]+m[15])
	if m[10] != "" {
		dayFirst, readsDayFirst := dateOf(m[10], m[9], m[8])
		monthFirst, readsMonthFirst := dateOf(m[10], m[8], m[9])
		switch {
		case order == Unknown && readsDayFirst && readsMonthFirst && !dayFirst.Equal(monthFirst):
			return date, &AmbiguousError{Text: text, DayFirst: dayFirst, MonthFirst: monthFirst}
		case order == MonthFirst || order == Unknown && readsMonthFirst:
			date = monthFirst
			ok = readsMonthFirst
		default:
			date = dayFirst
			ok = readsDayFirst
		}
		if !ok && (readsDayFirst || readsMonthFirst) {
			return date, fmt.Errorf("%s does not follow the chosen order of day and month", text)
		}
	}
	switch {
	case !ok:
		return date, fmt.Errorf("%s is not a date that exists", text)
	case m[1] != "" && !strings.EqualFold(m[1][:3], date.Format("Mon")):
		return date, fmt.Errorf("%s is a %s; correct the date or the weekday", date.Format("2 January 2006"), date.Weekday())
	case lateInUTC().MatchString(text):
		return date, fmt.Errorf("%s is in UTC, and may be the next day where you are; write the date alone", text)
	}
	return date, nil
}

func dateOf(year, month, day string) (time.Time, bool) {
	layout := "2006 1 2"
	if _, err := strconv.Atoi(month); err != nil {
		layout = "2006 Jan 2"
		month = month[:min(len(month), 3)]
	}
	date, err := time.Parse(layout, year+" "+month+" "+day)
	return date, err == nil
}

// joined has one group: what stands between the dates of a range or a list, with any weekday of the second.
const joined = `( *(?:` + rangeWord + `|` + listWord + `) *(?:` + aWeekday + `)?)`

// Each finds a date that leaves its year, or its month too, to the one after it.
var (
	lacksYear       = pattern(`\b` + dayAndMonth + joined + dayAndMonth + `,? +(\d{4})\b`)
	lacksYearInUS   = pattern(`\b` + monthAndDay + joined + monthAndDay + `,? +(\d{4})\b`)
	lacksMonth      = pattern(`(^|[^\w./:-]|\pL:)` + aDay + `\.?` + joined + dayAndMonth + `,? +(\d{4})\b`)
	lacksMonthInUS  = pattern(`\b` + monthAndDay + joined + aDay + `,? +(\d{4})\b`)
	namesMonth      = pattern(`\b` + aMonth)
	isRange         = pattern(`^ *` + rangeWord)
	weekdayAtTheEnd = pattern(`\b` + aWeekday + `$`)
	// looseJoin could as well part a name that ends in a number from its date, as in "Plant 2 - 24 Dec 2027".
	looseJoin  = pattern(`^(?: +[-–—] +| *, *)(?:` + aWeekday + `)?$`)
	endsInWord = pattern(`\pL *$`)
)

// mostShortDates bounds the passes over one line.
const mostShortDates = 31

// completeDates writes out the dates in "24-31 December 2027", "Dec 24 to Jan 2, 2028" and "3 May and 7 June 2027".
// What it leaves short is refused later.
func completeDates(line string) string {
	if !namesMonth().MatchString(line) {
		return line
	}
	for range mostShortDates {
		completed := completeOne(line)
		if completed == line {
			break
		}
		line = completed
	}
	return line
}

func completeOne(line string) string {
	if m := find(lacksYear(), line); m != nil {
		return m.insertBefore(3, " "+yearOfFirst(m.group(2), m.group(3), m.group(5), m.group(6)))
	}
	if m := find(lacksYearInUS(), line); m != nil {
		return m.insertBefore(3, " "+yearOfFirst(m.group(1), m.group(3), m.group(4), m.group(6)))
	}
	if m := find(lacksMonthInUS(), line); m != nil {
		return m.upTo(3) + " " + m.group(5) + m.group(3) + m.group(1) + " " + line[len(m.upTo(4)):]
	}
	if m := find(lacksMonth(), line); m != nil {
		name := weekdayAtTheEnd().ReplaceAllString(m.upTo(2), "")
		// A number and a comma at the start may number the rows of a table.
		isList := strings.Contains(line, " and ") || strings.Contains(line, "&")
		if !looseJoin().MatchString(m.group(3)) || !endsInWord().MatchString(name) && (isList || isRange().MatchString(m.group(3))) {
			return m.insertBefore(3, " "+m.group(5)+" "+m.group(6))
		}
	}
	return line
}

// yearOfFirst is the year before the second date's if they reach over New Year, as from December to January.
func yearOfFirst(firstMonth, join, secondMonth, year string) string {
	first, _ := dateOf(year, firstMonth, "1")
	second, _ := dateOf(year, secondMonth, "1")
	apart := first.Month() - second.Month()
	if apart > 6 && isRange().MatchString(join) || apart == 11 {
		return strconv.Itoa(number(year) - 1)
	}
	return year
}

// A match is where the groups of an expression lie in a text.
type match struct {
	text   string
	places []int
}

func find(expression *regexp.Regexp, text string) *match {
	places := expression.FindStringSubmatchIndex(text)
	if places == nil {
		return nil
	}
	return &match{text, places}
}

func (m *match) group(n int) string { return m.text[m.places[2*n]:m.places[2*n+1]] }

func (m *match) upTo(group int) string { return m.text[:m.places[2*group]] }

func (m *match) insertBefore(group int, text string) string {
	return m.upTo(group) + text + m.text[m.places[2*group]:]
}
