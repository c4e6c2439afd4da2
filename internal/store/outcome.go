package store

import (
	"iter"
	"math"
	"slices"
)

// An outcome is what roll-ups need of a row of the ledger.
type outcome struct {
	flowID int64
	// status and source are positions in Statuses and Sources.
	status, source int64
	version        int64
	first, last    Millis
	// count is negative where the outcome is taken back.
	count int64
	// delay and took are milliseconds, or -1 where they do not apply.
	delay, took int64
}

// An outcomeBatch holds outcomes that are not rolled up yet. Writing it is all that ending runs costs.
type outcomeBatch struct {
	ID   int64
	At   Millis
	Size int64
	Data []byte
}

// Delay returns how late a run that a schedule started was, if the row is such a run.
func (r *Run) Delay() (milliseconds int64, ok bool) {
	return max(int64(r.StartedAt-r.DueAt), 0), r.StartedAt > 0 && r.Source != Manual && r.Source != Backfill
}

func outcomeOf(run *Run) outcome {
	o := outcome{
		flowID: run.FlowID, version: run.Version, first: run.PlannedAt, last: max(run.PlannedAt, run.LastPlannedAt),
		status: int64(slices.Index(Statuses, run.Status)), source: int64(slices.Index(Sources, run.Source)),
		count: max(run.Count, 1), delay: -1, took: -1,
	}
	if delay, ok := run.Delay(); ok {
		o.delay = delay
	}
	if run.StartedAt > 0 && run.Finished() {
		o.took = max(int64(run.FinishedAt-run.StartedAt), 0)
	}
	return o
}

// valid is false for a damaged row.
func (o *outcome) valid() bool {
	return o.status >= 0 && o.status < int64(len(Statuses)) && o.source >= 0 && o.source < int64(len(Sources))
}

// Tally counts rows that have just reached their outcome towards charts, figures and metrics.
// For a row of times that did not run and that has grown, pass only what was added.
func (tx *Tx) Tally(runs []*Run, now Millis) error { return tx.addOutcomes(runs, 1, now) }

// Untally takes back finished rows that are about to be reopened or dropped.
func (tx *Tx) Untally(runs []*Run, now Millis) error { return tx.addOutcomes(runs, -1, now) }

func (tx *Tx) addOutcomes(runs []*Run, sign int64, now Millis) error {
	if len(runs) == 0 {
		return nil
	}
	data := make([]byte, 0, 20*len(runs))
	for _, run := range runs {
		o := outcomeOf(run)
		data = appendNumbers(data, o.flowID, o.status, o.source, o.version, int64(o.first), int64(o.last-o.first), sign*o.count, o.delay, o.took)
	}
	return tx.db.Exec("INSERT INTO outcome_batches (at, size, data) VALUES (?, ?, ?)", now, len(runs), data).Error
}

// outcomes takes outcomes from the front, one by one.
func (n *numbers) outcomes() iter.Seq[*outcome] {
	return func(yield func(*outcome) bool) {
		var o outcome
		for len(*n) > 0 {
			o = outcome{n.next(), n.next(), n.next(), n.next(), Millis(n.next()), Millis(n.next()), n.next(), n.next(), n.next()}
			o.last += o.first
			if o.valid() && !yield(&o) {
				return
			}
		}
	}
}

// buckets yields the start of each bucket in [from, to) that the outcome reaches, with its share of the count.
// The ledger keeps only the ends of a span, so the times between them are taken to be evenly spaced.
func (o *outcome) buckets(from, to, width Millis) iter.Seq2[Millis, int64] {
	return func(yield func(Millis, int64) bool) {
		for start := floorTo(max(from, o.first), width); start < to && start <= o.last; start += width {
			if n := o.countBefore(start+width) - o.countBefore(start); n != 0 && !yield(start, n) {
				return
			}
		}
	}
}

func (o *outcome) countBefore(instant Millis) int64 {
	switch {
	case instant <= o.first:
		return 0
	case instant > o.last:
		return o.count
	}
	gaps := math.Abs(float64(o.count)) - 1
	return int64(math.Copysign(math.Ceil(gaps*float64(instant-o.first)/float64(o.last-o.first)), float64(o.count)))
}

func floorTo(instant, width Millis) Millis { return instant - instant%width }
