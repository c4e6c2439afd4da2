package notation

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
	"belfry/internal/zone"
)

// A draft is a reading in the making.
type draft struct {
	setting  reading.Setting
	notation string
	trigger  schedule.Trigger
	assumed  []string
	// grids become rules at the end, when those that share a time have been made to differ.
	grids []grid

	// namedZone is in force for the line being read. It is empty until the text names one.
	namedZone string
	// unusedZone is a zone that no schedule has followed yet.
	unusedZone string
	// firstZone is the zone of the first schedule, which all others must share.
	firstZone string
	// jobs counts the lines that had a command.
	jobs int
	// onlyAtBoot names a directive that was left out, for the refusal of a timer that has no other.
	onlyAtBoot string
	// standsAlone is set by a schedule that may have given the trigger its end, which would cut short any other.
	standsAlone bool
	// skipsGaps is set if the tool runs nothing for a time that a clock change jumps over.
	skipsGaps bool

	// question is what the text leaves open, and answer the meaning that this draft takes.
	question *question
	answer   int
}

// A question is a part of the text with several meanings.
type question struct {
	part, message string
	// meanings has a sentence for each.
	meanings []string
}

// interpret reads a text once for each meaning that it may have. It refuses the text if those differ.
func interpret(setting reading.Setting, read func(*draft) error) (reading.Reading, error) {
	var readings []reading.Reading
	var asked *question
	var firstErr error
	for answer := 0; answer == 0 || asked != nil && answer < len(asked.meanings); answer++ {
		d := &draft{setting: setting, answer: answer}
		err := read(d)
		if err == nil {
			err = d.finish()
		}
		asked = cmp.Or(asked, d.question)
		firstErr = cmp.Or(firstErr, err)
		isKnown := func(r reading.Reading) bool { return reflect.DeepEqual(r.Trigger, d.trigger) }
		if err == nil && !slices.ContainsFunc(readings, isKnown) {
			readings = append(readings, reading.Reading{Trigger: d.trigger, Assumed: d.assumed, Notation: d.notation})
		}
	}
	switch len(readings) {
	case 0:
		return reading.Reading{}, firstErr
	case 1:
		return readings[0], nil
	}
	return reading.Reading{}, &reading.Refusal{Message: asked.message, Part: asked.part, Readings: readings}
}

// ask returns the position of the meaning that this draft takes.
func (d *draft) ask(q question) (int, error) {
	if d.question != nil && !slices.Equal(d.question.meanings, q.meanings) {
		return 0, reading.Refuse(q.part, "%s; paste one line at a time", q.message)
	}
	d.question = &q
	answer := min(d.answer, len(q.meanings)-1)
	d.assume("%s", q.meanings[answer])
	return answer, nil
}

func (d *draft) assume(format string, args ...any) {
	sentence := fmt.Sprintf(format, args...)
	if !slices.Contains(d.assumed, sentence) {
		d.assumed = append(d.assumed, sentence)
	}
}

// enterZone makes a zone that of the schedules that follow.
func (d *draft) enterZone(name string) error {
	loc, err := zone.Load(name)
	if err != nil {
		return reading.Refuse(name, "%s", err)
	}
	d.namedZone = loc.String()
	return nil
}

// location is the zone in force. The setting's has been checked, and so has one that the text names.
func (d *draft) location() *time.Location {
	loc, err := zone.Load(cmp.Or(d.namedZone, d.setting.Timezone))
	if err != nil {
		return time.UTC
	}
	return loc
}

// takeZone gives the trigger the zone in force.
func (d *draft) takeZone() error {
	name := d.location().String()
	d.firstZone = cmp.Or(d.firstZone, name)
	if zone.Canonical(name) != zone.Canonical(d.firstZone) {
		return reading.Refuse(d.namedZone, "these lines are in two zones, %s and %s, and a trigger has one; give each its own trigger", d.firstZone, name)
	}
	d.trigger.Timezone = cmp.Or(d.trigger.Timezone, d.namedZone)
	return nil
}

func (d *draft) addRule(rule schedule.Rule) error {
	if !slices.ContainsFunc(d.trigger.Rules, func(r schedule.Rule) bool { return reflect.DeepEqual(r, rule) }) {
		d.trigger.Rules = append(d.trigger.Rules, rule)
	}
	return d.takeZone()
}

