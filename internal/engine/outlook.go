package engine

import (
	"time"

	"belfry/internal/store"
)

// recordEvery is how often a row grows while its trigger is paused or passing a day off.
const recordEvery = time.Minute

// outlook says when the engine must next look at the trigger, and when it next runs; each is 0 for never.
// extending says that the last time did not run.
func (s *situation) outlook(extending bool) (wake, next store.Millis) {
	if s.plan.exhausted(s.started) {
		return 0, 0
	}
	first, ok := firstTime(s.plan.Plan, s.through)
	if !ok {
		return 0, 0
	}
	wake, next = s.plan.due(store.At(first.At)), store.At(first.At)
	if first.Skip != "" {
		next = s.nextRun()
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

func (s *situation) nextRun() store.Millis {
	for t := range s.plan.Runs(s.through.Time()) {
		return store.At(t.At)
	}
	return 0
}
