package schedule

import (
	"slices"
	"strconv"
	"strings"

	"belfry/internal/cron"
	"belfry/internal/format"
	"belfry/internal/recur"
)

// words says all that decides the times, in a fixed order of clauses.
func (c *recurrence) words() string {
	r := c.rule()
	days := dayConditions(r)
	var onDays string
	if len(days) > 0 {
		onDays = " on " + days[0]
	}
	var text string
	switch {
	case r.Freq >= recur.Daily:
		text = everyWords(int64(r.Interval), r.Freq.Noun()) + onDays + timesOfDayWords(r)
	case onDays != "":
		text = c.rhythmWords(r) + "," + onDays
	default:
		text = c.rhythmWords(r)
	}
	if len(days) > 1 {
		text += ", but only if it is " + strings.Join(days[1:], " and is ")
	}
	if len(r.Weeks) > 0 {
		text += ", only in the " + listed(positionsWords(r.Weeks, "")) + " week of the year"
	}
	if !namesMonthsWithDays(r) {
		text += monthsNumbered(r.Months).clause()
	}
	if len(r.Positions) > 0 {
		text += ", taking the " + listed(positionsWords(r.Positions, "")) + " of those times in each " + r.Freq.Noun()
	}
	if r.WeekShift != 0 && (len(r.Weeks) > 0 || r.Freq == recur.Weekly && (r.Interval > 1 || len(r.Positions) > 0)) {
		text += ", with weeks beginning on " + r.WeekStart().String()
	}
	return text + c.boundWords()
}

// wordedStart is the first time, which gives the same times as the start and can be read as one of them.
// Only positions in the first week count from the start itself.
func (c *recurrence) wordedStart() int64 {
	if c.written.Freq == recur.Weekly && len(c.written.Positions) > 0 {
		return c.startWall()
	}
	first, _ := c.seriesReading(0)
	return first
}

func (c *recurrence) boundWords() string {
	var text string
	if c.start != nil || c.countsSteps() {
		text = ", starting on " + momentWords(c.wordedStart())
	}
	end, ends := c.written.End()
	switch {
	case c.written.Count > 0:
		return text + ", " + format.Plural(c.written.Count, "time")
	case ends && end.DateOnly:
		return text + ", until " + dateWords(end.At.UnixMilli())
	case ends:
		return text + ", until " + momentWords(c.wall(c.until))
	}
	return text
}

// timesOfDayWords reads as " at 09:00" or ", every 20 minutes from 09:00 to 16:40".
func timesOfDayWords(r recur.Rule) string {
	words := cron.TimeWords(r.Hours, r.Minutes, r.Seconds)
	if times, ok := strings.CutPrefix(words, "At "); ok {
		return " at " + times
	}
	return ", e" + words[1:]
}

// clockSets gives the hours, minutes and seconds of a rule that has the same times on each of its days.
func (c *recurrence) clockSets(r recur.Rule) (sets [3][]int, ok bool) {
	sets = [3][]int{r.Hours, r.Minutes, r.Seconds}
	if r.Freq >= recur.Daily {
		return sets, len(r.Positions) == 0
	}
	sizes := [3]int{24, 60, 60}
	stepped := int(recur.Hourly - r.Freq)
	if sizes[stepped]%r.Interval != 0 || len(r.Positions) > 0 {
		return sets, false
	}
	start := wallTime(c.startWall())
	origin := [3]int{start.Hour(), start.Minute(), start.Second()}[stepped]
	for field := range stepped + 1 {
		var values []int
		for n := range sizes[field] {
			onStep := field < stepped || (n-origin)%r.Interval == 0
			if onStep && (len(sets[field]) == 0 || slices.Contains(sets[field], n)) {
				values = append(values, n)
			}
		}
		sets[field] = values
	}
	return sets, true
}

