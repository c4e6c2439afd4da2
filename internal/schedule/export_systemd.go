package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/internal/cron"
	"belfry/internal/recur"
)

// systemd counts back from a month's end no further than the shortest month goes.
const furthestBack = 28

func (e exporter) onCalendar() ([]string, error) {
	line := func(when string) string { return "OnCalendar=" + when + " " + e.loc.String() }
	if _, single := e.rule.pattern.(*once); single {
		at := e.firstRun().at
		if e.resolve(e.wall(at)).at != at {
			return []string{"OnCalendar=" + wallTime(at).Format("2006-01-02 15:04:05.999 UTC")}, nil
		}
		return []string{line(e.time(at).Format("2006-01-02 15:04:05.999"))}, nil
	}
	o, err := e.outline()
	if err != nil {
		return nil, err
	}
	o, err = o.uncounted()
	if err != nil {
		return nil, err
	}
	days, err := o.calendarDays()
	var lines []string
	for _, day := range days {
		for _, g := range o.grids {
			lines = append(lines, line(day+" "+calendarClock(g.hours, 24)+":"+calendarClock(g.minutes, 60)+":"+calendarClock(g.seconds, 60)))
		}
	}
	return lines, cmp.Or(err, e.unbounded())
}

// A dayChoice is the days that are one of its weekdays and one of its dates. An empty list allows all.
type dayChoice struct {
	on    weekdays
	dates []int
}

// dayChoices may overlap, as a timer elapses once however many of its lines name a time.
func (o outline) dayChoices() ([]dayChoice, error) {
	switch o.workday {
	case 0:
	case 1:
		return []dayChoice{{mondayToFriday, []int{1}}, {1 << time.Monday, []int{2, 3}}}, nil
	case -1:
		return []dayChoice{{mondayToFriday, []int{-1}}, {1 << time.Friday, []int{-3, -2}}}, nil
	default:
		return nil, errCountsWorkdays
	}
	var choices []dayChoice
	var plain weekdays
	for _, w := range o.weekdays {
		switch {
		case w.Nth == 0:
			plain |= 1 << w.Day
		case len(o.dates) > 0:
			return nil, errors.New("it names both dates and a weekday's place in the month")
		case max(w.Nth, -w.Nth) <= 5:
			choices = append(choices, dayChoice{1 << w.Day, datesOfNth(w)})
		}
	}
	if plain != 0 || len(o.weekdays) == 0 {
		choices = append(choices, dayChoice{plain, o.dates})
	}
	return choices, nil
}

func datesOfNth(w recur.Weekday) []int {
	if w.Nth < 0 {
		return steps(7*w.Nth, 7*w.Nth+7, 1)
	}
	return steps(7*w.Nth-6, min(7*w.Nth, 31)+1, 1)
}

// calendarDays writes what comes before the time of day: "Mon..Fri *-*-01".
func (o outline) calendarDays() ([]string, error) {
	choices, err := o.dayChoices()
	yearAndMonth := calendarYears(o.years) + "-" + calendarList(o.months)
	var days []string
	for _, choice := range choices {
		lead := calendarWeekdays(choice.on) + yearAndMonth
		fromEnd, fromStart := splitDates(choice.dates)
		if len(fromStart) > 0 || len(fromEnd) == 0 {
			days = append(days, lead+"-"+calendarList(fromStart))
		}
		if len(fromEnd) == 0 {
			continue
		}
		if slices.Max(fromEnd) > furthestBack {
			return nil, fmt.Errorf("it counts back more than %d days from the month's end", furthestBack)
		}
		// After ~ systemd refuses some lists whose items it takes singly.
		for item := range strings.SplitSeq(calendarList(fromEnd), ",") {
			days = append(days, lead+"~"+item)
		}
	}
	return days, err
}

func calendarWeekdays(on weekdays) string {
	if on == 0 || on == everyWeekday {
		return ""
	}
	var fromMonday []int
	for _, w := range on.list() {
		fromMonday = append(fromMonday, (int(w.Day)+6)%7)
	}
	name := func(n int) string { return time.Weekday((n + 1) % 7).String()[:3] }
	return cron.ListText(fromMonday, name, "..") + " "
}

func calendarYears(years []int) string {
	if len(years) > 2 && slices.Equal(years, steps(years[0], lastYear+1, years[1]-years[0])) {
		return fmt.Sprint(years[0], "/", years[1]-years[0])
	}
	return calendarList(years)
}

func calendarList(values []int) string {
	return cmp.Or(cron.ListText(values, func(n int) string { return fmt.Sprintf("%02d", n) }, ".."), "*")
}

func calendarClock(values []int, size int) string {
	switch step := cron.EvenStep(values, size); {
	case step == 1:
		return "*"
	case step > 0 && len(values) > 2:
		return fmt.Sprintf("00/%d", step)
	}
	return calendarList(values)
}
