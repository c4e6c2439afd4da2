package engine

import (
	"time"

	"belfry/internal/store"
)

// recordEvery is how often a row grows while its trigger is paused or passing a day off.
const recordEvery = time.Minute

// outlook says when the engine must next look at the trigger, and when it next runs; each is 0 for never.
// knownNext saves the search if it is still ahead. extending says that the last time did not run.
func (s *situation) outlook(knownNext store.Millis, extending bool) (wake, next store.Millis) {
	if limit := s.plan.Policy().MaxRuns; limit > 0 && s.started >= int64(limit) {
		return 0, 0
	}
	first, ok := firstTime(s.plan.Plan, s.through)
	if !ok {
		return 0, 0
	}
	wake, next = s.plan.due(store.At(first.At)), store.At(first.At)
	if first.Skip != "" {
		if next = knownNext; next <= s.through {
			next = s.nextRun()
		}
	}
	if !extending || s.plan.fromStart != nil {
		return wake, next
	}
	later := s.now.Add(recordEvery)
	if pause, paused := s.pauseAt(wake); paused {
		wake = max(wake, min(later, pause.Until))
	} else if next > 0 {
		wake = max(wake, min(later, next))
	}
	return wake, next
}

// nextRun searches past skipped times, for as long as a one-second rule needs to cross a long weekend.
func (s *situation) nextRun() store.Millis {
	const searchLimit = 5 * 86_400
	searched := 0
	for t := range s.plan.Times(s.through.Time()) {
		if t.Skip == "" {
			return store.At(t.At)
		}
		if searched++; searched == searchLimit {
			break
		}
	}
	return 0
}
