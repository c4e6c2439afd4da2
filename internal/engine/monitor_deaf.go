package engine

import (
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/internal/trigger"
)

const (
	// A deadline that is found later than judgedWithin passed while Belfry was not working.
	judgedWithin = time.Minute
	// A sleep of the loop that lasts overslept shows that the process was frozen, or its machine suspended.
	overslept = 5 * time.Second

	notRunning = "Belfry was not running"
	noDatabase = "Belfry's database was full, locked or out of reach"
	notWorking = "Belfry's machine slept or was overloaded, its clock jumped or its database did not answer"
)

// noteDeaf records that this server may just have lost pings.
func (e *Engine) noteDeaf() { e.deafAt.Store(int64(e.now())) }

// noteSleep is given the host's time from before the loop slept. Only its wall clock counts a suspension.
func (e *Engine) noteSleep(began time.Time) {
	if time.Now().Round(0).Sub(began.Round(0)) > overslept {
		e.noteDeaf()
	}
}

func unwatched(why string) lapse {
	return lapse{status: ledger.Skipped, cause: ledger.CauseUnwatched, reason: "Not watched: " + why}
}

// skipUnwatched lets a monitor's times share a row if their grace passed long ago, without Belfry.
// The last keeps its own, as its job may yet report.
func (a *admission) skipUnwatched(requests []trigger.Request) {
	room := ping.MostOpen
	for i := range slices.Backward(requests) {
		request := &requests[i]
		recent := i == len(requests)-1 || request.At.Add(a.policy.Grace+judgedWithin) >= a.now
		why := notWorking
		switch {
		case request.Cause != "":
			continue
		case request.Displaced:
			why = "a calendar edit moved it into the past"
		case recent && room > 0 && !request.Uncounted:
			room--
			continue
		case a.outage.startedAfter(request.At, a.now):
			why = notRunning
		}
		request.Cause = ledger.CauseUnwatched
		request.Reason = unwatched(why).reason
	}
}

// Instants after now were read from a wrong clock.
func (o *outage) startedAfter(instant, now ledger.Millis) bool {
	return instant < o.upSince && o.upSince <= now
}
