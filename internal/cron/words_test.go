package cron

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for expr, want := range map[string]string{
		"0 9 * * 1-5":             "At 09:00, Monday through Friday",
		"30 2 * * 0,4":            "At 02:30, only on Sunday and Thursday",
		"*/10 * * * * *":          "Every 10 seconds",
		"@hourly":                 "Every hour",
		"0 */2 * * *":             "Every 2 hours, from 00:00 to 22:00",
		"*/45 * * * *":            "Every hour at :00 and :45",
		"0 */7 * * *":             "At 00:00, 07:00, 14:00 and 21:00",
		"*/5 0-4,6-8 * * *":       "Every 5 minutes, from 00:00 to 04:55 and from 06:00 to 08:55",
		"0 12-15 * * *":           "At 12:00, 13:00, 14:00 and 15:00",
		"0 9-17 * * *":            "Every hour, from 09:00 to 17:00",
		"0 0 1 * 1":               "At 00:00, on day 1 of the month or on Monday",
		"0 0 14 */30 * *":         "At 14:00, on days 1 and 31 of the month",
		"0 0 */2 * 1":             "At 00:00, on days 1 through 31 in steps of 2 of the month, but only if it is Monday",
		"0 8 * * FRI-MON":         "At 08:00, Friday through Monday",
		"0 0 * * 6-7":             "At 00:00, only on Saturday and Sunday",
		"0 17 * * 5L":             "At 17:00, on the last Friday of the month",
		"0 0 1,10-12,L * *":       "At 00:00, on days 1, 10 through 12 and the last day of the month",
		"0 0 6 1 */3 ? 2027-2030": "At 06:00, on day 1 of the month, only in January, April, July and October, only in 2027 through 2030",
	} {
		if got := must(Parse(expr)).Words(); got != want {
			t.Errorf("%q:\n got %s\nwant %s", expr, got, want)
		}
	}
}

func TestWordsMeanWhatFires(t *testing.T) {
	for _, row := range vectors(t, "cron.jsonl") {
		checkWords(t, row.Expr)
	}
	r, byLibrary := rand.New(rand.NewPCG(5, 6)), 0
	for range 8000 {
		expr := generate(r)
		checkWords(t, expr)
		if _, ok := must(Parse(expr)).libraryWords(); ok {
			byLibrary++
		}
	}
	if byLibrary < 100 {
		t.Errorf("only %d expressions reached the library", byLibrary)
	}
}

// checkWords reads the words back into an expression, which must name the same times on the same days.
func checkWords(t *testing.T, expr string) {
	t.Helper()
	e := must(Parse(expr))
	meant, err := parse(readWords(e.Words()))
	if err != nil {
		t.Fatalf("%q is %q, which reads as %q: %v", expr, e.Words(), readWords(e.Words()), err)
	}
	same := e.seconds == meant.seconds && e.minutes == meant.minutes && e.hours == meant.hours && e.months == meant.months
	for year := firstYear; year <= lastYear; year++ {
		same = same && e.years.has(year) == meant.years.has(year)
	}
	for shape := range 4 * 7 {
		same = same && e.days.in(28+shape/7, shape%7) == meant.days.in(28+shape/7, shape%7)
	}
	if !same {
		t.Fatalf("%q is %q, which means %q", expr, e.Words(), readWords(e.Words()))
	}
}

const (
	monthWord = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	clockWord = `(\d\d):(\d\d)(?::(\d\d))?`
)

var (
	sentence = regexp.MustCompile(`^(.*?)(?:, ((?:on |only on |[A-Z]\w+day).*?))?(?:, (?:only in )?(` + monthWord + `.*?))?(?:, only in (\d{4}.*))?$`)
	rhythm   = regexp.MustCompile(`^(?:Every (\d*) ?(second|minute|hour)s?|At)(?: at (:.*?))?(?:(?: at)? seconds? (.*?))?(?: of minutes? (.*?))?` +
		`(?:, during hours (.*)|, ((?:from|at) .*))?$`)
	clocks   = regexp.MustCompile(clockWord)
	windows  = regexp.MustCompile(`(?:from|at) ` + clockWord + `(?: to ` + clockWord + `)?`)
	nthWords = regexp.MustCompile(`the (last|first|second|third|fourth|fifth) ([A-Z]\w+day)`)
	backWord = regexp.MustCompile(`the day (\d+) days? before the last day`)
	nearWord = regexp.MustCompile(`the weekday nearest day (\d+)`)
	asList   = strings.NewReplacer(" through ", "-", " in steps of ", "/", " and ", ",", " or ", ",", ", ", ",", ":", "",
		"only on ", "", " of the month", "", "the last weekday", "LW", "the last day", "L", "days ", "", "day ", "")
)