// addGrid is for tools that run once for a time that several lines name.
func (d *draft) addGrid(g grid) error {
	d.grids = append(d.grids, g)
	return d.takeZone()
}

// addInterval adds a rule that counts elapsed time from publishing.
func (d *draft) addInterval(part string, length time.Duration) error {
	period, err := periodOf(part, length)
	if err != nil {
		return err
	}
	d.assume("It counts from publishing, so the first run is %s after that.", schedule.DurationWords(length))
	return d.addRule(schedule.Rule{Kind: "interval", Period: period})
}

func (d *draft) finish() error {
	grids, ok := apart(d.grids)
	if !ok {
		return reading.Refuse("", "these lines need more than the %d rules that a trigger can have", schedule.MaxRules)
	}
	for _, g := range grids {
		d.trigger.Rules = append(d.trigger.Rules, g.rules(d.setting.Now.In(d.triggerZone()))...)
	}
	if len(d.trigger.Rules) == 0 && d.onlyAtBoot != "" {
		return reading.Refuse(d.onlyAtBoot, "%s names an event, not a time", d.onlyAtBoot)
	}
	if len(d.trigger.Rules) == 0 {
		return reading.Refuse("", "this names no time that is still to come")
	}
	if d.skipsGaps && d.fallsInGap() {
		d.trigger.DSTGap = "skip"
		d.assume("As in %s, a time that the clocks jump over does not run that day.", d.notation)
	}
	return nil
}

func (d *draft) triggerZone() *time.Location {
	d.namedZone = d.trigger.Timezone
	return d.location()
}

// plan compiles rules in the zone in force.
func (d *draft) plan(rules ...schedule.Rule) (*schedule.Plan, error) {
	plan, problems := schedule.Compile(schedule.Trigger{Timezone: d.location().String(), Rules: rules}, d.setting.Env())
	if problems != nil {
		return nil, reading.Refuse("", "%s", problems[0].Message)
	}
	return plan, nil
}

// fallsInGap looks as far ahead as it takes a date to meet every weekday.
func (d *draft) fallsInGap() bool {
	const changesSearched = 24
	plan, err := d.plan(d.trigger.Rules...)
	if err != nil {
		return false
	}
	after := d.setting.Now
	for range changesSearched {
		change, ok := zone.NextChange(after, plan.Location())
		if !ok {
			return false
		}
		for run := range plan.RunsBetween(change.At.Add(-time.Second), change.At) {
			if run.Moved == schedule.ClockChange {
				return true
			}
		}
		after = change.At
	}
	return false
}

const day = 24 * time.Hour

// longestPeriod is that of an interval rule.
const longestPeriod = 100 * 365 * day

// periodOf writes a length of time as an interval's period.
func periodOf(part string, length time.Duration) (string, error) {
	switch {
	case length <= 0:
		return "", reading.Refuse(part, "%.40q must be longer than zero", part)
	case length > longestPeriod:
		return "", reading.Refuse(part, "%.40q is longer than the limit of 100 years", part)
	case length%time.Second != 0:
		return "", reading.Refuse(part, "%.40q is not a whole number of seconds", part)
	case length%day == 0:
		return fmt.Sprintf("%dd", length/day), nil
	case length%time.Hour == 0:
		return fmt.Sprintf("%dh", length/time.Hour), nil
	case length%time.Minute == 0:
		return fmt.Sprintf("%dm", length/time.Minute), nil
	}
	return fmt.Sprintf("%ds", length/time.Second), nil
}

// multiple gives a decimal number of units. What is too long for a period stays too long, without overflowing.
func multiple(count string, unit time.Duration) time.Duration {
	n, _ := strconv.ParseFloat(count, 64) // A pattern has matched it, and one that is too large is infinite.
	return time.Duration(min(n*float64(unit), float64(longestPeriod+day))).Round(time.Microsecond)
}

// number reads digits that a pattern has matched. None are 0, and too many are a very large number.
func number(digits string) int {
	n, _ := strconv.ParseInt("0"+digits, 10, 32)
	return int(n)
}
