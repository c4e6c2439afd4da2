package schedule

import (
	"fmt"
	"strings"
	"time"

	"belfry/internal/format"
)

// daySteps bounds the work of counting one day's runs.
const daySteps = 2000

// An Answer says whether a trigger runs at some time, and why.
type Answer struct {
	Yes bool
	// LeftOut says that a rule names the time, and the schedule skips or moves it.
	LeftOut bool
	// Frozen says that the schedule has a run then, which a freeze skips.
	Frozen bool
	Reason string
	// At is the first run that was found, if Yes, or the first time that is Frozen.
	At time.Time
}

// Ask answers for a day, or for a time that clocks may show twice or not at all.
func (p *Plan) Ask(q Question) Answer {
	answer := p.ask(q)
	switch {
	case q.Gap != "" && answer.Yes:
		return Answer{Reason: fmt.Sprintf("%s It runs at %s, right after the gap.", q.Gap, clockWords(p.wall(millis(q.From))))}
	case q.Gap != "":
		return Answer{Reason: q.Gap}
	case q.Repeat != 0 && !answer.Yes:
		if again := p.ask(q.SecondPass()); again.Yes {
			again.Reason += " Clocks go back that day, and this is the second time that they show it."
			return again
		}
	}
	return answer
}

// WouldRun answers for an instant. One on a whole minute stands for that minute, since few pickers
// offer seconds.
func (p *Plan) WouldRun(at time.Time) Answer { return p.ask(p.question(millis(at))) }

// Unlimited is the plan without max_runs, for a past in which only the ledger knows how many runs had started.
func (p *Plan) Unlimited() *Plan {
	unlimited := *p
	unlimited.policy.MaxRuns = 0
	return &unlimited
}

func (p *Plan) ask(q Question) Answer {
	from := millis(q.From)
	until := millis(q.Until)
	if until <= p.now {
		return Answer{Reason: "That time has passed. The Runs list shows what happened."}
	}
	after := max(from-1, p.now)
	for t := range p.merge(after, until, running) {
		answer := p.confirm(t)
		if answer.Yes && q.Day {
			answer.Reason += p.restOfDayWords(t.At, q.Until)
		}
		return answer
	}
	for t := range p.merge(after, until, planned) {
		if t.Skip == Frozen {
			return Answer{Frozen: true, At: t.At, Reason: fmt.Sprintf("%s names %s. %s", p.ruleName(t.Rule), p.when(millis(t.At)), p.Why(t))}
		}
		return Answer{LeftOut: true, Reason: p.Why(t)}
	}
	for index, r := range p.active {
		if o, ok := r.next(after); ok && o.at <= until {
			return Answer{LeftOut: true, Reason: p.whyNot(index, o)}
		}
	}
	reason := "No rule names this time. "
	if q.Day && after < millis(DayOf(q.Until, p.loc).From) && until == millis(DayOf(q.Until, p.loc).Until) {
		reason = "No rule names a time on that day. "
	} else if q.Day {
		reason = fmt.Sprintf("No rule names a time from %s to %s. ", p.time(after+1).Format("15:04"), p.time(until).Format("15:04"))
	}
	return Answer{Reason: strings.TrimSpace(reason + p.nearestWords(from))}
}

// restOfDayWords sums up the runs that follow a day's first.
func (p *Plan) restOfDayWords(first, until time.Time) string {
	rest := p.CountRunsWithin(first, p.AllowedUntil(until), daySteps)
	switch {
	case rest.Count == 0:
		return ""
	case rest.AtLeast:
		return fmt.Sprintf(" At least %s more follow that day.", format.Count(rest.Count))
	case rest.Count == 1:
		return fmt.Sprintf(" One more follows that day, at %s.", format.Clock(rest.Last))
	}
	return fmt.Sprintf(" %s more follow that day, the last at %s.", format.Count(rest.Count), format.Clock(rest.Last))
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
