// Package notation reads schedules that are written for other tools. Each notation has a file, and is listed here.
package notation

import (
	"cmp"
	"slices"

	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
)

// A notation is one way to write a schedule on a line.
type notation struct {
	name string
	// claims reports whether a line is surely meant as this notation, even if it has a mistake.
	claims func(line) bool
	read   func(*draft, line) error
}

// notations are asked in order, so each comes before those that would also claim its lines.
var notations = []notation{
	systemdNotation, eventBridgeNotation, everyNotation, isoNotation, jenkinsNotation, quartzNotation, cronNotation,
}

// Read returns the meaning of a text. If no notation claims the text, claimed is false.
// The trigger has a zone only if the text names one. Any error is a *reading.Refusal.
func Read(text string, setting reading.Setting) (read reading.Reading, claimed bool, err error) {
	// iCalendar has its own rules for lines, which only make sense together.
	if isICalendar(text) {
		read, err = interpret(setting, func(d *draft) error { return d.readICalendar(text) })
		return read, true, err
	}
	lines := splitLines(text)
	if !slices.ContainsFunc(lines, isClaimed) {
		return reading.Reading{}, false, nil
	}
	if len(lines) > schedule.MaxRules {
		return reading.Reading{}, true, reading.Refuse("", "a schedule can have at most %d lines besides comments", schedule.MaxRules)
	}
	read, err = interpret(setting, func(d *draft) error { return d.readLines(lines) })
	return read, true, err
}

func notationOf(l line) (notation, bool) {
	for _, n := range notations {
		if n.claims(l) {
			return n, true
		}
	}
	return notation{}, false
}

func isClaimed(l line) bool {
	_, claimed := notationOf(l)
	return claimed && l.kind == scheduleLine
}

func (d *draft) readLines(lines []line) error {
	// YAML may name its zone after the schedule.
	for _, l := range lines {
		if l.kind != namedZone {
			continue
		}
		if err := cmp.Or(d.enterZone(l.text), d.takeZone()); err != nil {
			return err
		}
	}
	for _, l := range lines {
		if err := d.readLine(l); err != nil {
			return err
		}
	}
	if d.unusedZone != "" {
		return reading.Refuse(d.unusedZone, "the zone %.60q applies to the lines below it, and there are none", d.unusedZone)
	}
	return nil
}

func (d *draft) readLine(l line) error {
	switch l.kind {
	case namedZone:
		return nil
	case crontabZone:
		d.unusedZone = l.text
		return d.enterZone(l.text)
	case variable:
		d.assume("%s is not part of the schedule, and is left out.", l.key)
		return nil
	}
	n, claimed := notationOf(l)
	if !claimed {
		return reading.Refuse(l.written, "%.60q is not part of a schedule; paste only the schedule, or use Import for a whole file", l.written)
	}
	if d.standsAlone {
		return reading.Refuse(l.written, "%.60q cannot share a trigger with the line above; give it its own", l.written)
	}
	d.notation = n.name
	d.unusedZone = ""
	return n.read(d, l)
}
