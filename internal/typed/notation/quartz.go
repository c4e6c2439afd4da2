package notation

import (
	"regexp"
	"slices"
	"strings"

	"belfry/internal/cron"
	"belfry/internal/typed/reading"
)

// Spring took Quartz's fields, and numbers its weekdays as cron does.
const spring = "Spring"

var quartzNotation = notation{name: "Quartz", claims: isQuartz, read: (*draft).readQuartz}

// Positions among seven fields.
const (
	quartzDay     = 3
	quartzWeekday = 5
)

func isQuartz(l line) bool {
	fields, _ := cronWords(l.text)
	return isCron(l) && len(fields) >= 6 && (l.tool == spring || fields[quartzDay] == "?" || fields[quartzWeekday] == "?")
}

func (d *draft) readQuartz(l line) error {
	fields, err := d.cronFields(l)
	if err != nil {
		return err
	}
	if l.tool == spring && len(fields) == 6 {
		d.notation = spring
		// Spring's week runs from Monday, which is where a step from a star begins.
		fields[quartzWeekday] = strings.ReplaceAll(fields[quartzWeekday], "*/", "1-7/")
		return d.addBothDays(fields)
	}
	fields, err = d.fromQuartz(fields)
	if err != nil {
		return err
	}
	return d.addWithWeekdayNumbers(fields)
}

var (
	weekdayNumber = regexp.MustCompile(`(^|[,-])\d`)
	namedStep     = regexp.MustCompile(`(?i)^[a-z]+/`)
)

// fromQuartz rewrites what only Quartz and EventBridge have, apart from their numbers for weekdays.
func (d *draft) fromQuartz(written []string) ([]string, error) {
	fields := slices.Clone(written)
	if fields[quartzDay] == "?" && fields[quartzWeekday] == "?" {
		return nil, reading.Refuse("?", "only one of the two day fields can be ?")
	}
	for i, field := range fields {
		switch {
		case field == "?" && i != quartzDay && i != quartzWeekday:
			return nil, reading.Refuse("?", "? can stand only for the day of the month or the day of the week")
		case field == "?":
			fields[i] = "*"
		case field[0] == '/':
			fields[i] = "*" + field
		}
	}
	if strings.EqualFold(fields[quartzWeekday], "L") {
		d.assume("As in %s, L alone among the weekdays is the last day of the week, Saturday.", d.notation)
		fields[quartzWeekday] = "SAT"
	}
	// Their week ends on Saturday, and cron's on a second Sunday.
	if namedStep.MatchString(fields[quartzWeekday]) {
		fields[quartzWeekday] = strings.Replace(fields[quartzWeekday], "/", "-SAT/", 1)
	}
	return fields, nil
}

// addWithWeekdayNumbers takes six or seven fields, in which Sunday may be 1 or 0.
func (d *draft) addWithWeekdayNumbers(fields []string) error {
	written := fields[quartzWeekday]
	if !weekdayNumber.MatchString(written) {
		return d.addCron(fields)
	}
	answer, err := d.ask(question{
		part: written, message: "the weekday " + written + " has two meanings, as Sunday is 1 in Quartz and 0 in cron and Spring; choose one, or use names",
		meanings: []string{"Weekdays are numbered as in Quartz, where Sunday is 1.", "Weekdays are numbered as in cron and Spring, where Sunday is 0."},
	})
	if err != nil {
		return err
	}
	return d.addNumberedFrom([]int{1, 0}[answer], fields)
}

func (d *draft) addNumberedFrom(sunday int, fields []string) error {
	written := fields[quartzWeekday]
	named := slices.Clone(fields)
	named[quartzWeekday] = cron.NameWeekdays(written, sunday)
	if weekdayNumber.MatchString(named[quartzWeekday]) {
		return reading.Refuse(written, "%.20q is not a weekday in %s, where they run from %d for Sunday to 7", written, d.notation, sunday)
	}
	return d.addCron(named)
}
