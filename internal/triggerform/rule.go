package triggerform

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/schedule"
)

// rightAway is the delay of a Once rule that fires on publishing.
const rightAway = "0m"

// Kind returns a rule's kind as schedule.Kinds spells it, or "" if it has none of those.
func Kind(r schedule.Rule) string {
	written := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(r.Kind)), "s")
	for _, kind := range schedule.Kinds() {
		if strings.TrimSuffix(kind, "s") == written {
			return kind
		}
	}
	return ""
}

// ruleControls lists a switch between forms of a rule after the fields that it may clear.
func ruleControls(path string, r *schedule.Rule, now time.Time) []control {
	loc := now.Location()
	counted := []control{every(path+"every", r), moment(path+"from", &r.From, loc)}
	timesAndMonths := []control{timesOfDay(path+"time", r), months(path+"months", &r.Months)}
	switch Kind(*r) {
	case "seconds", "minutes":
		return counted
	case "hours":
		return append(counted, number(path+"minute", &r.Minute, "0"))
	case "days":
		return append(counted, timesAndMonths...)
	case "weeks":
		return append(slices.Concat(counted, timesAndMonths), weekdays(path+"weekdays", &r.Weekdays))
	case "months", "years":
		return append(slices.Concat(counted, timesAndMonths), monthDays(path+"days", &r.Days),
			number(path+"nth", &r.Nth, "0"), nthDay(path+"day", r), monthsForm(path+"by", r))
	case "rrule":
		return recurrenceControls(path, r, now)
	case "interval":
		return []control{period(path+"period", r), moment(path+"start", &r.Start, loc), choice(path+"measure", &r.Measure, "planned")}
	case "once":
		return []control{moment(path+"at", &r.At, loc), delay(path+"in", r), onceForm(path+"when", r, now)}
	case "cron":
		return []control{moment(path+"from", &r.From, loc)}
	}
	return nil
}

func every(name string, r *schedule.Rule) control {
	shown := 1
	if r.Every != nil {
		shown = *r.Every
	}
	return single(name, strconv.Itoa(shown), func(posted string) error {
		n, err := wholeNumber(posted)
		if strings.TrimSpace(posted) == "" {
			return errors.New("type a number")
		} else if err == nil {
			r.Every = &n
		}
		return err
	})
}

func nthDay(name string, r *schedule.Rule) control {
	c := choice(name, &r.Day, "")
	if day, ok := calendar.Weekday(r.Day); ok {
		c.shown[0] = weekdayValue(day)
	}
	return c
}

func monthsForm(name string, r *schedule.Rule) control {
	shown := "days"
	if r.Nth != 0 || r.Day != "" {
		shown = "nth"
	}
	return single(name, shown, func(posted string) error {
		if posted == "nth" {
			r.Days = nil
			r.Nth = 1
			r.Day = "mon"
		} else {
			r.Days = []int{1}
			r.Nth = 0
			r.Day = ""
		}
		return nil
	})
}

// delay refuses to be emptied, which would turn the rule into the other form under the typist's hands.
func delay(name string, r *schedule.Rule) control {
	return single(name, r.In, func(posted string) error {
		if strings.TrimSpace(posted) == "" {
			return errors.New("type a delay such as 10m or 2h")
		}
		r.In = strings.TrimSpace(posted)
		return nil
	})
}

func onceForm(name string, r *schedule.Rule, now time.Time) control {
	shown := "in"
	switch r.In {
	case "":
		shown = "at"
	case rightAway:
		shown = "now"
	}
	return single(name, shown, func(posted string) error {
		switch posted {
		case "at":
			r.At = now.AddDate(0, 0, 1).Format(time.DateOnly) + " 09:00"
			r.In = ""
		case "now":
			r.At = ""
			r.In = rightAway
		default:
			r.At = ""
			r.In = "10m"
		}
		return nil
	})
}
