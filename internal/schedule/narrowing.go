package schedule

import (
	"fmt"
	"slices"

	"belfry/internal/ledger"
)

// What a time does on a day that is not a business day.
const (
	runAnyway    = "run"
	skipDayOff   = "skip"
	movePrevious = "previous"
	moveNext     = "next"
)

// narrowing is what a trigger does to the times of all its rules.
type narrowing struct {
	// Both bounds are included.
	notBefore, notAfter int64
	window              *window
	onDayOff            string
	skipGaps            bool
	// Both lists are sorted.
	skippedDays, skippedTimes []int64
	freezes                   ledger.Freezes
}

func readNarrowing(in *reader, t Trigger) narrowing {
	n := narrowing{
		notAfter: endOfTime - 1,
		window:   readWindow(in, t.Window),
		onDayOff: in.choice("non_business_day", t.NonBusinessDay, runAnyway, skipDayOff, movePrevious, moveNext),
		skipGaps: in.choice("dst_gap", t.DSTGap, "shift", "skip") == "skip",
	}
	if s, ok := in.stamp("not_before", t.NotBefore); ok {
		n.notBefore = s.at
	}
	if s, ok := in.stamp("not_after", t.NotAfter); ok {
		n.notAfter = s.at
		if s.dateOnly {
			n.notAfter = in.dayStart(dayOf(s.wall)+1) - 1
		}
		if n.notAfter < n.notBefore {
			in.problems.Add("not_after", "the end is earlier than the beginning (not_before)")
		}
	}
	for i, text := range t.SkipDates {
		switch s, ok := in.stamp(fmt.Sprintf("skip_dates[%d]", i), text); {
		case ok && s.dateOnly:
			n.skippedDays = append(n.skippedDays, dayOf(s.wall))
		case ok:
			n.skippedTimes = append(n.skippedTimes, s.at)
		}
	}
	slices.Sort(n.skippedDays)
	slices.Sort(n.skippedTimes)
	return n
}

func (n *narrowing) moves() bool { return n.onDayOff == movePrevious || n.onDayOff == moveNext }

func (p *Plan) skipsDay(at int64) bool {
	return len(p.skippedDays) > 0 && holds(p.skippedDays, p.day(at))
}

// skipOf says why a time does not run, and the last instant to which the same reason applies.
func (p *Plan) skipOf(o occurrence) (cause Cause, through int64) {
	switch {
	case p.onDayOff == skipDayOff && !p.isBusinessDay(dayOf(o.wall)):
		return Holiday, max(o.at, p.dayStart(dayOf(o.wall)+1)-1)
	case p.skipsDay(o.at):
		return SkippedDate, max(o.at, p.dayStart(p.day(o.at)+1)-1)
	case holds(p.skippedTimes, o.at):
		return SkippedDate, o.at
	case o.gap && p.skipGaps:
		return ClockChange, o.at
	}
	if freeze, frozen := p.freezes.At(ledger.Millis(o.at)); frozen {
		return Frozen, int64(freeze.Until) - 1
	}
	return "", o.at
}

// refusal says why the narrowing lets nothing run at an instant, or is empty.
func (p *Plan) refusal(at int64) string {
	o := p.exactly(at)
	switch {
	case at < p.notBefore:
		return "The schedule does not begin until " + momentWords(p.wall(p.notBefore)) + "."
	case at > p.notAfter:
		return "The schedule ends on " + p.endWords() + "."
	case p.window != nil && !p.window.holds(o.wall):
		return "It only runs " + p.window.words() + "."
	}
	if cause, _ := p.skipOf(o); cause != "" {
		return p.Why(Time{At: p.time(at), Nominal: p.time(at), Skip: cause})
	}
	return ""
}

func (p *Plan) endWords() string {
	wall := p.wall(p.notAfter)
	if timeOfDay(wall) == dayMs-1 {
		return dateWords(wall)
	}
	return momentWords(wall)
}

func holds(sorted []int64, n int64) bool {
	_, found := slices.BinarySearch(sorted, n)
	return found
}

// spanOf finds the span that holds n.
func spanOf(spans []Span, n int64) (Span, bool) {
	for _, s := range spans {
		if s.First <= n && n <= s.Last {
			return s, true
		}
	}
	return Span{}, false
}
