package ledger

// Status is where a run stands, or why a planned time has none.
type Status string

// The statuses. The first three are unfinished; the last two are ledger rows, which never ran.
const (
	Queued      Status = "queued"
	Running     Status = "running"
	Waiting     Status = "waiting"
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Canceled    Status = "canceled"
	Interrupted Status = "interrupted"
	Skipped     Status = "skipped"
	Missed      Status = "missed"
)

// Statuses lists every Status. Roll-ups store positions in it, so a new one goes last.
var Statuses = []Status{Queued, Running, Waiting, Succeeded, Failed, Canceled, Interrupted, Skipped, Missed}

// Ran reports whether a row with this status is a run, not a record of times that had none.
func (s Status) Ran() bool { return s != Skipped && s != Missed }

// Unfinished reports whether a run with this status has yet to end.
func (s Status) Unfinished() bool { return s == Queued || s == Running || s == Waiting }

// Source is what started a run.
type Source string

// The sources.
const (
	Scheduled Source = "schedule"
	CatchUp   Source = "catch_up"
	Manual    Source = "manual"
	Backfill  Source = "backfill"
	Trial     Source = "trial"
	// Monitor is for jobs that run elsewhere. It joins Sources with its kind of trigger.
	Monitor Source = "monitor"
)

// Sources lists every Source: these, and then one for each further kind of trigger. Roll-ups store positions in it.
var Sources = []Source{Scheduled, CatchUp, Manual, Backfill, Trial}

// Cause is why planned times did not run: one of these, or a schedule.Cause.
type Cause string

// The causes that the engine gives.
const (
	CauseMissed  Cause = "missed"
	CauseOverlap Cause = "overlap"
	CausePaused  Cause = "paused"
	CauseFreeze  Cause = "freeze"
	// CauseUnwatched is for a monitor's times whose pings Belfry may not have heard.
	CauseUnwatched Cause = "unwatched"
)
