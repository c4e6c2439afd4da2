package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"belfry/internal/problem"
)

// An Order says how to read a date such as 03/04/2027.
type Order string

// The orders. With Unknown, a date that reads both ways is an *AmbiguousError.
const (
	Unknown    Order = ""
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
)

// An AmbiguousError is a date that needs an Order.
type AmbiguousError struct {
	Line                 int
	Text                 string
	DayFirst, MonthFirst time.Time
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("line %d: %s could be %s or %s", e.Line, e.Text,
		e.DayFirst.Format("2 January 2006"), e.MonthFirst.Format("2 January 2006"))
}

const (
	monthPattern   = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
	dayPattern     = `(\d{1,2})(?:st|nd|rd|th)?`
	weekdayPattern = `(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? +`
)

var (
	// datePattern has three groups for each form: 2027-12-25, 20271225, 25/12/2027, 25 Dec 2027 and Dec 25, 2027.
	datePattern = regexp.MustCompile(`(?i)\b(?:` + weekdayPattern + `)?(?:` +
		`(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)|(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})|` +
		dayPattern + `\.?[ -]+` + monthPattern + `,?[ -]+(\d{4})|` + monthPattern + ` +` + dayPattern + `,? +(\d{4})` +
		`)(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d| ?[ap]m)?)?\b`)
	// halfDate finds what was meant as a date but cannot be read: 25/12, 25 Dec, or the start of "24-26 Dec 2027".
	halfDate     = regexp.MustCompile(`(?i)\d[-/.]\d+[-/.]\d|^\W*\d\d?(st|nd|rd|th)?\W*(to|and|\d+|` + monthPattern + `)?\W*(to)?\W*$|^\W*` + monthPattern + ` \d\d?\b`)
	rangePattern = regexp.MustCompile(`(?i)^\s*(to|until|through|\.\.\.?|[-–—/])\s*$`)
	yearlyWords  = regexp.MustCompile(`(?i)^\W*(every year|yearly)($|[,;:\t])`)
	smallNumber  = regexp.MustCompile(`\b(\d{1,3}|\d{5,})\b`)
	spaces       = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u202f", " ", "\ufeff", "", "\u200b", "")
)

// ReadDates reads dates as people type or paste them: on each line a date, a range ("2027-12-24 to
// 2027-12-31") or several dates, with an optional "every year" and name. Titles and headers above
// the first date are passed over. The error is a problem.List with lines, or an *AmbiguousError.
func ReadDates(text string, order Order) ([]Entry, error) {
	var (
		entries  []Entry
		problems problem.List
		asked    *AmbiguousError
		title    problem.List
	)
	for i, line := range strings.Split(spaces.Replace(text), "\n") {
		line = trimCell(line)
		if line == "" || line[0] == '#' {
			continue
		}
		found, err := readLine(line, order)
		if ambiguous, ok := errors.AsType[*AmbiguousError](err); ok {
			ambiguous.Line = i + 1
			asked = cmp.Or(asked, ambiguous)
		} else if err != nil {
			mistake := problem.Problem{Path: "dates", Line: i + 1, Message: err.Error()}
			if len(entries) == 0 && asked == nil && !smallNumber.MatchString(line) && !datePattern.MatchString(line) {
				title = append(title, mistake)
			} else {
				problems = append(problems, mistake)
			}
		}
		entries = append(entries, found...)
		if len(entries)+len(problems) > MaxDates {
			return nil, problem.New("dates", "a calendar holds at most %d dates and ranges", MaxDates)
		}
	}
	switch {
	case len(problems) > 0:
		return nil, problems
	case asked != nil:
		return nil, asked
	case len(entries) == 0:
		return nil, title.Err()
	}
	return entries, nil
}

func trimCell(text string) string { return strings.Trim(text, " \t,;|\"`") }

