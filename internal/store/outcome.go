package store

import (
	"iter"
	"slices"
)

// An outcome is what roll-ups need of a row of the ledger.
type outcome struct {
	flowID int64
	// status and source are positions in Statuses and Sources.
	status, source int64
	// facets has a bit for each facet of a Tally that the outcome counts towards.
	facets int64
	// sign is -1 where the outcome is taken back, and otherwise 1.
	sign  int64
	times Times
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

func newOutcome(flowID int64, status Status, source Source) outcome {
	return outcome{
		flowID: flowID, status: int64(slices.Index(Statuses, status)), source: int64(slices.Index(Sources, source)),
		sign: 1, delay: -1, took: -1,
	}
}

func outcomeOf(run *Run) outcome {
	o := newOutcome(run.FlowID, run.Status, run.Source)
	o.times, _ = run.Times()
	o.facets = 1 << allRows
	if run.StandsFor != 0 {
		o.facets |= 1 << standIns
	}
	if delay, ok := run.Delay(); ok {
		o.delay = delay
	}
	if run.StartedAt > 0 && run.Finished() {
		o.took = max(int64(run.FinishedAt-run.StartedAt), 0)
	}
	return o
}

func (m *madeGood) outcome() outcome {
	o := newOutcome(m.FlowID, m.Status, m.Source)
	o.times = Times{}.Add(m.PlannedAt)
	o.facets = 1 << madeGoodLater
	if m.StandIn {
		o.facets = 1 << superseded
	}
	return o
}

// valid is false for a damaged row.
func (o *outcome) valid() bool {
	return o.status >= 0 && o.status < int64(len(Statuses)) && o.source >= 0 && o.source < int64(len(Sources))
}

func (o *outcome) countsAs(f facet) bool { return o.facets&(1<<f) != 0 }

// isNew reports whether the outcome is a row's own, and is not being taken back.
func (o *outcome) isNew() bool { return o.sign > 0 && o.countsAs(allRows) }

// Tally counts rows that have just reached their outcome towards charts, figures and metrics.
// For a row of times that did not run and that has grown, pass only what was added.
func (tx *Tx) Tally(runs []*Run, now Millis) error { return tx.tallyRuns(runs, 1, now) }

// Untally takes back finished rows that are about to be reopened or dropped.
func (tx *Tx) Untally(runs []*Run, now Millis) error { return tx.tallyRuns(runs, -1, now) }

func (tx *Tx) tallyRuns(runs []*Run, sign int64, now Millis) error {
	data := make([]byte, 0, 24*len(runs))
	for _, run := range runs {
		o := outcomeOf(run)
		o.sign = sign
		data = o.appendTo(data)
	}
	return tx.addOutcomes(data, len(runs), now)
}

func (tx *Tx) tallyMadeGood(facts []*madeGood, sign int64, now Millis) error {
	var data []byte
	for _, fact := range facts {
		o := fact.outcome()
		o.sign = sign
		data = o.appendTo(data)
	}
	return tx.addOutcomes(data, len(facts), now)
}

func (tx *Tx) addOutcomes(data []byte, size int, now Millis) error {
	if size == 0 {
		return nil
	}
	return tx.db.Exec("INSERT INTO outcome_batches (at, size, data) VALUES (?, ?, ?)", now, size, data).Error
}

// outcomeFormat begins each stored outcome. One in the first format begins with its flow's ID, which is positive.
const outcomeFormat = -2

func (o *outcome) appendTo(data []byte) []byte {
	data = appendNumbers(data, outcomeFormat, o.flowID, o.status, o.source, o.facets, o.sign, o.delay, o.took, int64(len(o.times)))
	for _, series := range o.times {
		data = appendNumbers(data, int64(series.First), int64(series.Gap), series.Count)
	}
	return data
}

// outcomes takes outcomes from the front, one by one. Each is valid until the next.
func (n *numbers) outcomes() iter.Seq[*outcome] {
	return func(yield func(*outcome) bool) {
		var o outcome
		for len(*n) > 0 {
			if first := n.next(); first == outcomeFormat {
				o.read(n)
			} else {
				o.readFirstFormat(first, n)
			}
			if o.valid() && !yield(&o) {
				return
			}
		}
	}
}

func (o *outcome) read(n *numbers) {
	*o = outcome{
		flowID: n.next(), status: n.next(), source: n.next(),
		facets: n.next(), sign: n.next(), delay: n.next(), took: n.next(), times: o.times[:0],
	}
	for left := n.next(); left > 0 && len(*n) > 0; left-- {
		series := Series{First: Millis(n.next()), Gap: Millis(n.next()), Count: n.next()}
		if series.Gap >= 0 && series.Count > 0 {
			o.times = append(o.times, series)
		}
	}
}

func (o *outcome) readFirstFormat(flowID int64, n *numbers) {
	*o = outcome{flowID: flowID, status: n.next(), source: n.next(), facets: 1 << allRows, sign: 1}
	n.next() // the version
	first := Millis(n.next())
	length := Millis(n.next())
	count := n.next()
	if count < 0 {
		o.sign = -1
	}
	o.times = evenlySpaced(first, first+max(length, 0), o.sign*count)
	o.delay = n.next()
	o.took = n.next()
}

func floorTo(instant, width Millis) Millis { return instant - instant%width }

func ceilTo(instant, width Millis) Millis { return floorTo(instant+width-1, width) }
