package triggerform

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/schedule"
)

// A control is the inputs that share one name. A group of checkboxes begins with a hidden empty
// value, so that it is posted even when none is ticked.
type control struct {
	name  string
	shown []string
	// take stores what was posted, or says why the trigger cannot hold it.
	take func(posted []string) error
}

func single(name, shown string, take func(string) error) control {
	return control{name, []string{shown}, func(posted []string) error { return take(Part(posted, 0)) }}
}

// Part returns one of a control's values, or "".
func Part(values []string, index int) string {
	if index < len(values) {
		return values[index]
	}
	return ""
}

func text(name string, field *string) control {
	return single(name, *field, func(posted string) error {
		*field = strings.TrimSpace(posted)
		return nil
	})
}

// choice leaves the field out of the document while it has its usual value.
func choice(name string, field *string, usual string) control {
	return single(name, cmp.Or(strings.ToLower(strings.TrimSpace(*field)), usual), func(posted string) error {
		*field = posted
		if posted == usual {
			*field = ""
		}
		return nil
	})
}

func yesOrNo(name string, field *bool) control {
	return single(name, strconv.FormatBool(*field), func(posted string) error {
		*field = posted == "true"
		return nil
	})
}

func number(name string, field *int, zero string) control {
	shown := zero
	if *field != 0 {
		shown = strconv.Itoa(*field)
	}
	return single(name, shown, func(posted string) error {
		n, err := wholeNumber(posted)
		if err == nil {
			*field = n
		}
		return err
	})
}

func wholeNumber(posted string) (int, error) {
	n, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(posted), "0"), 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%.20q is not a whole number of up to nine digits", posted)
	}
	return int(n), nil
}

// WeekdayValues are the values of weekday controls, in the order shown.
var WeekdayValues = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}

func weekdayValue(day time.Weekday) string { return WeekdayValues[(day+6)%7] }

func weekdays(name string, field *[]string) control {
	var days []time.Weekday
	for _, written := range *field {
		if day, ok := calendar.Weekday(written); ok {
			days = append(days, day)
		}
	}
	return control{name, tickedWeekdays(days), func(posted []string) error {
		*field = nil
		for _, value := range WeekdayValues {
			if slices.Contains(posted, value) {
				*field = append(*field, value)
			}
		}
		return nil
	}}
}

func tickedWeekdays[Day ~int](days []Day) []string {
	ticked := []string{""}
	for i, value := range WeekdayValues {
		if slices.Contains(days, Day((i+1)%7)) {
			ticked = append(ticked, value)
		}
	}
	return ticked
}

func monthDays(name string, field *[]int) control {
	return control{name, tickedDays(*field), func(posted []string) error {
		*field = postedDays(posted)
		return nil
	}}
}

// tickedDays puts the days in the order of their checkboxes: 1 to 31, the last day, then any others.
func tickedDays(days []int) []string {
	place := func(day int) int {
		if day >= 1 && day <= 31 {
			return day
		}
		return 32 + max(day, -day)
	}
	ticked := []string{""}
	for _, day := range slices.SortedFunc(slices.Values(days), func(a, b int) int { return place(a) - place(b) }) {
		ticked = append(ticked, strconv.Itoa(day))
	}
	return slices.Compact(ticked)
}

func postedDays(posted []string) (days []int) {
	for _, value := range posted {
		if day, err := strconv.Atoi(value); err == nil {
			days = append(days, day)
		}
	}
	return days
}

var (
	datePart = regexp.MustCompile(`^(\d{4,6}-\d\d-\d\d)(?:[T ](.*))?$`)
	zonePart = regexp.MustCompile(`(?i)(z|utc|[+-][\d:]+)$`)
)

// moment is a date and an optional time, both in the trigger's zone. Text that is no date at all
// is shown whole in the first.
func moment(name string, field *string, loc *time.Location) control {
	shown := []string{*field, ""}
	parts := datePart.FindStringSubmatch(*field)
	if *field != "" && (parts == nil || zonePart.MatchString(parts[2])) {
		if at, err := schedule.ParseTime(*field, loc); err == nil {
			parts = datePart.FindStringSubmatch(schedule.FormatTime(at, loc))
		}
	}
	if parts != nil {
		shown = parts[1:]
	}
	return control{name, shown, func(posted []string) error {
		text, err := Moment(posted)
		if err == nil {
			*field = text
		} else if earlier, ok := momentBeforeTyping(posted); ok {
			*field = earlier
		}
		return err
	}}
}

// momentBeforeTyping lets an unfinished date take back the dates that it passed through while being typed.
func momentBeforeTyping(posted []string) (string, bool) {
	date, unfinished := strings.CutPrefix(Part(posted, 0), Unfinished+" ")
	text, err := Moment([]string{date, Part(posted, 1)})
	return text, unfinished && err == nil && text != ""
}

// Unfinished is what the pages post for a picker whose date is half typed or does not exist.
// The date that it held before follows, if it had one.
const Unfinished = "incomplete"

// Moment joins a posted date and time. It is "" only if both were left empty.
func Moment(posted []string) (string, error) {
	date := strings.TrimSpace(Part(posted, 0))
	clock := strings.TrimSpace(Part(posted, 1))
	switch {
	case strings.HasPrefix(date, Unfinished):
		return "", errors.New("this date is incomplete or does not exist")
	case date == "" && clock == "":
		return "", nil
	case date == "":
		return "", errors.New("choose a date as well")
	}
	text := strings.TrimSpace(date + " " + clock)
	_, err := schedule.ParseTime(text, time.UTC)
	return text, err
}

// IsDate reports whether the text belongs in a date picker.
func IsDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return text == "" || strings.HasPrefix(text, Unfinished) || err == nil
}
