package scheduled

import (
	"cmp"
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// A GapKind says why a past time has no success.
type GapKind string

// The kinds of gap. Only an Unmet time is known to have been left out against the schedule's wish.
const (
	// Unmet times failed, or were canceled, missed, or skipped for overlap or a pause.
	Unmet GapKind = "unmet"
	// DaysOff are the times that the schedule itself left out.
	DaysOff GapKind = "days_off"
	// Expired times were planned, and their records are no longer kept. They may have succeeded.
	Expired GapKind = "expired"
	// BeforeFirstPublish are the times of today's rules from before the trigger existed.
	BeforeFirstPublish GapKind = "before_first_publish"
)

// Gaps holds a trigger's past times that have no success and no run under way, oldest first.
// Each kind stops at one more than BackfillLimit.
type Gaps map[GapKind][]Gap

// A Gap is one such time.
type Gap struct {
	At ledger.Millis
	// row is its record, or nil if it has none.
	row *store.Run
	// timetable is the one that named it, or nil if that cannot be read.
	timetable *timetable
}

// Gaps looks for the gaps of a flow's live trigger in [from, to]. It goes by the ledger, and so by what was
// planned at the time. It returns store.ErrNotFound if there is no such trigger.
func (p Past) Gaps(flowID int64, name string, from, to ledger.Millis) (Gaps, error) {
	row, err := p.Reader.Trigger(flowID, name)
	if err != nil {
		return nil, err
	}
	if !row.Live() {
		return nil, store.ErrNotFound
	}
	g := gapFinder{history: p.historyOf(row), from: from, to: min(to, p.Now), found: Gaps{}}
	if err := g.findRecorded(); err != nil {
		return nil, err
	}
	if err := g.findUnrecorded(); err != nil {
		return nil, err
	}
	for _, gaps := range g.found {
		slices.SortStableFunc(gaps, compareGaps)
	}
	return g.found, nil
}

type gapFinder struct {
	*history
	from, to ledger.Millis
	found    Gaps
}

func (g *gapFinder) full(kind GapKind) bool { return len(g.found[kind]) > BackfillLimit }

// plannedSources are those of rows that stand at a schedule's planned time. A manual run does not,
// nor does a row from when a trigger of another kind had the same id.
var plannedSources = []ledger.Source{ledger.Scheduled, ledger.CatchUp, ledger.Backfill}

// eachPage visits the trigger's rows that have a status, or any, and reach into [from, to].
func (g *gapFinder) eachPage(status ledger.Status, to ledger.Millis, visit func([]*store.Run) error) error {
	filter := store.RunFilter{FlowIDs: []int64{g.trigger.FlowID}, Status: status, From: g.from, To: to + 1}
	return g.Reader.EachPage(filter, ledger.Forever, func(rows []*store.Run) (bool, error) {
		rows = slices.DeleteFunc(rows, func(row *store.Run) bool {
			return row.TriggerID != g.trigger.ID || !slices.Contains(plannedSources, row.Source)
		})
		err := visit(rows)
		return !g.full(Unmet), err
	})
}

func (g *gapFinder) findRecorded() error {
	for _, status := range []ledger.Status{ledger.Failed, ledger.Interrupted, ledger.Canceled, ledger.Missed, ledger.Skipped} {
		if err := g.eachPage(status, g.to, g.addRows); err != nil {
			return err
		}
	}
	return nil
}

func (g *gapFinder) addRows(rows []*store.Run) error {
	rows = slices.DeleteFunc(rows, func(row *store.Run) bool { return row.StandsFor != 0 })
	covered, err := g.Reader.Covered(rows)
	if err != nil {
		return err
	}
	for _, row := range rows {
		t, err := g.timetableOf(row.VersionID, row.PlannedAt)
		if err != nil {
			return err
		}
		kind := kindOf(row)
		for at := range g.timesOf(row, t) {
			if g.full(kind) {
				break
			}
			position := store.RunPosition{PlannedAt: at, ID: row.ID}
			if covered[position] > 0 {
				covered[position]--
				continue
			}
			g.found[kind] = append(g.found[kind], Gap{At: at, row: row, timetable: t})
		}
	}
	return nil
}

func kindOf(row *store.Run) GapKind {
	if row.IsDayOff() {
		return DaysOff
	}
	return Unmet
}

// timesOf yields a row's times in the range. Where the row only estimates them, its timetable knows better,
// unless an interval has begun to count afresh since.
func (g *gapFinder) timesOf(row *store.Run, t *timetable) func(func(ledger.Millis) bool) {
	times, exact := row.Times()
	if exact || t == nil || !row.AtLeast && !t.names(row.PlannedAt) {
		return times.Between(g.from, g.to+1).All()
	}
	return func(yield func(ledger.Millis) bool) {
		for planned := range t.plan.Times((max(g.from, row.PlannedAt) - 1).Time()) {
			at := ledger.At(planned.At)
			if at > min(g.to, row.LastPlannedAt) {
				return
			}
			if (planned.Skip != "") == row.IsDayOff() && !yield(at) {
				return
			}
		}
	}
}

// findUnrecorded adds the times that the ledger never had, or no longer has.
func (g *gapFinder) findUnrecorded() error {
	activations, err := g.Reader.Activations(g.trigger.FlowID)
	if err != nil {
		return err
	}
	expired, err := g.Reader.ExpiredThrough(g.trigger.FlowID)
	if err != nil {
		return err
	}
	born, err := g.firstPublish(activations)
	if err != nil {
		return err
	}
	end := min(g.to, max(born, expired))
	if end < g.from {
		return nil
	}
	recorded, err := g.recordedUpTo(end)
	if err != nil {
		return err
	}
	live, err := g.timetableOf(g.trigger.VersionID, born)
	if err != nil {
		return err
	}
	g.addPlanned(BeforeFirstPublish, live, g.from-1, min(end, born), recorded)
	for i, activation := range activations {
		after := max(g.from-1, activation.At)
		until := min(end, expired, g.trigger.RecordedUpTo)
		if i+1 < len(activations) {
			until = min(until, activations[i+1].At)
		}
		if after >= until {
			continue
		}
		t, err := g.timetableOf(activation.VersionID, activation.At)
		if err != nil {
			return err
		}
		g.addPlanned(Expired, t, after, until, recorded)
	}
	return nil
}

func (g *gapFinder) firstPublish(activations []*store.Activation) (ledger.Millis, error) {
	for _, activation := range activations {
		t, err := g.timetableOf(activation.VersionID, activation.At)
		if err != nil || t != nil {
			return activation.At, err
		}
	}
	return 0, nil
}

// recordedTimes is the instants that have a row, as spans in order.
type recordedTimes []schedule.Span

func (r recordedTimes) include(at ledger.Millis) bool {
	i, _ := slices.BinarySearchFunc(r, int64(at), func(span schedule.Span, at int64) int { return cmp.Compare(span.Last, at) })
	return i < len(r) && r[i].First <= int64(at)
}

func (g *gapFinder) recordedUpTo(end ledger.Millis) (recordedTimes, error) {
	var spans []schedule.Span
	err := g.eachPage("", end, func(rows []*store.Run) error {
		for _, row := range rows {
			if row.StandsFor == 0 || !row.Unmet() {
				spans = append(spans, schedule.Span{First: int64(row.PlannedAt), Last: int64(row.LastPlannedAt)})
			}
		}
		return nil
	})
	return mergeSpans(spans), err
}

func (g *gapFinder) addPlanned(kind GapKind, t *timetable, after, until ledger.Millis, recorded recordedTimes) {
	if t == nil {
		return
	}
	if kind == Expired && t.Policy().Exhausted(g.trigger.Started) {
		until = min(until, g.trigger.LastFireAt)
	}
	for planned := range t.plan.RunsBetween(after.Time(), until.Time()) {
		if g.full(kind) {
			return
		}
		if at := ledger.At(planned.At); !recorded.include(at) {
			g.found[kind] = append(g.found[kind], Gap{At: at, timetable: t})
		}
	}
}

// previous is the time before the gap's, by the rule that named it, or 0. twin counts the gaps at its instant before it.
func (g Gap) previous(twin int) ledger.Millis {
	if g.row != nil && g.row.Ran() {
		return g.row.PreviousAt
	}
	if g.timetable == nil {
		return 0
	}
	if rules := g.timetable.rulesAt(g.At); len(rules) > 0 {
		return g.timetable.previous(rules[min(twin, len(rules)-1)], g.At)
	}
	if g.row == nil {
		return 0
	}
	// An interval has begun to count afresh since, so only its period is still known.
	const longest = 100 * 365 * 24 * time.Hour
	if rule := slices.Index(g.timetable.ruleHashes, g.row.RuleHash); rule >= 0 && g.timetable.plan.ShortestGap(rule) <= longest {
		return g.At.Add(-g.timetable.plan.ShortestGap(rule))
	}
	return 0
}

// rulesAt lists the rules that name an instant.
func (t *timetable) rulesAt(at ledger.Millis) []int {
	return slices.DeleteFunc(t.enabledRules(), func(rule int) bool { return t.previous(rule, at+1) != at })
}

func (t *timetable) names(at ledger.Millis) bool { return len(t.rulesAt(at)) > 0 }
