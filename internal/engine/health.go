package engine

import (
	"sync"
	"time"

	"belfry/internal/ledger"
)

// Health says whether the engine is doing its job.
type Health struct {
	// Turning is true from the loop's first turn until the server stops.
	Turning bool
	// Trouble says why the engine cannot work at present, or is "". It keeps trying.
	Trouble string
	Since   time.Time
	// Running is how many runs this server has in hand.
	Running int
}

// An activity is one of the engine's services, each of which fails and recovers by itself.
type activity int

const (
	firing activity = iota
	committing
	leasing
)

var activityWords = [...]string{firing: "cannot start runs", committing: "cannot store results", leasing: "cannot reach the database"}

type health struct {
	mu       sync.Mutex
	turning  bool
	troubles [len(activityWords)]Health
	// stallEnded is when the last stall was over.
	stallEnded ledger.Millis
}

// shortestStall is how long trouble must last to be blamed for a time that did not run. One failed attempt is simply repeated.
const shortestStall = time.Second

func (h Health) isStall(now time.Time) bool {
	return h.Trouble != "" && now.Sub(h.Since) >= shortestStall
}

// lastStall is the last instant at which the database kept this server from working, or 0.
func (e *Engine) lastStall() ledger.Millis {
	e.health.mu.Lock()
	defer e.health.mu.Unlock()
	now := e.store.Now()
	for _, trouble := range e.health.troubles {
		if trouble.isStall(now) {
			return ledger.At(now)
		}
	}
	return e.health.stallEnded
}

// Health reports how the engine is doing.
func (e *Engine) Health() Health {
	e.health.mu.Lock()
	defer e.health.mu.Unlock()
	var report Health
	for _, trouble := range e.health.troubles {
		if trouble.Trouble != "" {
			report = trouble
		}
	}
	report.Turning = e.health.turning
	report.Running = e.active.size()
	return report
}

func (e *Engine) setTurning(turning bool) {
	e.health.mu.Lock()
	defer e.health.mu.Unlock()
	e.health.turning = turning
}

// report notes how an activity's last attempt went, and logs when that changes.
func (e *Engine) report(of activity, err error) {
	e.health.mu.Lock()
	defer e.health.mu.Unlock()
	trouble := &e.health.troubles[of]
	switch {
	case err != nil && trouble.Trouble == "":
		*trouble = Health{Trouble: activityWords[of] + ": " + err.Error(), Since: e.store.Now()}
		e.log.Error("the engine "+activityWords[of]+" and will keep trying", "error", err)
	case err == nil && trouble.Trouble != "":
		e.log.Info("the engine recovered", "from", activityWords[of], "after", e.store.Now().Sub(trouble.Since).Round(time.Millisecond))
		if trouble.isStall(e.store.Now()) {
			e.health.stallEnded = e.now()
		}
		*trouble = Health{}
	}
}
