package notation

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/cron"
	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
	"belfry/internal/zone"
)

var cronNotation = notation{name: "cron", claims: isCron, read: (*draft).readCron}

var (
	cronField = regexp.MustCompile(`(?i)^([\d*?,/#~()LWHC-]|sun(day)?|mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|sat(urday)?|` +
		`jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|nov(ember)?|dec(ember)?)+$`)
	cronStart   = regexp.MustCompile(`^([\d*?,/~-]|H(\([\d-]*\))?)+$`)
	cronMacro   = regexp.MustCompile(`(?i)^@([a-z]+ly|reboot)( |$)|^@midnight($| [^a-z]| root )`)
	looseCommas = strings.NewReplacer(", ", ",", " ,", ",", " - ", "-")

	// A command shows itself by a path, an option, a variable or a program that crontabs often run.
	commandWord = regexp.MustCompile(`^["']?([/$]|~/|\.\.?(/|$)|--?[A-Za-z]|[>|&]|[A-Z_]+=|[a-z]+[_/]\w)|\.(sh|py|php|pl|rb|js|jar)$|` +
		`^(root|www-data|bash|cd|certbot|curl|docker|echo|find|flock|java|node|perl|php|python3?|rsync|ruby|run-parts|sh|sudo|systemctl|wget)$`)
	// qualifier matches words with which a person would go on about the schedule.
	qualifier = regexp.MustCompile(`(?i)^(and|or|but|not|only|except|excluding|unless|if|in|on|at|from|until|till|to|starting|every|for|tz=.*|cron_tz=.*)$`)
)

// cronWords parts a line into the words that can be fields, and the rest.
func cronWords(text string) (fields, rest []string) {
	words := strings.Fields(looseCommas.Replace(text))
	if cronMacro.MatchString(text) {
		return words[:1], words[1:]
	}
	count := 0
	for count < len(words) && cronField.MatchString(words[count]) {
		count++
	}
	return words[:count], words[count:]
}

func isCron(l line) bool {
	if cronMacro.MatchString(l.text) {
		return true
	}
	fields, _ := cronWords(l.text)
	if len(fields) < 2 || !cronStart.MatchString(fields[0]) || !cronStart.MatchString(fields[1]) {
		return false
	}
	return len(fields) >= 5 && cronStart.MatchString(fields[2]) || strings.ContainsAny(strings.Join(fields, ""), "*?")
}

// cronFields returns a line's fields, having dealt with the zone or the command that follows them.
func (d *draft) cronFields(l line) ([]string, error) {
	fields, rest := cronWords(l.text)
	isMacro := fields[0][0] == '@'
	if len(rest) == 0 {
		return fields, nil
	}
	if len(fields) < 5 && !isMacro {
		return nil, reading.Refuse(rest[0], "%.40q is not a field of a cron expression, which has five, as in 0 9 * * 1-5", rest[0])
	}
	tail := strings.Join(rest, " ")
	if name := strings.Trim(tail, "()"); len(rest) == 1 && isZoneName(name) {
		return fields, d.enterZone(name)
	}
	if qualifier.MatchString(rest[0]) || isZoneName(rest[0]) || !slices.ContainsFunc(rest, commandWord.MatchString) {
		return nil, reading.Refuse(tail, "%.40q follows the cron expression, and is neither a zone nor plainly a command; leave it out", tail)
	}
	if len(fields) > 5 {
		return nil, reading.Refuse(fields[5], "a crontab line has five fields, so cron would take %.20q for the start of the command", fields[5])
	}
	d.jobs++
	if d.jobs > 1 {
		return nil, reading.Refuse("", "this crontab has several jobs; paste one line, or use Import to make a flow of each")
	}
	d.assume("What follows the times is a crontab's command, and is left out. It belongs in a step.")
	return fields, nil
}

var areaAndPlace = regexp.MustCompile(`^[A-Z][A-Za-z]+(/[A-Z][\w+-]*){1,2}$`)

// isZoneName is also true of an unknown name that is written as zones are.
func isZoneName(word string) bool {
	if areaAndPlace.MatchString(word) {
		return true
	}
	if !strings.Contains(word, "/") && !strings.EqualFold(word, "UTC") && !strings.EqualFold(word, "GMT") {
		return false
	}
	_, err := zone.Load(word)
	return err == nil
}

func (d *draft) readCron(l line) error {
	fields, err := d.cronFields(l)
	if err != nil {
		return err
	}
	if l.key == "cron" && strings.HasPrefix(l.written, "-") {
		d.assumeZoneOf("GitHub Actions")
	}
	switch len(fields) {
	case 6:
		return d.readSixFields(l, fields)
	case 7:
		return d.addWithWeekdayNumbers(fields)
	}
	return d.addCron(fields)
}

