package engine

import (
	"fmt"

	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A run may be what crashes its server, as by using up the memory. All that were in flight at a crash look alike,
// so those that were at several become suspects, which go on one at a time. The innocent then end, and the guilty crash alone.
const (
	suspectAfter = 2
	// A suspect is set aside after one more crash with nothing else in flight, or after mostCrashes in any case.
	mostCrashes = 5

	suspectsQueue = "suspects"
	forTurnAlone  = "its turn among the runs that were in flight at repeated crashes"
	setAside      = "Set aside: the server crashed %s while this run was in flight, and it may be the cause. Resume it to try again"
)

func isSuspect(run *store.Run) bool { return run.Queue == suspectsQueue }

// countCrash is for the recovered runs that were in flight at a crash, before they are saved.
// others is how many more were, beside these.
func countCrash(inFlight []*execution, others int, now ledger.Millis) {
	alone := len(inFlight)+others == 1
	for _, x := range inFlight {
		run := &x.run
		if run.Finished() {
			continue
		}
		run.Crashes++
		guilty := isSuspect(run) && alone || run.Crashes >= mostCrashes
		switch {
		case guilty && x.detached:
			// It keeps its lock and its turn for as long as its work goes on elsewhere.
			run.Crashes = max(run.Crashes, mostCrashes)
		case guilty:
			finish(run, ledger.Interrupted, fmt.Sprintf(setAside, format.Plural(run.Crashes, "time")), now)
		case run.Crashes >= suspectAfter:
			run.Queue = suspectsQueue
		}
	}
}

// pendingSetAside is runner.Job's SetAside. Only a run with work elsewhere is unfinished after so many crashes.
func pendingSetAside(run *store.Run) string {
	if run.Crashes < mostCrashes {
		return ""
	}
	return fmt.Sprintf(setAside, "several times")
}

// excuse is for a run that was only queued at a crash, or following work elsewhere. However often that happens
// it counts once, so that a pause of everything still holds the run.
func excuse(run *store.Run) { run.Crashes = max(run.Crashes, 1) }

// clearSuspicion gives a run that a person resumes a fresh start. A suspect still goes on apart from the others.
func clearSuspicion(run *store.Run) { run.Crashes = 0 }

// queueAfterLine is where a run goes from a lock's line. There, only its count of crashes says that it is a suspect.
func (c *Change) queueAfterLine(run *store.Run) string {
	if run.Crashes >= suspectAfter {
		return suspectsQueue
	}
	return c.versions[run.VersionID].queue
}
