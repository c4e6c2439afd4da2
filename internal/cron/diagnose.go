package cron

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/zone"
)

const eventBridgeReason = "this is EventBridge's order, with the year last; here six fields begin with seconds"

// diagnose improves on the parser's refusal by recognising other dialects and common slips.
func diagnose(words []string, plain *Error) *Error {
	if len(words) == 0 {
		return plain
	}
	for _, recognise := range []func([]string) *Error{zonePrefix, fixedRate, macroMisuse, eventBridge, crontabLine} {
		if err := recognise(words); err != nil {
			return err
		}
	}
	if hasQuartzNumbers(words) && plain.Field == weekdayField.label {
		return bothReadings(words, plain)
	}
	return slips(words, plain)
}

func zonePrefix(words []string) *Error {
	key, name, _ := strings.Cut(words[0], "=")
	key = strings.ToUpper(key)
	if key != "CRON_TZ" && key != "TZ" {
		return nil
	}
	err := &Error{Reason: key + "= names a timezone, which belongs to the trigger and not to the expression"}
	if loc, unknown := zone.Load(strings.Trim(name, `"'`)); unknown == nil {
		err = err.offer("Set the timezone to "+loc.String(), words[1:]...)
		if len(err.Fixes) > 0 {
			err.Fixes[0].Timezone = loc.String()
		}
	}
	return err
}

var ratePattern = regexp.MustCompile(`^rate\( ?(\d{1,6}) (minute|hour|day)s? ?\)$`)

func fixedRate(words []string) *Error {
	text := strings.ToLower(strings.Join(words, " "))
	if parts := ratePattern.FindStringSubmatch(text); parts != nil {
		count, _ := number(parts[1])
		f := map[string]*field{"minute": minuteField, "hour": hourField, "day": dayField}[parts[2]]
		return &Error{Reason: "rate() is EventBridge's interval, not cron", Fixes: []Fix{intervalFix(max(count, 1), f)}}
	}
	length, ok := strings.CutPrefix(text, "@every")
	if !ok {
		return nil
	}
	err := &Error{Reason: "@every is an interval, not cron"}
	period, _ := time.ParseDuration(strings.ReplaceAll(length, " ", ""))
	switch {
	case period <= 0 || period%time.Second != 0:
	case period%time.Hour == 0:
		err.Fixes = []Fix{intervalFix(int(period/time.Hour), hourField)}
	case period%time.Minute == 0:
		err.Fixes = []Fix{intervalFix(int(period/time.Minute), minuteField)}
	default:
		err.Fixes = []Fix{intervalFix(int(period/time.Second), secondField)}
	}
	return err
}

func macroMisuse(words []string) *Error {
	macro := strings.ToLower(words[0])
	if macro == "@reboot" {
		return &Error{Reason: "@reboot names an event, not a time; a Once rule can run when the flow is published"}
	}
	meaning := strings.Fields(macros[macro])
	if len(meaning) == 0 || len(words) < 2 {
		return nil
	}
	if at, err := time.Parse("15:04", words[1]); err == nil && macro != "@hourly" {
		meaning[0] = strconv.Itoa(at.Minute())
		meaning[1] = strconv.Itoa(at.Hour())
		return (&Error{Reason: macro + " means midnight and takes no time"}).offer("Run at "+at.Format("15:04"), meaning...)
	}
	return wholeLine().offer("Keep only the schedule", macro)
}

func eventBridge(words []string) *Error {
	inner, wrapped := strings.CutPrefix(strings.Join(words, " "), "cron(")
	if wrapped {
		words = strings.Fields(strings.TrimSuffix(inner, ")"))
	}
	if len(words) != 6 {
		return nil
	}
	err := &Error{Reason: eventBridgeReason}
	sunday := 1
	if !wrapped && !isEventBridge(words) {
		if _, notYear := yearField.span(strings.Split(words[5], ",")[0]); notYear != nil || words[5][0] == '*' {
			return nil
		}
		err = &Error{Reason: "six fields begin with seconds; a year comes last only in seven"}
		sunday = 0
	}
	fields := slices.Concat([]string{"0"}, words)
	fields[atWeekday] = nameWeekdays(fields[atWeekday], sunday)
	if fields[atYear] == "*" {
		fields = fields[atMinute:atYear]
	}
	return err.offer("Convert it", strings.ReplaceAll(strings.Join(fields, " "), "?", "*"))
}

