package ping

import (
	"slices"
	"time"

	"belfry/internal/ledger"
)

const (
	// MostOpen is how many of a monitor's jobs may be awaited or running at once.
	MostOpen = 1000
	// mostClosed is how many of the others it remembers.
	mostClosed = 100
	// A job that has ended is remembered for retries of its pings, and one that has not in case it still does.
	endedKept   = 10 * time.Minute
	overdueKept = 72 * time.Hour
)

// A State is where a Job stands. The numbers are stored.
type State int

// The states. A job is open in the first two, which have a deadline.
const (
	Awaited State = iota + 1
	Running
	Ended
	// Unheard is for a job that was still awaited at its deadline, and Overdue for one that was still running.
	Unheard
	Overdue
)

// A Job is one run of what a monitor watches, and has one row in the ledger.
type Job struct {
	// Row is 0 for a new job off schedule, until the engine has numbered it.
	Row   int64 `json:"row"`
	State State `json:"state"`
	// Since is when it was planned, started or ended, whichever came last.
	Since    ledger.Millis `json:"since"`
	Deadline ledger.Millis `json:"deadline,omitempty"`
	RID      string        `json:"rid,omitempty"`
	// Failed and Digest tell of the ping that ended it.
	Failed bool   `json:"failed,omitempty"`
	Digest uint32 `json:"digest,omitempty"`
}

// Open reports whether the job's row has yet to get an outcome.
func (j *Job) Open() bool { return j.State == Awaited || j.State == Running }

// A Monitor is the jobs of one trigger that a ping may still be about, oldest first.
type Monitor []*Job

// Await adds a planned time. Past MostOpen, the oldest that is awaited gets no more time.
func (m *Monitor) Await(row int64, at, deadline ledger.Millis) {
	if m.countOpen() >= MostOpen {
		i := slices.IndexFunc(*m, func(j *Job) bool { return j.State == Awaited && j.Deadline > at })
		if i >= 0 {
			(*m)[i].Deadline = at
		}
	}
	*m = append(*m, &Job{Row: row, State: Awaited, Since: at, Deadline: deadline})
}

func (m Monitor) countOpen() int {
	open := 0
	for _, j := range m {
		if j.Open() {
			open++
		}
	}
	return open
}

// Deadline is the earliest of the open jobs', or 0.
func (m Monitor) Deadline() ledger.Millis {
	var earliest ledger.Millis
	for _, j := range m {
		if j.Open() && (earliest == 0 || j.Deadline < earliest) {
			earliest = j.Deadline
		}
	}
	return earliest
}

// Expire closes the open jobs whose deadline has come, and returns them.
func (m Monitor) Expire(now ledger.Millis) []*Job {
	var expired []*Job
	for _, j := range m {
		if !j.Open() || j.Deadline > now {
			continue
		}
		if j.State == Awaited {
			j.State = Unheard
		} else {
			j.State = Overdue
		}
		expired = append(expired, j)
	}
	return expired
}

// GiveUpBefore drops the overdue jobs that started before an instant, unless a rid can still name them.
func (m *Monitor) GiveUpBefore(instant ledger.Millis) {
	*m = slices.DeleteFunc(*m, func(j *Job) bool { return j.State == Overdue && j.RID == "" && j.Since < instant })
}

// Forget drops the jobs that no ping can be about any more. The newest stays, for a late ping or log.
func (m *Monitor) Forget(now ledger.Millis) {
	kept := make(Monitor, 0, len(*m))
	closed := 0
	for i, j := range slices.Backward(*m) {
		switch {
		case j.Open():
		case i == len(*m)-1 || closed < mostClosed && j.worthKeeping(now):
			closed++
		default:
			continue
		}
		kept = append(kept, j)
	}
	slices.Reverse(kept)
	*m = kept
}

func (j *Job) worthKeeping(now ledger.Millis) bool {
	if j.State == Overdue {
		return now.Sub(j.Since) < overdueKept
	}
	// Without a rid, only the newest job's last ping can be told for a retry.
	return j.RID != "" && now.Sub(j.Since) < endedKept
}

// newest returns the last job that is wanted, or nil.
func (m Monitor) newest(wanted func(*Job) bool) *Job {
	for _, j := range slices.Backward(m) {
		if wanted(j) {
			return j
		}
	}
	return nil
}