func readWords(words string) string {
	parts := sentence.FindStringSubmatch(words)
	field := func(text string) string {
		if text == "" {
			return "*"
		}
		// "Monday " must not lose its ending to the replacement of "day ".
		for _, name := range weekdayField.names {
			text = strings.ReplaceAll(text, name, name[:3])
		}
		return asList.Replace(text)
	}
	days := nthWords.ReplaceAllStringFunc(strings.TrimPrefix(parts[2], "on "), func(found string) string {
		m := nthWords.FindStringSubmatch(found)
		return m[2] + map[string]string{"last": "L", "first": "#1", "second": "#2", "third": "#3", "fourth": "#4", "fifth": "#5"}[m[1]]
	})
	days = nearWord.ReplaceAllString(backWord.ReplaceAllString(days, "L-$1"), "${1}W")
	date, weekday := field(days), "*"
	if d, w, either := strings.Cut(days, " or on "); either {
		date, weekday = field(d), field(w)
	} else if d, w, both := strings.Cut(days, ", but only if it is "); both {
		// A leading * makes both fields apply; */31 adds the 1st and */8 Sunday, so it goes where that is named.
		if date, weekday = field(d), field(w); must(Parse("0 0 " + date + " * *")).days.dates.has(1) {
			date = "*/31," + date
		} else if must(Parse("0 0 * * " + weekday)).days.weekdays.has(0) {
			weekday = "*/8," + weekday
		}
	} else if regexp.MustCompile(`[A-Z]\w+day`).MatchString(days) {
		date, weekday = "*", date
	}
	return strings.Join([]string{readTime(parts[1]), date, field(parts[3]), weekday, field(parts[4])}, " ")
}

func readTime(words string) string {
	if strings.HasPrefix(words, "At ") && words[3] <= '9' {
		var hours, minutes, seconds []string
		times := clocks.FindAllStringSubmatch(words, -1)
		for _, c := range times {
			hours, minutes, seconds = append(hours, c[1]), append(minutes, c[2]), append(seconds, "0"+c[3])
		}
		text := strings.Join(seconds, ",") + " " + strings.Join(minutes, ",") + " " + strings.Join(hours, ",")
		if e := must(Parse(text + " * * *")); e.hours.count()*e.minutes.count()*e.seconds.count() != len(times) {
			return "a list with times missing"
		}
		return text
	}
	m := rhythm.FindStringSubmatch(words)
	if m == nil {
		return "unreadable"
	}
	step, _ := strconv.Atoi(m[1])
	every, size := stepText(max(step, 1)), map[string]int{"second": 60, "minute": 60, "hour": 24}[m[2]]
	if step > 0 && size%step != 0 && (m[2] != "hour" || m[7] == "") {
		return "an uneven step worded as a steady one"
	}
	second, minute, hour := "0", "*", "*"
	switch m[2] {
	case "second":
		second = every
	case "minute":
		minute = every
	case "hour":
		minute, hour = "0", every
	}
	for target, text := range map[*string]string{&minute: m[3] + m[5], &second: m[4], &hour: m[6]} {
		if text != "" {
			*target = asList.Replace(text)
		}
	}
	var hours []string
	for _, w := range windows.FindAllStringSubmatch(m[7], -1) {
		if w[4] == "" {
			copy(w[4:], w[1:4])
		}
		if m[2] == "hour" && step > 1 {
			second, minute = "0"+w[3], w[2]
			w[4] += "/" + m[1]
		}
		hours = append(hours, w[1]+"-"+w[4])
		e := must(Parse(second + " " + minute + " * * * *"))
		if fmt.Sprint(e.minutes.first(), e.seconds.first(), e.minutes.last(), e.seconds.last()) !=
			fmt.Sprint(digits(w[2]), digits(w[3]), digits(w[5]), digits(w[6])) {
			return "a window that does not begin and end on a fire"
		}
		hour = strings.Join(hours, ",")
	}
	return second + " " + minute + " " + hour
}

func digits(text string) int { return must(strconv.Atoi("0" + text)) }
