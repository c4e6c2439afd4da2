package engine

import (
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/trigger"
)

// isLate reports whether a request is for a planned time that was found after its grace.
// One that runs all the same is a catch-up.
func (a *admission) isLate(request *trigger.Request) bool {
	return a.timetable != nil && (request.Displaced || request.DueAt.Add(a.policy.Grace) < a.now)
}

// chooseMissed applies the missed-run policy: each late time becomes a catch-up run or a miss.
func (a *admission) chooseMissed(requests []trigger.Request) {
	allowance := a.catchUpAllowance(requests)
	for i := range slices.Backward(requests) {
		request := &requests[i]
		if request.Cause != "" {
			continue
		}
		recent := a.policy.CatchUp == 0 || request.DueAt.Add(a.policy.CatchUp) >= a.now
		switch {
		case request.Uncounted:
			a.miss(request)
		case !a.isLate(request):
		case allowance > 0 && recent:
			allowance--
			request.Reason = "Catching up on a missed time"
		default:
			a.miss(request)
		}
	}
}

// catchUpAllowance is how many of the late times may run.
func (a *admission) catchUpAllowance(requests []trigger.Request) int {
	onTime := func(request trigger.Request) bool {
		return request.Cause == "" && !request.Uncounted && !a.isLate(&request)
	}
	switch {
	case a.policy.Missed == schedule.MissedAll:
		return trigger.QueueLimit
	case a.policy.Missed == schedule.MissedLatest && !slices.ContainsFunc(requests, onTime):
		return 1
	default:
		return 0
	}
}

// dropSuperseded keeps only the newest of on-time times found together, unless the policies run them all.
// They are found together only because Belfry could not act, so the others are missed.
func (a *admission) dropSuperseded(requests []trigger.Request) {
	overlap := a.policy.Overlap
	runsAll := a.policy.Missed == schedule.MissedAll || overlap == schedule.OverlapAllow || overlap == schedule.OverlapQueue
	if len(requests) < 2 || runsAll {
		return
	}
	var newest ledger.Millis
	ruleHasNewer := map[int64]bool{}
	for i := range slices.Backward(requests) {
		request := &requests[i]
		if request.Cause != "" || request.Overdue {
			continue
		}
		// Under replace, a run that another rule's would cancel at once is not worth starting.
		replacedAtOnce := overlap == schedule.OverlapReplace && request.At < newest
		if ruleHasNewer[request.Rule] || replacedAtOnce {
			a.miss(request)
		}
		ruleHasNewer[request.Rule] = true
		newest = max(newest, request.At)
	}
}

func (a *admission) miss(request *trigger.Request) {
	request.Cause = ledger.CauseMissed
	request.Reason = a.missedReason(request)
}

func (a *admission) missedReason(request *trigger.Request) string {
	if request.Displaced {
		return "Missed: a calendar edit moved it into the past"
	}
	if reason := a.outage.reason(request.DueAt, a.now); reason != "" {
		return reason
	}
	return "Missed: the machine slept or was overloaded, its clock jumped or the database did not answer"
}
