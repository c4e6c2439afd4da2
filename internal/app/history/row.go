package history

import (
	"fmt"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A Row is a row of the ledger as it is shown: one run, or consecutive planned times that did not run.
type Row struct {
	ID int64
	// Version is the number of the version that VersionID names, or 0 for a run of a draft.
	VersionID, Version int64
	TriggerName        string
	Source             ledger.Source
	Status             ledger.Status
	Reason             string
	// DayOff says that the schedule itself left the times out.
	DayOff bool
	// OffSchedule and OnlyEndKnown are for a monitor's job that pinged when no time was planned, or only as it ended.
	OffSchedule, OnlyEndKnown bool
	// QueuedFor is what the run last lacked, such as "a command slot". Queued says that it still does.
	QueuedFor string
	Queued    bool
	// QueuedBehind is the run that holds the lock which it lacks, or 0.
	QueuedBehind int64
	// Cancel is the reason of a cancellation that has yet to take effect.
	Cancel string
	// RelatedID is the run that was in the way, the row that a manual run repeats, or a backfill's first run.
	RelatedID int64
	// StandsFor is the row whose time this run makes good if it succeeds, or 0.
	StandsFor int64
	Fate      store.Fate
	// Count is how many times the row stands for. With AtLeast it is a lower bound.
	Count   int64
	AtLeast bool

	// PlannedAt is, for a manual run, the moment of asking. DueAt is what delay counts from.
	PlannedAt, LastPlannedAt, DueAt ledger.Millis
	StartedAt, FinishedAt           ledger.Millis
	// ScheduledAt, PreviousAt and LastSuccessAt are the run's $.fire.
	ScheduledAt, PreviousAt, LastSuccessAt ledger.Millis
	// Actor asked for the run, ResumedBy last resumed it, and RanOn is the server that last worked on it.
	Actor, ResumedBy, RanOn string

	delay    int64
	hasDelay bool
}

// forTurn is what a run is queued for while its trigger's overlap policy, or its backfill, has another go first.
const forTurn = "the end of the run before it"

func rowOf(run *store.Run, fate store.Fate) Row {
	row := Row{
		ID: run.ID, VersionID: run.VersionID, Version: run.Version, TriggerName: run.TriggerName,
		Source: run.Source, Status: run.ShownStatus(), Reason: run.Reason, DayOff: run.IsDayOff(), Cancel: run.Cancel,
		RelatedID: run.RelatedID, StandsFor: run.StandsFor, Fate: fate, Count: run.Count, AtLeast: run.AtLeast,
		PlannedAt: run.PlannedAt, LastPlannedAt: run.LastPlannedAt, DueAt: run.DueAt, StartedAt: run.StartedAt, FinishedAt: run.FinishedAt,
		ScheduledAt: run.ScheduledAt, PreviousAt: run.PreviousAt, LastSuccessAt: run.LastSuccessAt,
		QueuedFor: run.QueuedFor, Queued: run.QueuedAt > 0 || run.AwaitsThaw(),
		Actor: run.Actor, ResumedBy: run.ResumedBy, RanOn: run.RanOn,
		OffSchedule: run.OffSchedule(), OnlyEndKnown: run.OnlyEndKnown(),
	}
	if run.Turn == store.AwaitsTurn && row.Status == ledger.Queued && !row.Queued {
		row.Queued = true
		row.QueuedFor = forTurn
	}
	row.delay, row.hasDelay = run.Delay()
	return row
}

// Ran reports whether the row is a run, not a record of times that had none.
func (r Row) Ran() bool { return r.Status.Ran() }

// Finished reports whether the row has reached its outcome.
func (r Row) Finished() bool { return !r.Status.Unfinished() }

// Unmet reports whether the row has ended without a success of its own.
func (r Row) Unmet() bool { return r.Finished() && r.Status != ledger.Succeeded }

// MadeGood reports whether all the row's times were made good.
func (r Row) MadeGood() bool { return r.Fate.MadeGood >= max(r.Count, 1) && !r.AtLeast }

// Delay returns how late a run that a schedule started was, if the row is such a run.
func (r Row) Delay() (milliseconds int64, ok bool) { return r.delay, r.hasDelay }

// Cursor is that of the page of rows that are older than this one.
func (r Row) Cursor() string { return fmt.Sprintf("%d_%d", r.PlannedAt, r.ID) }

// QueueWords says what the run lacks or had to wait for, or is "".
func (r Row) QueueWords() string {
	switch {
	case r.QueuedBehind != 0:
		return fmt.Sprintf("Queued behind run %d for %s", r.QueuedBehind, r.QueuedFor)
	case r.Queued:
		return "Queued for " + r.QueuedFor
	case r.QueuedFor != "":
		return "Was queued for " + r.QueuedFor
	}
	return ""
}

// Afterwards says what was done about the row's times afterwards, or is "".
func (r Row) Afterwards() string {
	fate := r.Fate
	share := func(n int64) string {
		if n >= r.Count {
			return "All"
		}
		return fmt.Sprintf("%d of %d", n, r.Count)
	}
	switch {
	case fate.UnderWay > 0 && r.Count > 1:
		return share(fate.UnderWay) + " being run after all"
	case fate.UnderWay > 0:
		return fmt.Sprintf("Being run again as #%d", fate.UnderWayID)
	case fate.MadeGood > 0 && r.Count > 1 && fate.RunSource == ledger.Backfill:
		return fmt.Sprintf("%s made good by a backfill (%s)", share(fate.MadeGood), fate.Actor)
	case fate.MadeGood > 0 && r.Count > 1:
		return fmt.Sprintf("%s made good, most recently by #%d (%s)", share(fate.MadeGood), fate.RunID, fate.Actor)
	case fate.MadeGood > 0 && fate.RunSource == ledger.Backfill:
		return fmt.Sprintf("Made good by #%d, a backfill (%s)", fate.RunID, fate.Actor)
	case fate.MadeGood > 0 && fate.Actor == "":
		return fmt.Sprintf("Made good by #%d", fate.RunID)
	case fate.MadeGood > 0:
		return fmt.Sprintf("Made good by #%d (%s)", fate.RunID, fate.Actor)
	case r.ResumedBy != "" && r.Status == ledger.Succeeded:
		return fmt.Sprintf("Made good by a resume (%s)", r.ResumedBy)
	case r.ResumedBy != "":
		return "Resumed by " + r.ResumedBy
	}
	return ""
}