// assumeZoneOf is for a tool that goes by UTC unless it is told otherwise.
func (d *draft) assumeZoneOf(tool string) {
	if name := d.location().String(); d.namedZone == "" && zone.Canonical(name) != "UTC" {
		d.assume("The times are read in %s. %s reads them in UTC unless it is given a zone.", name, tool)
	}
}

var plainNumber = regexp.MustCompile(`^\d+$`)

// readSixFields decides whether the field that cron lacks is seconds before the others or a year after them.
func (d *draft) readSixFields(l line, fields []string) error {
	const secondsFirst = "The first of the six fields is seconds."
	const yearLast = "The last of the six fields is the year."
	withYear := slices.Concat([]string{"0"}, fields)
	withYear[5] = cron.NameWeekdays(withYear[5], 0)
	_, notSeconds := cron.Parse(strings.Join(fields, " "))
	_, notYear := cron.Parse(strings.Join(withYear, " "))
	// With seconds first, "30 9 * * 1 *" is an odd moment of every hour. It is as likely to be 09:30.
	namesTimeOfDay := plainNumber.MatchString(fields[0]) && number(fields[0]) > 0 && plainNumber.MatchString(fields[1]) && fields[2] == "*"
	switch {
	case notYear == nil && notSeconds != nil:
		d.assume(yearLast)
		return d.addWithWeekdayNumbers(slices.Concat([]string{"0"}, fields))
	case notYear == nil && namesTimeOfDay:
		answer, err := d.ask(question{
			part: l.text, message: "six fields begin with seconds in some tools and end with the year in others; choose one",
			meanings: []string{secondsFirst, yearLast},
		})
		if err != nil {
			return err
		}
		return d.addCron([][]string{fields, withYear}[answer])
	}
	d.assume(secondsFirst)
	return d.addCron(fields)
}

// addCron adds an expression that Belfry's own cron reads as it was meant.
func (d *draft) addCron(fields []string) error {
	text := strings.Join(fields, " ")
	expr, err := d.parseCron(text)
	if err != nil {
		return err
	}
	if expr.EitherDay() {
		d.assume("As in cron, it runs on a day that matches either the date or the weekday.")
	}
	if len(d.trigger.Rules) > 0 {
		d.assume("As in cron, a time that two lines name starts two runs.")
	}
	if g, ok := gridOf(expr); ok {
		if rule, ok := g.ordinary(); ok {
			return d.addRule(rule)
		}
	}
	return d.addRule(schedule.Rule{Kind: "cron", Expr: text})
}

// addBothDays is for tools in which a day must match both the date and the weekday.
func (d *draft) addBothDays(fields []string) error {
	last := len(fields) - 1
	byDate, err := d.parseCron(strings.Join(fields[:last], " ") + " *")
	if err != nil {
		return err
	}
	byWeekday, err := d.parseCron("* * * * " + fields[last])
	if err != nil {
		return err
	}
	g, datesListed := gridOf(byDate)
	week, weekdaysListed := gridOf(byWeekday)
	anyDate := datesListed && g.isOpen(days)
	anyWeekday := weekdaysListed && week.isOpen(days, weekdays)
	switch {
	case datesListed && weekdaysListed && week.isOpen(days):
		if !anyDate && !anyWeekday {
			d.assume("As in %s, a day must match both the date and the weekday.", d.notation)
		}
		return d.addGrid(g.with(weekdays, week.values[weekdays]))
	case anyWeekday:
		return d.addCron(slices.Concat(fields[:last], []string{"*"}))
	case anyDate:
		return d.addCron(slices.Concat(fields[:last-2], []string{"*", fields[last-1], cron.NameWeekdays(fields[last], 0)}))
	}
	return reading.Refuse(fields[last], "L, W and # cannot be used when both the date and the weekday are given")
}

// parseCron offers an interval where a step is too wide for its field.
func (d *draft) parseCron(text string) (*cron.Expr, error) {
	expr, err := cron.Parse(text)
	invalid, isInvalid := errors.AsType[*cron.Error](err)
	if !isInvalid {
		return expr, nil
	}
	refusal := reading.Refuse(blamedField(text, invalid.Field), "%s", invalid.Error())
	for _, fix := range invalid.Fixes {
		if fix.Period != "" {
			trigger := schedule.Trigger{Timezone: d.namedZone, Rules: []schedule.Rule{{Kind: "interval", Period: fix.Period}}}
			refusal.Readings = append(refusal.Readings, reading.Reading{Trigger: trigger, Notation: d.notation})
		}
	}
	return nil, refusal
}

func blamedField(text, label string) string {
	words := strings.Fields(text)
	for i, help := range cron.FieldHelp(text) {
		if help.Label == label && i < len(words) {
			return words[i]
		}
	}
	return ""
}
