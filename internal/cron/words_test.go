package cron

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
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
		"0 */2 * * *":             "Every 2 hours",
		"*/45 * * * *":            "Every hour at :00 and :45",
		"0 */7 * * *":             "At 00:00, 07:00, 14:00 and 21:00",
		"*/5 0-4,6-8 * * *":       "Every 5 minutes from 00:00 to 04:55 and from 06:00 to 08:55",
		"0 12-15 * * *":           "At 12:00, 13:00, 14:00 and 15:00",
		"0 9-17 * * *":            "Every hour from 09:00 to 17:00",
		"0 0 1 * 1":               "At 00:00, on day 1 of the month or on Monday",
		"0 0 14 */30 * *":         "At 14:00, on days 1 and 31 of the month",
		"0 0 */2 * 1":             "At 00:00, on every 2nd day from day 1 through 31 of the month, but only if it is Monday",
		"0 8 * * FRI-MON":         "At 08:00, Friday through Monday",
		"0 0 * * 6-7":             "At 00:00, only on Saturday and Sunday",
		"1 0/5 14-18 * * ?":       "Every 5 minutes from 14:00:01 to 18:55:01",
		"41 20-3 * * *":           "Every hour from 20:41 to 03:41",
		"41 20-3 * * 1":           "Every hour from 00:41 to 03:41 and from 20:41 to 23:41, only on Monday",
		"1-59/2 * * * *":          "Every 2 minutes from 00:01 to 23:59",
		"*/7 9-17 * * *":          "Every 7 minutes from :00 to :56 of each hour, from 09:00 to 17:56",
		"*/15 */2 * * *":          "Every 15 minutes, during every 2nd hour from 00:00 to 22:45",
		"30 * * * * *":            "Every minute at second 30",
		"0 12 L-1 dec-mar *":      "At 12:00, on the 2nd-last day of the month, December through March",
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
	steady   = regexp.MustCompile(`^Every (\d*) ?(second|minute|hour)s?( (?:from|at) \d.*)?$`)
	inHour   = regexp.MustCompile(`^(?:Every (\d*) ?(second|minute|hour)s?|At)(?: at (:.*?)| from (:\S+) to (:\S+) of each hour)?(?:(?: at)? seconds? (.*?))?` +
		`(?: of minutes? (.*?))?(?:, during hours (.*)|, (?:during every (\d+)\w\w hour )?((?:from|at) .*))?$`)
	markSecond = regexp.MustCompile(`(:\d\d):(\d\d)`)
	clocks     = regexp.MustCompile(clockWord)
	windows    = regexp.MustCompile(`(?:from|at) ` + clockWord + `(?: to ` + clockWord + `)?`)
	nthWords   = regexp.MustCompile(`the (last|first|second|third|fourth|fifth) ([A-Z]\w+day)`)
	backWord   = regexp.MustCompile(`the (\d+)\w\w-last day`)
	stepWord   = regexp.MustCompile(`every (\d+)\w\w day from day (\d+) through (\d+)`)
	nearWord   = regexp.MustCompile(`the weekday nearest day (\d+)`)
	asList     = strings.NewReplacer(" through ", "-", " in steps of ", "/", " and ", ",", " or ", ",", ", ", ",", ":", "",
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
	days = backWord.ReplaceAllStringFunc(days, func(found string) string {
		return fmt.Sprint("L-", digits(backWord.FindStringSubmatch(found)[1])-1)
	})
	days = nearWord.ReplaceAllString(stepWord.ReplaceAllString(days, "$2-$3/$1"), "${1}W")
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
	var times []int
	if strings.HasPrefix(words, "At ") && words[3] <= '9' {
		for _, c := range clocks.FindAllStringSubmatch(words, -1) {
			times = append(times, secondOfDay(c[1:]))
		}
		return fieldsOf(times)
	}
	m := steady.FindStringSubmatch(words)
	if m == nil {
		return readWithinHour(words)
	}
	step := max(digits(m[1]), 1) * map[string]int{"second": 1, "minute": 60, "hour": 3600}[m[2]]
	stretches := readStretches(m[3])
	if stretches == nil {
		stretches = []stretch{{0, secondsPerDay - step}}
	}
	for _, s := range stretches {
		if s.last < s.first {
			s.last += secondsPerDay
		}
		if (s.last-s.first)%step != 0 {
			return "a stretch that does not end on a fire"
		}
		for clock := s.first; clock <= s.last; clock += step {
			times = append(times, clock%secondsPerDay)
		}
	}
	return fieldsOf(times)
}

func secondOfDay(parts []string) int {
	return onClock(digits(parts[0]), digits(parts[1]), digits(parts[2]))
}

func readStretches(words string) (found []stretch) {
	for _, w := range windows.FindAllStringSubmatch(words, -1) {
		if w[4] == "" {
			copy(w[4:], w[1:4])
		}
		found = append(found, stretch{secondOfDay(w[1:]), secondOfDay(w[4:])})
	}
	return found
}

func fieldsOf(times []int) string {
	var e Expr
	for _, clock := range times {
		e.hours |= 1 << (clock / 3600)
		e.minutes |= 1 << (clock / 60 % 60)
		e.seconds |= 1 << (clock % 60)
	}
	if e.timesPerDay() != len(times) {
		return "a list with times missing"
	}
	var fields []string
	for _, s := range []set{e.seconds, e.minutes, e.hours} {
		fields = append(fields, strings.Join(shortened(slices.Collect(s.all()), strconv.Itoa, "-"), ","))
	}
	return strings.Join(fields, " ")
}

func readWithinHour(words string) string {
	m := inHour.FindStringSubmatch(words)
	if m == nil {
		return "unreadable"
	}
	step := max(digits(m[1]), 1)
	second, minute, hour := "0", "*", "*"
	if mark := markSecond.FindStringSubmatch(m[3] + " " + m[4]); mark != nil {
		second = mark[2]
	}
	switch {
	case m[4] != "":
		minute = fmt.Sprint(m[4][1:3], "-", m[5][1:3], "/", step)
	case 60%step != 0:
		return "an uneven step worded as a steady one"
	case m[2] == "second":
		second = stepText(step)
	case m[2] == "minute":
		minute = stepText(step)
	case m[2] == "hour":
		minute = "0"
	}
	for target, text := range map[*string]string{&minute: markSecond.ReplaceAllString(m[3], "$1") + m[7], &second: m[6], &hour: m[8]} {
		if text != "" {
			*target = asList.Replace(text)
		}
	}
	var hours []string
	for _, s := range readStretches(m[10]) {
		e := must(Parse(second + " " + minute + " * * * *"))
		if s.first%3600 != onClock(0, e.minutes.first(), e.seconds.first()) || s.last%3600 != onClock(0, e.minutes.last(), e.seconds.last()) {
			return "a stretch that does not begin and end on a fire"
		}
		hours = append(hours, fmt.Sprint(s.first/3600, "-", s.last/3600, "/", max(digits(m[9]), 1)))
		hour = strings.Join(hours, ",")
	}
	return second + " " + minute + " " + hour
}

func digits(text string) int { return must(strconv.Atoi("0" + text)) }
