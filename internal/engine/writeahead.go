package engine

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	holdSize = 500
	// The lead is leadBase plus leadPerRun for each run, up to longestLead.
	leadBase   = 300 * time.Millisecond
	leadPerRun = 120 * time.Microsecond
	// calmLeadPerRun also leaves time to open a TLS connection for each run. It applies while fewer than calmBelow runs
	// are going, as a trigger whose last run has not ended cannot be written ahead.
	calmLeadPerRun = 600 * time.Microsecond
	calmBelow      = 16
	longestLead    = 15 * time.Second
	surveyEvery    = 200 * time.Millisecond
	// A burst of largeBurst holds or more is taken to last burstLength.
	largeBurst  = 3
	burstLength = 800 * time.Millisecond
)

// A writeAhead decides when the runs of a coming instant are written under holds, and keeps those until they are due.
// Then one small commit lets hundreds start. It does no reading or writing itself; hold.go does.
type writeAhead struct {
	// releasing says that holds are due and not all released. It alone is read outside the loop's goroutine.
	releasing atomic.Bool

	// holds is this server's unreleased holds, and bursts the coming instants, both earliest first.
	holds      []*hold
	bursts     []*burst
	nextSurvey ledger.Millis
	// otherWorkAt is when a trigger or a queued run is next due.
	otherWorkAt ledger.Millis
	calm        bool
}

// A hold is a store.Hold with its runs ready to start.
type hold struct {
	id  int64
	due ledger.Millis
	// deadline is when the first of its runs would count as missed.
	deadline   ledger.Millis
	executions []*execution
}

// A burst is the triggers that wake at one instant. Those up to afterID have been looked at.
type burst struct {
	store.Burst
	afterID int64
	written bool
}

// writeFrom is early enough to have written the whole burst by its time.
func (w *writeAhead) writeFrom(b *burst) ledger.Millis {
	perRun := leadPerRun
	// Its triggers may be those of an earlier hold, which would be passed over if they were looked at now.
	if w.calm && w.nextRelease() >= b.At {
		perRun = calmLeadPerRun
	}
	lead := min(leadBase+time.Duration(b.Size)*perRun, longestLead)
	return b.At.Add(-lead)
}

// lookedAt moves on past a page of triggers. One that is not full is the last.
func (b *burst) lookedAt(page []*store.Trigger) {
	b.written = len(page) < holdSize
	if len(page) > 0 {
		b.afterID = page[len(page)-1].ID
	}
}

// forget is for when the holds are no longer this server's to release.
func (w *writeAhead) forget() {
	w.releasing.Store(false)
	w.holds = nil
	w.bursts = nil
	w.nextSurvey = 0
	w.otherWorkAt = 0
}

// noteSurvey brings the list of bursts up to date. One that is partly written keeps its place, as its count has shrunk.
func (w *writeAhead) noteSurvey(found []store.Burst, now ledger.Millis, took time.Duration) {
	// Counting a large burst is itself work, so it is done less often.
	w.nextSurvey = now.Add(max(surveyEvery, 100*took))
	w.bursts = slices.DeleteFunc(w.bursts, func(b *burst) bool { return b.At <= now || b.afterID == 0 })
	for _, counted := range found {
		i, known := slices.BinarySearchFunc(w.bursts, counted.At, func(b *burst, at ledger.Millis) int { return cmp.Compare(b.At, at) })
		if !known {
			w.bursts = slices.Insert(w.bursts, i, &burst{Burst: counted})
		}
	}
}

// burstToWrite returns a burst of which a hold should be written now, or else when there will be one.
func (w *writeAhead) burstToWrite(now ledger.Millis) (*burst, ledger.Millis) {
	next := ledger.Forever
	for _, b := range w.bursts {
		switch {
		case b.written || b.At <= now:
		case now < w.writeFrom(b):
			next = min(next, w.writeFrom(b))
		case !w.wouldDelay(b, now):
			return b, now
		}
	}
	return nil, next
}

// wouldDelay reports whether something earlier than a burst comes due while one of its holds is being written.
func (w *writeAhead) wouldDelay(b *burst, now ledger.Millis) bool {
	due := w.otherWorkAt
	if len(w.holds) > 0 && (due <= now || w.holds[0].due < due) {
		due = w.holds[0].due
	}
	writing := time.Duration(min(b.Size, holdSize)) * leadPerRun / 2
	return now < due && due < b.At && due <= now.Add(writing)
}

func (w *writeAhead) addHold(h *hold) {
	w.holds = append(w.holds, h)
	slices.SortStableFunc(w.holds, func(a, b *hold) int { return cmp.Compare(a.due, b.due) })
}

// nextRelease is when the first hold is due.
func (w *writeAhead) nextRelease() ledger.Millis {
	if len(w.holds) == 0 {
		return ledger.Forever
	}
	return w.holds[0].due
}

func (w *writeAhead) largeBurstIsDue(now ledger.Millis) bool {
	return len(w.holds) >= largeBurst && w.holds[largeBurst-1].due <= now
}

// releaseFirst calls release on the first hold, which stays if that fails.
func (w *writeAhead) releaseFirst(release func(*hold) error) error {
	w.releasing.Store(true)
	if err := release(w.holds[0]); err != nil {
		return err
	}
	w.holds = slices.Delete(w.holds, 0, 1)
	return nil
}
