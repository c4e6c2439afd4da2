package trigger

import (
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A Batch asks for runs of one trigger, in order.
type Batch struct {
	FlowID int64
	// Trigger is the trigger's id in the document. It must be live and of the kind that has Source, unless ByHand is set.
	Trigger string
	Source  ledger.Source
	// Trial asks for runs of the draft that is on trial, in place of the live version.
	Trial bool
	// Lane is where the runs count as overlapping one another. The zero value is the trigger's own.
	Lane     store.Lane
	Requests []Request
	// ByHand is set if a person asks, and not the trigger.
	ByHand *ByHand
}

// ByHand is for runs that borrow a trigger's input and first steps. They leave its counts alone.
type ByHand struct {
	Actor string
	// Policy applies in place of the trigger's.
	Policy Policy
	// Version is what runs, and need not be live. By default it is the live trigger's.
	Version *store.Version
	// IfLive refuses the batch unless Version is still live. It is for a caller that has not locked the flow.
	IfLive bool
	// Override lets a run of the source ledger.Manual start during a freeze.
	Override bool
	// Audit, if set, is logged for each new run, in the same transaction.
	Audit Audit
}

// An Audit is the action and subject of an entry in the audit log.
type Audit struct{ Action, Subject string }

// A Request asks for one run. Its zero value asks for one now, with the trigger's own input.
type Request struct {
	// At is the run's place in the ledger, and DueAt when it should start. In a Batch, 0 is now.
	At, DueAt ledger.Millis
	// Input is JSON that the run sees as $.trigger, or "".
	Input string
	// HTTP is what runner.StoredRequest gave, which the run sees as $.request, or "".
	HTTP string
	// Inputs is what flow.Inputs.Check gave, which the run sees as $.inputs. With "" it has its trigger's values and the defaults.
	Inputs string
	// Key, in a Batch, makes a repeat harmless: while the trigger has a row with the same key, nothing is added.
	// The keys of runs by hand belong to the flow, whichever trigger they borrow.
	Key string
	// Cause is set if the kind itself rules the run out, and wants that in the ledger.
	Cause ledger.Cause
	// Excusable has a pause or a freeze take the place of Cause.
	Excusable bool
	// Reason explains Cause, or anything else that is unusual about the time.
	Reason string
	// Links ties the run to the past, or is nil.
	Links *Links

	// The rest is for a Timetable.

	// Rule is the store.Run.RuleHash of the rule that names At.
	Rule int64
	// Displaced says that the time was moved to among those that already have their record.
	Displaced bool
	// Overdue says that its rule was published only after it.
	Overdue bool
	// Uncounted says that it also stands for later times, which were too many to count.
	Uncounted bool
}

// MayBeStopped reports whether a pause or a freeze would be the reason that the request has no run.
func (r *Request) MayBeStopped() bool {
	return r.Cause == "" || r.Excusable && r.Cause == ledger.CauseMissed
}

// Links is what a run has to do with earlier times and runs. Any of it may be zero.
type Links struct {
	// ScheduledAt is the time that the run acts for, if that is not At, and PreviousAt the planned time before that.
	ScheduledAt, PreviousAt ledger.Millis
	// Repeats is the row that is run again.
	Repeats *store.Run
	// StandsFor is the row whose time the run makes good if it succeeds.
	StandsFor int64
}

// A Receipt says what became of a Request.
type Receipt struct {
	// Row is a run, or the record of why there is none. It is nil if the trigger has reached its MaxRuns.
	Row *store.Run
	// Duplicate says that Row is an earlier request's, which had the same Key.
	Duplicate bool
}
