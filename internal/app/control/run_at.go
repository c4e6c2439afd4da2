package control

import (
	"time"

	"belfry/internal/problem"
)

// callerClockSlack lets a caller whose clock is a little ahead send its own "now".
const callerClockSlack = 5 * time.Second

// checkTime refuses a live run for a time to come: that reads as scheduling it, and it would start at once.
func (r RunRequest) checkTime(now time.Time) error {
	if r.Draft || !r.At.After(now.Add(callerClockSlack)) {
		return nil
	}
	return problem.New("at", "%s is in the future, and a manual run starts at once. "+
		"To run the flow then, add a schedule for that time. To rehearse that time now, run the draft.", r.At.Format(time.RFC3339))
}
