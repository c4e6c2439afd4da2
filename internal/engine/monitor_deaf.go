package engine

import (
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/internal/store"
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

// A witness tells whether Belfry would have heard a ping. It reads the other servers once, and only if it must.
type witness struct {
	change *Change
	others []*store.Replica
}

// whyDeaf says why a ping between two instants may have been lost, or is "".
func (w *witness) whyDeaf(from, until ledger.Millis) (string, error) {
	c := w.change
	e := c.engine
	since := func(instant ledger.Millis) bool { return from <= instant && instant <= c.now }
	var why string
	switch {
	case since(e.lastStall()):
		return noDatabase, nil
	case c.outage.startedAfter(from, c.now):
		why = notRunning
	case c.now.Sub(until) > judgedWithin || since(ledger.Millis(e.deafAt.Load())):
		return notWorking, nil
	case e.config.Role == store.WorkerRole:
		why = "no server that takes pings was running throughout"
	default:
		return "", nil
	}
	heard, err := w.anotherListened(from, until)
	if heard {
		return "", err
	}
	return why, err
}

func (w *witness) anotherListened(from, until ledger.Millis) (_ bool, err error) {
	if w.others == nil {
		w.others, err = w.change.tx.Replicas()
	}
	e := w.change.engine
	return slices.ContainsFunc(w.others, func(other *store.Replica) bool {
		// One that was last seen before this server started may be the very process that this one replaces.
		alive := other.SeenAt > e.upSince && other.SeenAt >= until.Add(-leaseTerm/2)
		return alive && other.Role != store.WorkerRole && other.StartedAt <= from
	}), err
}
