package schedule

import (
	"fmt"
	"time"

	"belfry/internal/format"
	"belfry/internal/ledger"
)

// Frozen is the Cause of a time that falls in one of Env.Freezes.
const Frozen = Cause(ledger.CauseFreeze)

// NoticeFreeze: a freeze skips some of the coming runs.
const NoticeFreeze NoticeKind = "freeze"

// freezeSteps bounds the work of counting the runs that one freeze skips.
const freezeSteps = 500

// Freezes is those that the plan goes by.
func (p *Plan) Freezes() ledger.Freezes { return p.freezes }

// Thawed is the plan as it would be without freezes.
func (p *Plan) Thawed() *Plan {
	if len(p.freezes) == 0 {
		return p
	}
	thawed := *p
	thawed.freezes = nil
	return &thawed
}

// nextFreeze is when the first freeze after an instant begins.
func (p *Plan) nextFreeze(after int64) int64 {
	next := endOfTime
	for _, freeze := range p.freezes {
		if int64(freeze.From) > after {
			next = min(next, int64(freeze.From))
		}
	}
	return next
}

func (p *Plan) frozenWords(at time.Time) string {
	freeze, _ := p.freezes.At(ledger.At(at))
	return fmt.Sprintf("It is skipped for the freeze %s, which ends on %s.", freeze.Title(), momentWords(p.wall(int64(freeze.Until))))
}

// freezeNotices tells of each freeze that skips a run.
func (p *Plan) freezeNotices() []Notice {
	var notices []Notice
	for _, freeze := range p.freezes {
		after := p.time(max(int64(freeze.From)-1, p.now))
		skipped := p.Thawed().CountRunsWithin(after, p.AllowedUntil((freeze.Until - 1).Time()), freezeSteps)
		if skipped.Count == 0 {
			continue
		}
		runs := format.Plural(skipped.Count, "run")
		if skipped.AtLeast {
			runs = "at least " + runs
		}
		text := fmt.Sprintf("The freeze %s skips %s, beginning on %s. It ends on %s.",
			freeze.Title(), runs, momentWords(p.wall(millis(skipped.First))), momentWords(p.wall(int64(freeze.Until))))
		notices = append(notices, Notice{Kind: NoticeFreeze, Rule: -1, Text: text, At: skipped.First})
	}
	return notices
}

// ParseEnd is ParseTime for the end of a span, which a date alone includes: it gives the start of the next day.
func ParseEnd(text string, loc *time.Location) (time.Time, error) {
	c := clock{loc}
	s, err := c.parseStamp(text)
	if err != nil {
		return time.Time{}, err
	}
	if s.dateOnly {
		return c.time(c.dayStart(dayOf(s.wall) + 1)), nil
	}
	return c.time(s.at), nil
}
