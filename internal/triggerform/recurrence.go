package triggerform

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/recur"
	"belfry/internal/schedule"
)

// An Example is a recurrence that the other kinds of rule cannot say.
type Example struct{ Label, Expr string }

// Examples need no start.
var Examples = []Example{
	{"First and third Monday", "FREQ=MONTHLY;BYDAY=1MO,3MO"},
	{"Friday the 13th", "FREQ=MONTHLY;BYMONTHDAY=13;BYDAY=FR"},
	{"The 30th, or the last day before it", "FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1"},
	{"Monday of week 1", "FREQ=YEARLY;BYWEEKNO=1;BYDAY=MO"},
	{"The 100th day of the year", "FREQ=YEARLY;BYYEARDAY=100"},
}

func useExample(r *schedule.Rule, path, position string, result *Result) {
	if i, err := strconv.Atoi(position); err == nil && i >= 0 && i < len(Examples) && Kind(*r) == "rrule" {
		r.Expr = Examples[i].Expr
		result.forget(path + "build.")
		result.Focus = path + "expr"
	}
}

// recurrenceControls lists the text last, so that what is typed there overrules the builder.
// The builder is there only while the text can be read, and leaves alone the parts that it does not show.
func recurrenceControls(path string, r *schedule.Rule, now time.Time) []control {
	typed := []control{moment(path+"start", &r.Start, now.Location()), text(path+"expr", &r.Expr)}
	parts, err := recur.Parse(r.Expr)
	if err != nil {
		return typed
	}
	path += "build."
	builder := []control{
		positive(path+"interval", &parts.Interval), frequency(path+"freq", &parts),
	}
	if !slices.ContainsFunc(parts.Weekdays, func(w recur.Weekday) bool { return w.Nth != 0 }) {
		builder = append(builder, plainWeekdays(path+"weekdays", &parts))
	}
	builder = append(builder, positive(path+"count", &parts.Count), until(path+"until", &parts, now.Location()), ending(path+"ends", &parts, now))
	for i, c := range builder {
		builder[i].take = func(posted []string) error {
			before := parts
			err := c.take(posted)
			if err == nil {
				_, err = recur.Parse(parts.String())
			}
			if err != nil {
				parts = before
				return err
			}
			r.Expr = parts.String()
			return nil
		}
	}
	return append(builder, typed...)
}

func positive(name string, field *int) control {
	return single(name, strconv.Itoa(*field), func(posted string) (err error) {
		*field, err = wholeNumber(posted)
		if err == nil && *field < 1 {
			return errors.New("type a number from 1 up")
		}
		return err
	})
}

func frequency(name string, parts *recur.Rule) control {
	return single(name, parts.Freq.String(), func(posted string) error {
		chosen, err := recur.Parse("FREQ=" + posted)
		parts.Freq = chosen.Freq
		return err
	})
}

func plainWeekdays(name string, parts *recur.Rule) control {
	var days []time.Weekday
	for _, w := range parts.Weekdays {
		days = append(days, w.Day)
	}
	return control{name, tickedWeekdays(days), func(posted []string) error {
		parts.Weekdays = nil
		for i, value := range WeekdayValues {
			if slices.Contains(posted, value) {
				parts.Weekdays = append(parts.Weekdays, recur.Weekday{Day: time.Weekday((i + 1) % 7)})
			}
		}
		return nil
	}}
}

func until(name string, parts *recur.Rule, loc *time.Location) control {
	var written string
	switch end, ok := parts.End(); {
	case !ok:
	case end.DateOnly:
		written = end.At.Format(time.DateOnly)
	case end.InUTC:
		written = end.At.Format(time.RFC3339)
	default:
		written = schedule.FormatTime(end.At, time.UTC)
	}
	return control{name, moment(name, &written, loc).shown, func(posted []string) error {
		text, err := Moment(posted)
		if err != nil {
			return err
		}
		end, err := schedule.ParseTime(text, time.UTC)
		if err != nil {
			return errors.New("choose the last date")
		}
		parts.Until = end.Format("20060102T150405")
		if strings.TrimSpace(Part(posted, 1)) == "" {
			parts.Until = end.Format("20060102")
		}
		return nil
	}}
}

func ending(name string, parts *recur.Rule, now time.Time) control {
	shown := "never"
	if parts.Count > 0 {
		shown = "count"
	} else if parts.Until != "" {
		shown = "until"
	}
	return single(name, shown, func(posted string) error {
		parts.Count = 0
		parts.Until = ""
		switch posted {
		case "count":
			parts.Count = 10
		case "until":
			parts.Until = now.AddDate(1, 0, 0).Format("20060102")
		}
		return nil
	})
}
