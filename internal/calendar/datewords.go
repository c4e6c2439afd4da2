package calendar

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// The words around the dates of a line: those that say something of them, and the name.
type words struct {
	before, after string
	yearly, open  bool
}

const (
	cellStart = `(?:^|[,;:|\t(\["–—]| -)[ "]*`
	cellEnd   = `[ ".]*(?:$|[,;:|\t)\]–—]|- )`
	workday   = `(?:working[ -]day|work ?day|business day)`
)

var (
	yearlyWords = pattern(`[(\[]?\b(?:(?:repeats?|repeated|repeating|recurs|recurring) +)?(?:(?:every|each) year|annually)\b[)\]]?|` +
		`[(\[]?\b(?:(?:repeats?|recurs|recurring) +)?yearly` + cellEnd + `|` + cellStart + `annual` + cellEnd)
	openWords = pattern(cellStart + `(?:(?:re-?)?open(?:ed)?(?: on)?|` + workday + `)` + cellEnd)
	// rangeOpener belongs to the range that follows it.
	rangeOpener = pattern(`\b(from|between) *$`)
)

func readWords(before, after string) words {
	w := words{before: before, after: after}
	w.yearly = w.take(yearlyWords())
	w.open = w.take(openWords())
	return w
}

// take removes what an expression finds, and reports whether it found anything.
func (w *words) take(expression *regexp.Regexp) bool {
	found := expression.MatchString(w.before) || expression.MatchString(w.after)
	if found {
		w.before = expression.ReplaceAllString(w.before, "\t")
		w.after = expression.ReplaceAllString(w.after, "\t")
	}
	return found
}

func (w words) name() string {
	text := strings.Join(strings.Fields(w.before+" "+w.after), " ")
	// The brackets were around the dates.
	text = strings.Replace(text, "( )", "", 1)
	return strings.ReplaceAll(strings.Trim(text, " ,;|\":-–—•*"), `""`, `"`)
}

// A name must not swallow words that were meant to say which days are off.
var (
	danglesBefore = pattern(`(?:\b(?:to|until|till|through|thru|from|since|starting|before|after|and|or|not|week (?:of|commencing|beginning|ending)|w/c)|&) *$|` +
		`\b\d\d?(?:st|nd|rd|th)?\.? *(?:[-–—/+]|\.\.)+ *$|^\W*\d\d?(?:st|nd|rd|th)?\W*$`)
	// numberBefore is a day only before a date that begins with its day. One word may follow it, as in "24. bis 31.12.2027".
	numberBefore = pattern(`\b\d\d?(?:st|nd|rd|th)?\.?(?:[ ,]+| +\pL+\.?(?: +\pL{1,3})?[ –—-]+)$|\b(?:mon|tue|wed|thu|fri|sat|sun)(?:\w*day)? *[-–—] *$`)
	danglesAfter = pattern(`^[ ,]*(?:(?:to|until|till|through|thru|and|or|plus|ff)\b|[&+…~→]|\.\.|->)|^[-–—/]\d|^ *[-–—] *$|` +
		`^ *[-–—/,] *\d\d?(?: |$|,)|^\W*\d\d?(?:st|nd|rd|th)?\W*$|[-–—] *\d\d?(?:st|nd|rd|th)\W*$|^ *[-–—] *(?:\d{4}|` + aWeekday + `\d\d?\w*)\W*$`)
	repeats = pattern(`\b(?:every|each|yearly|recurring|recurs|repeats|repeating|jährlich)\b|\bp\.a\.|\b(?:daily|(?:bi-?)?(?:weekly|monthly)|fortnightly|quarterly)` + cellEnd)
	limits  = pattern(`\b(?:except|excluding|onwards?|until|till)\b|\b(?:through|thru|since|from|to) +(?:\d|new year|\w{3,6}day\b|` + aMonth + `)|` +
		`\bhalf[ -]day\b|\b(?:afternoons?|mornings?|[ap]\.?m\.?) only\b|\b(?:from|after|at|before) +(?:noon|midday|lunch|\d\d?(?::\d\d| ?[ap]m))\b|\d[-/.]\d+[-/.]\d`)
	lengths     = pattern(`\b(?:[2-9]|\d\d+|two|three|four|five|six|seven|ten)[ -](?:\w+ )?days?\b|\b(?:\d+|a|one|two|three|four|all|whole|the)[ -](?:weeks?|fortnight|months?)\b`)
	saysOpen    = pattern(`\b(?:re-?)?open(?:ed|s)?\b(?: +(?:day|house|doors?|evening))?|(?:\b(?:non-?|not an? |no ) ?)?\b` + workday + `\b|\b(?:not a|no) holiday\b|\bcancell?ed\b`)
	harmless    = pattern(`^(?:no.*` + workday + `|open +\w+)$`)
	partialDate = pattern(`\b(?:` + dayAndMonth + `|` + monthAndDay + `\b|(\d\d?)[-–/.](\d\d?)\b)`)
)

// check refuses words that say more about the days than Belfry has understood. first is the line's first date as it was written.
func (w words) check(first string, entries []Entry) error {
	text := w.before + "\t" + w.after
	if text == "\t" {
		return nil
	}
	doubt := func(found, advice string) error {
		return fmt.Errorf("cannot read %.40q; %s, or put # before it if it is only a name", trimCell(found), advice)
	}
	const wholeDates = "write each date whole, as in 2027-12-24 to 2027-12-31"
	from, _ := time.Parse(time.DateOnly, entries[0].From)
	if found := repeats().FindString(text); found != "" {
		return doubt(found, `dates repeat only with "every year"`)
	}
	if found := mentionOfOpen(text); found != "" {
		return doubt(found, `to open a day, write "2027-12-27 open, Its name"`)
	}
	stray := []string{danglesBefore().FindString(w.before), danglesAfter().FindString(w.after), otherDate(text, from), limits().FindString(text)}
	if !strings.HasPrefix(first, entries[0].From[:4]) {
		stray = append(stray, numberBefore().FindString(w.before))
	}
	if len(entries) == 1 && entries[0].To == "" {
		stray = append(stray, lengths().FindString(text))
	}
	for _, found := range stray {
		if found != "" {
			return doubt(found, "a calendar has whole days, so "+wholeDates)
		}
	}
	return nil
}

// mentionOfOpen finds words that may mean a business day. "Open day" and "non-working day" do not.
func mentionOfOpen(text string) string {
	for _, found := range saysOpen().FindAllString(text, -1) {
		if !harmless().MatchString(found) {
			return found
		}
	}
	return ""
}

// otherDate finds a day and month in a name. The holiday's own, as in "4th of July", is part of its name.
func otherDate(text string, own time.Time) string {
	for _, m := range partialDate().FindAllStringSubmatch(text, -1) {
		date, _ := dateOf(own.Format("2006"), m[2]+m[3]+m[6], m[1]+m[4]+m[5])
		swapped, _ := dateOf(own.Format("2006"), m[5], m[6])
		if !date.Equal(own) && !swapped.Equal(own) {
			return m[0]
		}
	}
	return ""
}