// countsSteps is true of a rhythm that its words give as a step from a start.
func (c *recurrence) countsSteps() bool {
	_, onClock := c.clockSets(c.rule())
	return c.written.Freq < recur.Daily && !onClock
}

// rhythmWords is for periods shorter than a day.
func (c *recurrence) rhythmWords(r recur.Rule) string {
	if sets, ok := c.clockSets(r); ok {
		return cron.TimeWords(sets[0], sets[1], sets[2])
	}
	fromStart := recur.Rule{Freq: r.Freq}.From(wallTime(c.wordedStart()))
	return everyWords(int64(r.Interval), r.Freq.Noun()) + " by the clock" +
		numbersClause("hour", r.Hours, nil) +
		numbersClause("minute", r.Minutes, fromStart.Minutes) +
		numbersClause("second", r.Seconds, fromStart.Seconds)
}

// numbersClause reads as ", at minutes 5 and 35". It is empty if the start already says so.
func numbersClause(noun string, values, fromStart []int) string {
	if slices.Equal(values, fromStart) {
		return ""
	}
	names := make([]string, len(values))
	for i, n := range values {
		names[i] = strconv.Itoa(n)
	}
	if len(values) > 1 {
		noun += "s"
	}
	return ", at " + noun + " " + listed(names)
}

// namesMonthsWithDays is true where the months are worded as in "the 10th of June and July".
func namesMonthsWithDays(r recur.Rule) bool {
	return r.Freq == recur.Yearly && len(r.Months) > 0 && len(r.MonthDays)+len(r.Weekdays) > 0
}

// dayConditions words the parts that a day must all meet. Later ones follow "only if it is".
func dayConditions(r recur.Rule) []string {
	var conditions []string
	conjunction := "and"
	add := func(words string) {
		conditions = append(conditions, words)
		conjunction = "or"
	}
	ofMonth := " of the month"
	switch {
	case namesMonthsWithDays(r):
		ofMonth = " of " + monthsNumbered(r.Months).words()
	case r.Freq == recur.Yearly:
		ofMonth = " of every month"
	case r.Freq == recur.Monthly:
		ofMonth = ""
	}
	if len(r.MonthDays) > 0 {
		add("the " + format.Joined(datesWords(r.MonthDays), conjunction) + ofMonth)
		ofMonth = ""
	}
	if len(r.Weekdays) > 0 {
		add(weekdayCondition(r, conjunction, ofMonth))
	}
	if len(r.YearDays) > 0 {
		add("the " + format.Joined(positionsWords(r.YearDays, ""), conjunction) + " day of the year")
	}
	return conditions
}

func weekdayCondition(r recur.Rule, conjunction, ofMonth string) string {
	var plain weekdays
	var fromStart, fromEnd []string
	for _, w := range r.Weekdays {
		switch name := "the " + positionWords(w.Nth) + " " + w.Day.String(); {
		case w.Nth == 0:
			plain |= 1 << w.Day
		case w.Nth > 0:
			fromStart = append(fromStart, name)
		default:
			fromEnd = append(fromEnd, name)
		}
	}
	numbered := slices.Concat(fromStart, fromEnd)
	names := plain.names()
	if conjunction == "and" && r.Freq >= recur.Monthly && len(names) > 0 {
		names[0] = "every " + names[0]
	}
	words := format.Joined(append(names, numbered...), conjunction)
	switch {
	case namesMonthsWithDays(r):
		return words + ofMonth
	case len(numbered) > 0 && r.CountsWeekdaysInYear():
		return words + " of the year"
	}
	return words
}

// positionsWords names sorted positions, those that count from the end last and followed by noun.
func positionsWords(sorted []int, noun string) []string {
	var fromStart, fromEnd []string
	for _, n := range sorted {
		if n > 0 {
			fromStart = append(fromStart, positionWords(n))
		} else {
			fromEnd = append(fromEnd, positionWords(n)+noun)
		}
	}
	return append(fromStart, fromEnd...)
}
