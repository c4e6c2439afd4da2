package engine

import (
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// A verdict is what the overlap policy has a request do.
type verdict int

const (
	start verdict = iota
	wait
	replace
	skip
)

// judgeOverlap applies the overlap policy to a request that finds these runs unfinished in its lane.
func (a *admission) judgeOverlap(request *trigger.Request, unfinished []*store.Run) verdict {
	if len(unfinished) == 0 {
		return start
	}
	overlap := a.policy.Overlap
	newest := unfinished[len(unfinished)-1]
	if a.policy.Missed == schedule.MissedAll {
		catchUps, _ := countLane(unfinished)
		if a.isLate(request) && catchUps < trigger.QueueLimit {
			return wait
		}
		// Every time is to run, and in order.
		if catchUps > 0 || foundTogether(newest) && overlap != schedule.OverlapAllow {
			overlap = schedule.OverlapQueue
		}
	}
	switch {
	case overlap == schedule.OverlapAllow:
		return start
	case overlap == schedule.OverlapReplace:
		return replace
	case overlap == schedule.OverlapQueue && (a.policy.EndlessQueue || hasRoom(unfinished)):
		return wait
	case overlap == schedule.OverlapWait && newest.Turn == store.HasTurn:
		return wait
	default:
		return skip
	}
}

// countLane counts a lane's catch-up runs, and the other runs that await their turn.
func countLane(lane []*store.Run) (catchUps, waiting int) {
	for _, run := range lane {
		switch {
		case run.Source == ledger.CatchUp:
			catchUps++
		case run.Turn == store.AwaitsTurn:
			waiting++
		}
	}
	return catchUps, waiting
}

func hasRoom(lane []*store.Run) bool {
	catchUps, waiting := countLane(lane)
	return waiting < trigger.QueueLimit && catchUps+waiting < 2*trigger.QueueLimit
}

// foundTogether reports whether a run is for an earlier planned time that was itself found only now.
// Those alone have no ID yet.
func foundTogether(run *store.Run) bool { return run.ID == 0 }

// giveWay records a request that cannot run beside another run.
func (a *admission) giveWay(request *trigger.Request, inWay *store.Run) {
	reason := a.outageReason(request, inWay)
	if reason == "" {
		request.Cause = ledger.CauseOverlap
		a.record(request, inWay)
		return
	}
	request.Cause = ledger.CauseMissed
	request.Reason = reason
	a.record(request, nil)
}

// outageReason explains a request that has a run in its way only because of an outage. For a true overlap it is "".
func (a *admission) outageReason(request *trigger.Request, inWay *store.Run) string {
	switch {
	case a.outage.isSilent(inWay.Owner):
		return "Missed: the server with the run before it stopped answering"
	case foundTogether(inWay):
		return a.missedReason(request)
	default:
		return a.outage.reason(request.DueAt, a.now)
	}
}