func readLine(line string, order Order) ([]Entry, error) {
	// After " # " comes only a name, whatever it looks like.
	line, label, _ := strings.Cut(line, " # ")
	places := datePattern.FindAllStringIndex(line, -1)
	unreadable := fmt.Errorf("cannot read %.60q; write a date with its year, as in 2027-12-25 or 2027-12-24 to 2027-12-31", line)
	if len(places) == 0 {
		return nil, unreadable
	}
	before := line[:places[0][0]]
	after := line[places[len(places)-1][1]:]
	if halfDate.MatchString(before) || halfDate.MatchString(after) {
		return nil, unreadable
	}
	yearly := yearlyWords.MatchString(after)
	name := cmp.Or(strings.TrimSpace(label), tidyName(before+" "+yearlyWords.ReplaceAllString(after, "")))

	var entries []Entry
	for i, place := range places {
		date, err := readDate(line[place[0]:place[1]], order)
		if err != nil {
			return nil, err
		}
		between := ""
		if i > 0 {
			between = line[places[i-1][1]:place[0]]
		}
		switch last := len(entries) - 1; {
		case i > 0 && entries[last].From == date && entries[last].To == "":
		case i > 0 && rangePattern.MatchString(between) && entries[last].To == "":
			entries[last].To = date
		case trimCell(between) != "" && trimCell(between) != "and":
			return nil, errors.New("there is text between two dates; put each named date on its own line")
		case i > 0 && len(places) == 2 && trimCell(between) == "" && (name != "" || !strings.Contains(between, ", ")):
			return nil, fmt.Errorf("%s and %s could be two days or a range; put \"to\" or \"and\" between them", entries[0].From, date)
		default:
			entries = append(entries, Entry{From: date, Name: name, Yearly: yearly})
		}
		if _, err := entries[len(entries)-1].span(); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func tidyName(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	return strings.ReplaceAll(strings.Trim(text, " ,;|\":-–—•*"), `""`, `"`)
}

// readDate turns a match of datePattern into YYYY-MM-DD.
func readDate(text string, order Order) (string, error) {
	m := datePattern.FindStringSubmatch(text)
	date, ok := dateOf(m[1]+m[4]+m[12]+m[15], m[2]+m[5]+m[11]+m[13], m[3]+m[6]+m[10]+m[14])
	if m[9] != "" {
		dayFirst, readsDayFirst := dateOf(m[9], m[8], m[7])
		monthFirst, readsMonthFirst := dateOf(m[9], m[7], m[8])
		switch {
		case order == Unknown && readsDayFirst && readsMonthFirst && !dayFirst.Equal(monthFirst):
			return "", &AmbiguousError{Text: text, DayFirst: dayFirst, MonthFirst: monthFirst}
		case order == MonthFirst || order == Unknown && readsMonthFirst:
			date = monthFirst
			ok = readsMonthFirst
		default:
			date = dayFirst
			ok = readsDayFirst
		}
		if !ok && (readsDayFirst || readsMonthFirst) {
			return "", fmt.Errorf("%s does not follow the chosen order of day and month", text)
		}
	}
	if !ok {
		return "", fmt.Errorf("%s is not a date that exists", text)
	}
	return date.Format(time.DateOnly), nil
}

func dateOf(year, month, day string) (time.Time, bool) {
	layout := "2006 Jan 2"
	if _, err := strconv.Atoi(month); err == nil {
		layout = "2006 1 2"
	}
	date, err := time.Parse(layout, year+" "+month+" "+day)
	return date, err == nil
}

// FormatDates writes entries one to a line, as ReadDates reads them.
func FormatDates(entries []Entry) string {
	var text strings.Builder
	for _, e := range entries {
		line := e.From
		if e.To != "" && e.To != e.From {
			line += " to " + e.To
		}
		if e.Yearly {
			line += " every year"
			if e.Name != "" {
				line += ","
			}
		}
		name := strings.Join(strings.Fields(e.Name), " ")
		if back, err := readLine(line+" "+name, Unknown); name != "" && (err != nil || len(back) != 1 || back[0].Name != name) {
			line += " #"
		}
		text.WriteString(strings.TrimSpace(line+" "+name) + "\n")
	}
	return text.String()
}
