package schedule

import (
	"cmp"
	"iter"
	"slices"

	"belfry/internal/format"
)

// MaxPreview is the most runs that one preview lists.
const MaxPreview = 1000

// An Entry is a time as a person is shown it.
type Entry struct {
	Time
	// Note explains whatever is unusual about the time.
	Note string
	// Estimate is set if the time depends on when the run before it starts.
	Estimate bool
	// OnPublish is set for the run that publishing itself queues.
	OnPublish bool
}

// A Preview is what a trigger does next.
type Preview struct {
	// Entries holds the runs, and among them up to as many skipped times.
	// Where a rule skips a whole day, its first time stands for the rest.
	Entries []Entry
	// End says why no run follows the last entry, or is empty if one does.
	End string
	// Remaining is what is left of max_runs, or -1 if there is no limit.
	Remaining int
}

// Preview lists the first count runs from Env.Now on.
func (p *Plan) Preview(count int) Preview {
	count = min(max(count, 1), MaxPreview)
	preview := Preview{Remaining: p.remaining()}
	more := false
	until := endOfTime
	for entry := range p.upcoming(endOfTime) {
		more = len(preview.Entries) == count
		if more {
			break
		}
		preview.Entries = append(preview.Entries, entry)
	}
	runs := len(preview.Entries)
	if !more {
		preview.End = p.whyEnded(runs)
	}
	if preview.Remaining == 0 {
		return preview
	}
	if more || runs == preview.Remaining {
		until = preview.Entries[runs-1].At.UnixMilli()
	}
	preview.Entries = append(preview.Entries, p.skipped(until, count)...)
	slices.SortStableFunc(preview.Entries, byTime)
	return preview
}

func byTime(a, b Entry) int { return cmp.Or(a.At.Compare(b.At), a.Rule-b.Rule) }

func (p *Plan) remaining() int {
	if p.policy.MaxRuns == 0 {
		return -1
	}
	return max(p.policy.MaxRuns-p.started, 0)
}

// upcoming yields the runs from now on, those of publishing first, as far as max_runs allows.
func (p *Plan) upcoming(until int64) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		left := p.remaining()
		for _, t := range p.StartsOnPublish() {
			if left == 0 || !yield(Entry{Time: t, OnPublish: true, Note: "Runs as soon as it is published."}) {
				return
			}
			left--
		}
		for t := range p.merge(p.now, until, running) {
			if left == 0 || !yield(p.entry(t)) {
				return
			}
			left--
		}
	}
}

func (p *Plan) entry(t Time) Entry {
	e := Entry{Time: t, Estimate: p.FromStart(t.Rule)}
	if t.Skip != "" || t.Moved != "" {
		e.Note = p.Why(t)
	} else if e.Estimate {
		e.Note = "An estimate: it is counted from when the run before it starts."
	}
	return e
}

// skipped returns the first few skipped times up to until, which few runs precede.
func (p *Plan) skipped(until int64, limit int) []Entry {
	if p.onDayOff != skipDayOff && !p.skipGaps && len(p.skippedDays)+len(p.skippedTimes)+len(p.freezes) == 0 {
		return nil
	}
	var entries []Entry
	for index, r := range p.active {
		for after, found := p.now, 0; found < limit; {
			t, ok := p.search(r, after, until, planned)
			if !ok {
				break
			}
			after = t.skipThrough
			if t.skip != "" {
				entries = append(entries, Entry{Time: p.export(t, index)})
				found++
			}
		}
	}
	slices.SortStableFunc(entries, byTime)
	entries = entries[:min(len(entries), limit)]
	for i, e := range entries {
		entries[i] = p.entry(e.Time)
	}
	return entries
}

// whyEnded explains why no more than so many runs are to come.
func (p *Plan) whyEnded(runs int) string {
	enabled := false
	repeating := false
	for _, r := range p.active {
		_, more := r.next(p.now)
		_, single := r.pattern.(*once)
		enabled = true
		repeating = repeating || (more && !single)
	}
	switch {
	case !enabled:
		return "No rule is active, so nothing runs."
	case p.remaining() == 0:
		return "The schedule has ended: it has reached its limit of " + format.Plural(p.policy.MaxRuns, "run") + "."
	case p.remaining() == runs:
		return "The schedule then reaches its limit of " + format.Plural(p.policy.MaxRuns, "run") + "."
	case p.notAfter <= p.now:
		return "The schedule ended on " + p.endWords() + "."
	case repeating && p.notAfter < endOfTime-1:
		return "Nothing more runs before the schedule ends on " + p.endWords() + "."
	case runs > 0:
		return "No more runs follow."
	case repeating:
		return "Nothing runs: the window, the calendar or the dates to skip leave out every time in sight."
	}
	if len(p.freezeNotices()) > 0 {
		return "Nothing runs: a freeze skips every time to come."
	}
	return "Nothing runs: no rule has a time to come."
}
