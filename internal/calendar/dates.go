package calendar

import (
	"cmp"
	"errors"
	"fmt"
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

// longestLine keeps a file without line ends from being searched for long.
const longestLine = 4096

var (
	onlyRange   = pattern(`^\s*(?:` + rangeWord + `|/)\s*$`)
	onlyList    = pattern(`^(?:and|&)?$`)
	smallNumber = pattern(`\b(\d{1,3}|\d{5,})(?:st|nd|rd|th)?\b`)
	spaces      = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\ufeff", "", "\u200b", "", "\u2011", "-", "\u2212", "-")
)

// ReadDates reads dates as people type or paste them: on each line a date, a range ("2027-12-24 to
// 2027-12-31") or several dates, with an optional "every year", "open" and name. Titles and headers above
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
			if len(entries) == 0 && asked == nil && isTitle(line) {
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

func isTitle(line string) bool {
	return !smallNumber().MatchString(line) && !fullDate().MatchString(line) && !repeats().MatchString(line)
}

func unreadable(text string) error {
	return fmt.Errorf("cannot read %.60q; write a date with its year, as in 2027-12-25 or 2027-12-24 to 2027-12-31", text)
}

func readLine(typed string, order Order) ([]Entry, error) {
	// After " # " comes only a name, whatever it looks like.
	typed, label, _ := strings.Cut(typed, " # ")
	if len(typed) > longestLine {
		return nil, fmt.Errorf("the line is longer than %d characters; put each date on its own", longestLine)
	}
	line := completeDates(typed)
	places := fullDate().FindAllStringIndex(line, -1)
	if len(places) == 0 {
		return nil, unreadable(typed)
	}
	w := readWords(line[:places[0][0]], line[places[len(places)-1][1]:])
	var opener string
	if m := find(rangeOpener(), w.before); m != nil && len(places) > 1 {
		opener = strings.ToLower(m.group(1))
		w.before = m.upTo(1)
	}
	model := Entry{Name: cmp.Or(strings.TrimSpace(label), w.name()), Yearly: w.yearly, Open: w.open}
	entries, err := readEntries(line, places, order, model, opener)
	if err != nil {
		return nil, err
	}
	if err := w.check(line[places[0][0]:], entries); err != nil {
		return nil, err
	}
	return entries, nil
}

// readEntries makes a copy of the model for each date or range at the places. After the opener "between", "and" makes a range.
func readEntries(line string, places [][]int, order Order, model Entry, opener string) ([]Entry, error) {
	var entries []Entry
	for i, place := range places {
		day, err := readDate(line[place[0]:place[1]], order)
		if err != nil {
			return nil, err
		}
		model.From = day.Format(time.DateOnly)
		if i == 0 {
			entries = append(entries, model)
			continue
		}
		last := &entries[len(entries)-1]
		between := line[places[i-1][1]:place[0]]
		word := trimCell(between)
		switch {
		case last.From == model.From && last.To == "":
		case last.To == "" && (onlyRange().MatchString(between) || opener == "between" && strings.EqualFold(word, "and")):
			last.To = model.From
		case !onlyList().MatchString(word):
			return nil, errors.New("there is text between two dates; put each named date on its own line")
		case len(places) == 2 && word == "" && (model.Name != "" || opener != "" || !strings.Contains(between, ", ")):
			return nil, fmt.Errorf("%s and %s could be two days or a range; put \"to\" or \"and\" between them", last.From, model.From)
		default:
			entries = append(entries, model)
		}
		if _, err := entries[len(entries)-1].span(); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// FormatDates writes entries one to a line, as ReadDates reads them.
func FormatDates(entries []Entry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(formatEntry(e) + "\n")
	}
	return text.String()
}

func formatEntry(e Entry) string {
	if e.To == e.From {
		e.To = ""
	}
	line := e.From
	if e.To != "" {
		line += " to " + e.To
	}
	var marks []string
	if e.Open {
		marks = append(marks, " open")
	}
	if e.Yearly {
		marks = append(marks, " every year")
	}
	line += strings.Join(marks, ",")
	e.Name = strings.Join(strings.Fields(e.Name), " ")
	if e.Name == "" {
		return line
	}
	if marks != nil {
		line += ","
	}
	back, _ := readLine(line+" "+e.Name, Unknown)
	if len(back) != 1 || back[0] != e || spaces.Replace(e.Name) != e.Name {
		line += " #"
	}
	return line + " " + e.Name
}
