package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/format"
	"belfry/internal/problem"
)

// A setting is the zone and the calendar in which a trigger's rules are read.
type setting struct {
	clock
	calendar *calendar.Calendar
}

func (s setting) isBusinessDay(day int64) bool { return s.calendar.IsBusinessDay(dateOf(day)) }

// A reader turns fields into values and collects what is wrong with them.
// A wrong field gives a harmless value, so that every mistake is found in one pass.
type reader struct {
	setting
	problems problem.List
}

func (r *reader) check(path string, err error) bool {
	if err != nil {
		r.problems.Add(path, "%s", err)
	}
	return err == nil
}

func (r *reader) within(path string, n, low, high int) int64 {
	if n < low || n > high {
		r.problems.Add(path, "must be from %d to %d", low, high)
		return int64(low)
	}
	return int64(n)
}

func (r *reader) every(n *int, limit int) int64 {
	if n == nil {
		return 1
	}
	return r.within("every", *n, 1, limit)
}

// choice returns one of the options; the first is the default.
func (r *reader) choice(path, text string, options ...string) string {
	chosen := fold(text)
	if i := slices.Index(options, chosen); i >= 0 {
		return options[i]
	}
	if chosen != "" {
		r.problems.Add(path, "%.40q is not one of %s", text, format.Joined(options, "or"))
	}
	return options[0]
}

func (r *reader) duration(path, text string) time.Duration {
	if blank(text) {
		return 0
	}
	d, err := ParseDuration(text)
	r.check(path, err)
	return d
}

func (r *reader) timeOfDay(path, text string) int64 {
	if blank(text) {
		return 0
	}
	sinceMidnight, err := parseTimeOfDay(text)
	r.check(path, err)
	return sinceMidnight
}

// stamp returns false for a field that is empty or wrong.
func (r *reader) stamp(path, text string) (stamp, bool) {
	if blank(text) {
		return stamp{}, false
	}
	s, err := r.parseStamp(text)
	return s, r.check(path, err)
}

func (r *reader) weekdays(path string, names []string) weekdays {
	var set weekdays
	for i, name := range names {
		day, ok := calendar.Weekday(name)
		if !ok {
			r.problems.Add(fmt.Sprintf("%s[%d]", path, i), "%.40q is not a weekday; use mon, tue, wed, thu, fri, sat or sun", name)
		}
		set |= 1 << day
	}
	return set
}

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func blank(text string) bool { return strings.TrimSpace(text) == "" }
