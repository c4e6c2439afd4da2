package ping

import (
	"cmp"
	"slices"
	"time"

	"belfry/internal/ledger"
)

const (
	// A gap is brief if it is at most one part in briefShare of the wait.
	briefShare = 10
	// habitSlack widens the time in which a job usually reports.
	habitSlack = time.Minute
)

// A Span is a stretch of time.
type Span struct{ From, Until ledger.Millis }

// Length is how long it lasts.
func (s Span) Length() time.Duration { return s.Until.Sub(s.From) }

// Gaps are the parts of a wait during which no server listened, in order.
type Gaps []Span

// GapsIn returns what the spans during which some server listened leave of a wait.
func GapsIn(wait Span, listened []Span) Gaps {
	var gaps Gaps
	reached := wait.From
	for _, span := range slices.SortedFunc(slices.Values(listened), func(a, b Span) int { return cmp.Compare(a.From, b.From) }) {
		if end := min(span.From, wait.Until); end > reached {
			gaps = append(gaps, Span{reached, end})
		}
		reached = max(reached, span.From, span.Until)
	}
	if reached < wait.Until {
		gaps = append(gaps, Span{reached, wait.Until})
	}
	return gaps
}

// Length is that of all the gaps together.
func (g Gaps) Length() (total time.Duration) {
	for _, gap := range g {
		total += gap.Length()
	}
	return total
}

// Excuse reports whether the gaps explain a job's silence. Only brief ones that lie far from when it usually reports do not,
// or every restart would hide a dead job that has a long grace. habit is how far into such a wait its latest successes came.
func (g Gaps) Excuse(wait Span, habit []time.Duration) bool {
	if len(g) == 0 {
		return false
	}
	if len(habit) == 0 || g.Length() > wait.Length()/briefShare {
		return true
	}
	earliest := wait.From.Add(slices.Min(habit)/2 - habitSlack)
	latest := wait.From.Add(2*max(slices.Max(habit), 0) + habitSlack)
	return slices.ContainsFunc(g, func(gap Span) bool { return gap.From <= latest && gap.Until >= earliest })
}
