package store

import "belfry/internal/ledger"

// An outcomeBatch holds outcomes that are not rolled up yet. Writing it is all that ending runs costs.
type outcomeBatch struct {
	ID   int64
	At   ledger.Millis
	Size int64
	Data []byte
}

// Delay returns how late a run that a schedule started was, if the row is such a run.
func (r *Run) Delay() (milliseconds int64, ok bool) {
	return max(int64(r.StartedAt-r.DueAt), 0), r.StartedAt > 0 && r.Ran() && !r.ByHand() && !r.OffSchedule()
}

// OffSchedule reports whether the row is for a job that pinged its monitor when no time was planned.
func (r *Run) OffSchedule() bool { return r.Source == ledger.Monitor && !r.HasRule() }

// OnlyEndKnown reports whether the row is for a job that did not ping its monitor as it started.
func (r *Run) OnlyEndKnown() bool {
	return r.Source == ledger.Monitor && r.Finished() && r.StartedAt == r.FinishedAt
}

func outcomeOf(run *Run) ledger.Outcome {
	o := ledger.NewOutcome(run.FlowID, run.Status, run.Source)
	o.Times, _ = run.Times()
	o.Facets = 1 << ledger.AllRows
	if run.StandsFor != 0 {
		o.Facets |= 1 << ledger.StandIns
	}
	// When another machine starts its job says nothing of how punctual Belfry is.
	if run.Source == ledger.Monitor {
		o.Facets |= 1 << ledger.Monitored
	} else if delay, ok := run.Delay(); ok {
		o.Delay = delay
	}
	if run.StartedAt > 0 && run.Finished() && run.Ran() && !run.OnlyEndKnown() {
		o.Took = max(int64(run.FinishedAt-run.StartedAt), 0)
	}
	return o
}

func (m *madeGood) outcome() ledger.Outcome {
	o := ledger.NewOutcome(m.FlowID, m.Status, m.Source)
	o.Times = ledger.Times{}.Add(m.PlannedAt)
	o.Facets = 1 << ledger.MadeGoodLater
	if m.StandIn {
		o.Facets = 1 << ledger.Superseded
	}
	return o
}

// Tally counts rows that have just reached their outcome towards charts, figures and metrics.
// For a row of times that did not run and that has grown, pass only what was added.
func (tx *Tx) Tally(runs []*Run, now ledger.Millis) error { return tx.tallyRuns(runs, 1, now) }

// Untally takes back finished rows that are about to be reopened or dropped.
func (tx *Tx) Untally(runs []*Run, now ledger.Millis) error { return tx.tallyRuns(runs, -1, now) }

func (tx *Tx) tallyRuns(runs []*Run, sign int64, now ledger.Millis) error {
	data := make([]byte, 0, 24*len(runs))
	for _, run := range runs {
		o := outcomeOf(run)
		o.Sign = sign
		data = o.AppendTo(data)
	}
	return tx.addOutcomes(data, len(runs), now)
}

func (tx *Tx) tallyMadeGood(facts []*madeGood, sign int64, now ledger.Millis) error {
	var data []byte
	for _, fact := range facts {
		o := fact.outcome()
		o.Sign = sign
		data = o.AppendTo(data)
	}
	return tx.addOutcomes(data, len(facts), now)
}

func (tx *Tx) addOutcomes(data []byte, size int, now ledger.Millis) error {
	if size == 0 {
		return nil
	}
	return tx.db.Exec("INSERT INTO outcome_batches (at, size, data) VALUES (?, ?, ?)", now, size, data).Error
}

func floorTo(instant, width ledger.Millis) ledger.Millis { return instant - instant%width }

func ceilTo(instant, width ledger.Millis) ledger.Millis { return floorTo(instant+width-1, width) }