func wholeLine() *Error {
	return &Error{Reason: "this is a whole crontab line; its command belongs in a step, and Import converts whole files"}
}

// A sixth word that starts like this is a weekday field, perhaps half typed, and not a command.
var weekdayPattern = regexp.MustCompile(`(?i)^([\d*?]|(sun|mon|tue|wed|thu|fri|sat)[a-z]{0,6}($|[-,#/])|[a-z]{1,3}$)`)

func crontabLine(words []string) *Error {
	if len(words) < 6 || weekdayPattern.MatchString(words[5]) && (len(words) == 6 || !isLetters(words[5])) {
		return nil
	}
	if _, err := weekdayField.value(words[5]); err == nil {
		return nil
	}
	if err := wholeLine().offer("Keep only the schedule", words[:5]...); len(err.Fixes) > 0 {
		return err
	}
	return nil
}

func isLetters(word string) bool {
	return strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz") == ""
}

func bothReadings(words []string, err *Error) *Error {
	for sunday, dialect := range []string{"cron", "Quartz"} {
		named := slices.Clone(words)
		named[atWeekday] = nameWeekdays(words[atWeekday], sunday)
		if e, invalid := parse(strings.Join(named, " ")); invalid == nil {
			err = err.offer("As "+dialect+" reads it: "+e.days.weekdayWords("and"), named...)
		}
	}
	return err
}

var weekdayNumber = regexp.MustCompile(`(^|[,-])\d+`)

// nameWeekdays rewrites a weekday field with names, given Sunday's number in its dialect.
func nameWeekdays(text string, sunday int) string {
	items := strings.Split(text, ",")
	for i, item := range items {
		if s, err := weekdayField.span(item); err == nil && item[0] <= '9' && item[0] != '*' && s.first >= sunday {
			// Names have no 7, so a stepped or whole-week range is spelt out.
			if strings.Contains(item, "/") || s.last-s.first == 7 {
				var numbers []string
				for n := range weekdayField.values(s).all() {
					numbers = append(numbers, strconv.Itoa(n))
				}
				items[i] = strings.Join(numbers, ",")
			}
		}
	}
	return weekdayNumber.ReplaceAllStringFunc(strings.Join(items, ","), func(found string) string {
		digits := strings.TrimLeft(found, ",-")
		n, ok := number(digits)
		if !ok || n < sunday || n > 7 {
			return found
		}
		return strings.TrimSuffix(found, digits) + strings.ToUpper(weekdayField.names[(n-sunday)%7][:3])
	})
}

var punctuation = strings.NewReplacer(", ", ",", " ,", ",", " - ", "-", "–", "-", "—", "-", `"`, "", "'", "", "`", "",
	"“", "", "”", "", "\\", "/", "\ufeff", "", "\u200b", "")

// slips offers repairs for small mistakes, without changing the refusal's reason.
func slips(words []string, err *Error) *Error {
	text := strings.Join(words, " ")
	if tidy := punctuation.Replace(text); tidy != text {
		return err.offer("Tidy the punctuation", tidy)
	}
	if len(words) == 4 {
		return err.offer("Add the missing field", text, "*")
	}
	if len(words) < 5 || len(words) > 7 {
		return err
	}
	with := func(at int, replacement string) []string {
		changed := slices.Clone(words)
		changed[at-positionOfFirst(len(words))] = replacement
		return changed
	}
	switch word := func(at int) string { return words[at-positionOfFirst(len(words))] }; {
	case strings.Contains(err.Reason, "never comes"):
		return err.offer("Use the last day of the month", with(atDay, "L")...)
	case err.Field == hourField.label && word(atHour) == "24":
		return err.offer("Use 0 for midnight", with(atHour, "0")...)
	case err.Field == minuteField.label && word(atMinute) == "60":
		return err.offer("Use 0 for the full hour", with(atMinute, "0")...)
	}
	return err
}

// positionOfFirst returns the position that the first of so many fields has.
func positionOfFirst(fields int) int {
	if fields <= 5 {
		return atMinute
	}
	return atSecond
}
