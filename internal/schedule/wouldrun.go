package schedule

import (
	"fmt"
	"strings"
	"time"

	"belfry/internal/format"
)

// An Answer says whether a trigger runs at some time, and why.
type Answer struct {
	Yes    bool
	Reason string
	// At is the run that was found, if Yes.
	At time.Time
}

// WouldRunAt answers for a date and time as someone types it, which the trigger's clocks may
// show twice or not at all.
func (p *Plan) WouldRunAt(text string) (Answer, error) {
	asked, err := p.parseStamp(text)
	if err != nil {
		return Answer{}, err
	}
	if asked.gap {
		return Answer{Reason: p.gapWords(asked.occurrence)}, nil
	}
	answer := p.WouldRun(p.time(asked.at))
	change := p.stretchAt(asked.at).end
	secondPass := asked.wall - p.stretchAt(change).offset
	if !answer.Yes && !asked.zoned && secondPass >= change {
		if again := p.WouldRun(p.time(secondPass)); again.Yes {
			again.Reason += " Clocks go back that day, and this is the second time that they show it."
			return again, nil
		}
	}
	return answer, nil
}

func (p *Plan) gapWords(asked occurrence) string {
	text := fmt.Sprintf("Clocks go forward on %s, so there is no %s that day.", dateWords(asked.wall), clockWords(asked.wall))
	if p.WouldRun(p.time(asked.at)).Yes {
		text += fmt.Sprintf(" It runs at %s, right after the gap.", clockWords(p.wall(asked.at)))
	}
	return text
}

// WouldRun answers for an instant. One on a whole minute stands for that minute, since few pickers
// offer seconds.
func (p *Plan) WouldRun(at time.Time) Answer {
	from := millis(at)
	until := from
	if p.wall(from)%minuteMs == 0 {
		until += minuteMs - 1
	}
	if until <= p.now {
		return Answer{Reason: "That time has passed. The Runs list shows what happened."}
	}
	after := max(from-1, p.now)
	for t := range p.merge(after, until, running) {
		return p.confirm(t)
	}
	for t := range p.merge(after, until, planned) {
		return Answer{Reason: p.Why(t)}
	}
	for index, r := range p.active {
		if o, ok := r.next(after); ok && o.at <= until {
			return Answer{Reason: p.whyNot(index, o)}
		}
	}
	return Answer{Reason: strings.TrimSpace("No rule names this time. " + p.nearestWords(from))}
}

func (p *Plan) confirm(t Time) Answer {
	at := t.At.UnixMilli()
	last, sure := p.lastAllowed(at)
	limit := format.Plural(p.policy.MaxRuns, "run")
	if last < at {
		return Answer{Reason: "By then the schedule has reached its limit of " + limit + "."}
	}
	reason := fmt.Sprintf("%s runs on %s. %s", p.ruleName(t.Rule), p.when(at), p.entry(t).Note)
	if !sure {
		reason = strings.TrimSpace(reason) + " That is, unless it has reached its limit of " + limit + " by then."
	}
	return Answer{Yes: true, At: t.At, Reason: strings.TrimSpace(reason)}
}

// whyNot explains an occurrence that is not among the planned times.
func (p *Plan) whyNot(index int, o occurrence) string {
	r := &p.rules[index]
	switch {
	case r.from != nil && o.at < r.from.at:
		return p.ruleName(index) + " does not begin until " + r.from.words() + "."
	case p.target(dayOf(o.wall)) != dayOf(o.wall):
		moved := p.resolve(p.target(dayOf(o.wall))*dayMs + timeOfDay(o.wall))
		return fmt.Sprintf("%s, so this time moves to %s.", p.dayOffWords(dateOf(dayOf(o.wall))), p.when(moved.at))
	case p.refusal(o.at) != "":
		return p.refusal(o.at)
	}
	return "This occurrence already has its record, from before the calendar or the clock changed."
}

func (p *Plan) nearestWords(at int64) string {
	var nearest []string
	earlier := p.now
	for _, r := range p.active {
		if last, ok := p.last(r, at-1, running); ok {
			earlier = max(earlier, last)
		}
	}
	if earlier > p.now {
		nearest = append(nearest, p.when(earlier))
	}
	for t := range p.merge(at, endOfTime, running) {
		nearest = append(nearest, p.when(t.At.UnixMilli()))
		break
	}
	switch len(nearest) {
	case 0:
		return ""
	case 1:
		return "The nearest is " + nearest[0] + "."
	}
	return "The nearest are " + listed(nearest) + "."
}

func (p *Plan) ruleName(index int) string {
	if len(p.rules) == 1 {
		return "The rule"
	}
	return fmt.Sprintf("Rule %d", index+1)
}
