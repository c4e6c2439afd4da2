package triggerform

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/schedule"
)

// AskMonths is kept, below a rule's path, while its months are on show although it names none.
const AskMonths = "months-asked"

// timesOfDay is one input for each time. The document has "time" for one and "times" for several.
func timesOfDay(name string, r *schedule.Rule) control {
	return control{name, timesOf(*r), func(posted []string) error {
		times := make([]string, len(posted))
		for i, text := range posted {
			times[i] = strings.TrimSpace(text)
		}
		setTimes(r, times)
		return nil
	}}
}

func timesOf(r schedule.Rule) []string {
	if r.Time == "" && len(r.Times) > 0 {
		return slices.Clone(r.Times)
	}
	return append([]string{r.Time}, r.Times...)
}

func setTimes(r *schedule.Rule, times []string) {
	r.Time = ""
	r.Times = times
	if len(times) <= 1 {
		r.Time = Part(times, 0)
		r.Times = nil
	}
}

// TimeName names the input of one of a rule's times, for its id and the focus, by its path in the document.
func TimeName(index, count int) string {
	if count == 1 {
		return "time"
	}
	return "times[" + strconv.Itoa(index) + "]"
}

func addTime(r *schedule.Rule, path string, result *Result) {
	times := timesOf(*r)
	if !HasTimesOfDay(Kind(*r)) || len(times) >= schedule.MaxTimes {
		return
	}
	if len(times) == 1 && times[0] == "" {
		times[0] = "00:00"
	}
	setTimes(r, append(times, freeTime(times)))
	result.Focus = path + TimeName(len(times), len(times)+1)
}

// freeTime is an hour after the last of the times, or the first quarter of an hour from then that none of them has.
func freeTime(times []string) string {
	var taken []string
	var at time.Time
	for _, text := range times {
		if read, err := schedule.ParseTime("2000-01-01 "+text, time.UTC); err == nil {
			at = read
			taken = append(taken, read.Format("15:04"))
		}
	}
	at = at.Add(time.Hour)
	for tried := 0; tried < 24*4 && slices.Contains(taken, at.Format("15:04")); tried++ {
		at = at.Add(15 * time.Minute)
	}
	return at.Format("15:04")
}

func removeTime(r *schedule.Rule, path, position string, result *Result) {
	times := timesOf(*r)
	if i, err := strconv.Atoi(position); err == nil && i >= 0 && i < len(times) && len(times) > 1 {
		setTimes(r, slices.Delete(times, i, i+1))
		result.Focus = path + "add-time"
	}
}

// HasTimesOfDay reports whether a kind takes times and months.
func HasTimesOfDay(kind string) bool {
	return kind == "days" || kind == "weeks" || kind == "months" || kind == "years"
}

func months(name string, field *[]string) control {
	return control{name, append([]string{""}, monthsAmong(*field)...), func(posted []string) error {
		*field = monthsAmong(posted)
		return nil
	}}
}

// monthsAmong spells the months as their checkboxes do, and in that order.
func monthsAmong(names []string) (values []string) {
	var found []time.Month
	for _, name := range names {
		if month, ok := schedule.Month(name); ok {
			found = append(found, month)
		}
	}
	slices.Sort(found)
	for _, month := range slices.Compact(found) {
		values = append(values, schedule.MonthValue(month))
	}
	return values
}

// keepMonthsOnShow stops the months from vanishing when the last one is unticked.
func (e Edit) keepMonthsOnShow(path string, before, after schedule.Rule, result *Result) {
	if e.Form.Get(path+AskMonths) != "" && Kind(before) == Kind(after) {
		result.Kept.Set(path+AskMonths, "on")
	}
}
