package engine

import (
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// An admission decides what becomes of the requests for one lane, whatever asked for them.
// It is pure: its fields are all that the decision depends on.
type admission struct {
	now    ledger.Millis
	policy trigger.Policy
	pauses pauses
	// freezes is those that stop the flow.
	freezes ledger.Freezes
	outage  *outage
	// template is what all the rows have in common.
	template store.Run
	// timetable is where the requests came from. If it is nil they were submitted, and ids has the ID of each one's row.
	timetable trigger.Timetable
	ids       []int64

	// lane is the unfinished runs, and started the count for MaxRuns. Both grow as runs are admitted.
	lane    []*store.Run
	started int64
	decision
}

// A decision is what an admission wants written.
type decision struct {
	rows []*newRow
	// replaced is the unfinished runs that give way under overlap: replace.
	replaced []*store.Run
	// sparesBegun lets those of them go on that have begun, as a pause or a freeze would keep back the run in their place.
	sparesBegun bool
	// opensLane says that the runs which await their turn need wait no longer.
	opensLane bool
}

// A newRow is a ledger row in the making: a queued run, or times that do not run.
type newRow struct {
	store.Run
	// request is the first that the row answers.
	request *trigger.Request
	// times is those that do not run, and inWay the run that made them skip.
	times ledger.Times
	inWay *store.Run
	// deadline is when a monitor stops waiting for the row's ping, or 0.
	deadline ledger.Millis
	// joined says that the times went into a stretch that was already stored.
	joined bool
}

// admit gives each request a run or a reason, until the trigger reaches its MaxRuns. It changes the requests.
func (a *admission) admit(requests []trigger.Request) {
	a.lane = slices.Clip(a.lane) // so that appending leaves the caller's alone
	a.skipFrozen(requests)
	a.skipPaused(requests)
	if a.policy.AwaitsPings {
		a.skipUnwatched(requests)
	} else if a.timetable != nil {
		a.chooseMissed(requests)
		a.dropSuperseded(requests)
	}
	for len(requests) > 0 {
		together := a.countTogether(requests)
		a.admitTogether(requests[:together])
		requests = requests[together:]
	}
	for _, row := range a.rows {
		if !row.Ran() {
			row.SetTimes(row.times)
		}
	}
	a.opensLane = a.shouldOpenLane()
}

func (a *admission) skipPaused(requests []trigger.Request) {
	if a.policy.QueuesWhilePaused {
		return
	}
	for i := range requests {
		request := &requests[i]
		pause, paused := a.pauses.at(request.DueAt)
		if paused && request.MayBeStopped() {
			request.Cause = ledger.CausePaused
			request.Reason = pauseReason(pause)
		}
	}
}

// countTogether counts the first requests that are for one planned instant, and so never overlap one another.
// All that publishing starts is of one instant, whatever time an overdue rule names.
func (a *admission) countTogether(requests []trigger.Request) int {
	if a.timetable == nil && a.template.Source != ledger.Backfill {
		return 1
	}
	first := &requests[0]
	n := 1
	for n < len(requests) && (requests[n].At == first.At || first.Overdue) {
		n++
	}
	return n
}

func (a *admission) admitTogether(requests []trigger.Request) {
	unfinished := a.lane
	for i := range requests {
		if a.policy.Exhausted(a.started) {
			return
		}
		request := &requests[i]
		if request.Cause != "" {
			a.record(request, nil)
			continue
		}
		if a.policy.AwaitsPings {
			a.await(request)
			continue
		}
		switch a.judgeOverlap(request, unfinished) {
		case start:
			a.queue(request, store.HasTurn)
		case wait:
			a.queue(request, store.AwaitsTurn)
		case replace:
			a.replaced = slices.DeleteFunc(slices.Clone(unfinished), foundTogether)
			a.sparesBegun = a.policy.QueuesWhilePaused && a.stopped()
			a.queue(request, store.AwaitsTurn)
		case skip:
			a.giveWay(request, unfinished[0])
		}
	}
}

// shouldOpenLane is for overlap: allow, under which the lane may never empty. What queued behind a catch-up,
// or under another policy, cannot wait for that. The policy of a run by hand is only its own.
func (a *admission) shouldOpenLane() bool {
	if a.policy.Overlap != schedule.OverlapAllow || a.template.ByHand() {
		return false
	}
	someWait := slices.ContainsFunc(a.lane, func(run *store.Run) bool { return run.Turn == store.AwaitsTurn })
	catchingUp := slices.ContainsFunc(a.lane, func(run *store.Run) bool { return run.Source == ledger.CatchUp })
	return someWait && !catchingUp
}

// queue gives a request a run.
func (a *admission) queue(request *trigger.Request, turn store.Turn) {
	row := a.addRow(request)
	row.Status = ledger.Queued
	row.Input = request.Input
	row.Inputs = request.Inputs
	row.Turn = turn
	if turn == store.HasTurn {
		row.WakeAt = row.DueAt
	}
	// Asleep, it costs the search for work nothing. A change of pauses wakes it.
	sitsOutPauses := a.policy.QueuesWhilePaused && row.Source != ledger.Manual && turn == store.HasTurn
	if end := a.pauses.end(a.now); sitsOutPauses && end > row.WakeAt {
		row.WakeAt = end
		row.QueuedFor = ledger.ForResume
	}
	if a.timetable != nil {
		row.PreviousAt = a.timetable.Previous(request.Rule, request.At)
	}
	if a.isLate(request) {
		row.Source = ledger.CatchUp
	}
	a.lane = append(a.lane, &row.Run)
	a.started++
}

// record notes a request that does not run. A timetable's joins the last row if that has the same reason.
func (a *admission) record(request *trigger.Request, inWay *store.Run) {
	if a.timetable != nil && len(a.rows) > 0 {
		last := a.rows[len(a.rows)-1]
		if last.canInclude(request, inWay) {
			last.times = last.times.Add(request.At)
			last.AtLeast = last.AtLeast || request.Uncounted
			return
		}
	}
	row := a.addRow(request)
	row.Status = ledger.Skipped
	if request.Cause == ledger.CauseMissed {
		row.Status = ledger.Missed
	}
	row.Cause = request.Cause
	row.AtLeast = request.Uncounted
	row.FinishedAt = a.now
	row.times = row.times.Add(request.At)
	row.inWay = inWay
}

func (r *newRow) canInclude(request *trigger.Request, inWay *store.Run) bool {
	if request.Overdue || r.request.Overdue || request.Displaced != r.request.Displaced {
		return false
	}
	return r.Cause == request.Cause && r.inWay == inWay && !isOtherPause(&r.Run, request.Reason)
}

func (a *admission) addRow(request *trigger.Request) *newRow {
	row := &newRow{Run: a.template, request: request}
	row.Count = 1
	row.Reason = request.Reason
	row.PlannedAt = request.At
	row.LastPlannedAt = request.At
	row.ScheduledAt = request.At
	row.DueAt = request.DueAt
	switch {
	case a.timetable == nil:
		row.ID = a.ids[len(a.rows)]
		row.RuleHash = store.NoRule(row.ID)
		row.Input = request.Input
		row.Inputs = request.Inputs
		row.Request = request.HTTP
		row.KeyHash = store.HashKey(request.Key)
	case request.Displaced:
		// Another occurrence of the rule may have run at that very instant.
		row.RuleHash = store.Hash(request.Rule, "displaced")
	default:
		row.RuleHash = request.Rule
	}
	if request.Links != nil {
		row.link(request.Links)
	}
	a.rows = append(a.rows, row)
	return row
}

func (r *newRow) link(links *trigger.Links) {
	r.PreviousAt = links.PreviousAt
	r.StandsFor = links.StandsFor
	if links.ScheduledAt != 0 {
		r.ScheduledAt = links.ScheduledAt
	}
	if links.Repeats == nil {
		return
	}
	r.RelatedID = links.Repeats.ID
	if links.Repeats.Ran() {
		r.LastSuccessAt = links.Repeats.LastSuccessAt
	}
}
