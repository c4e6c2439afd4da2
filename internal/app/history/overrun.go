package history

import (
	"context"
	"slices"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/schedule"
)

// An Overrun is a live trigger whose runs usually last longer than the time between them.
type Overrun struct {
	Trigger         schedule.Trigger
	Usual, Interval time.Duration
	Overlap         schedule.OverlapPolicy
}

// Overruns compares the median of each trigger's latest runs with its shortest interval.
func (s *Service) Overruns(ctx context.Context, who auth.Actor, f authoring.Flow) ([]Overrun, error) {
	const latest, fewest = 60, 3
	if err := access.Authorize(who, access.Read, access.Any); err != nil || f.Live == nil {
		return nil, err
	}
	runs, err := s.store.Read(ctx).RecentRuns([]int64{f.ID}, s.Instant(), latest)
	var overruns []Overrun
	for _, trigger := range flow.FiringSchedulesIn(f.Live.Triggers) {
		var lengths []time.Duration
		for _, run := range runs {
			if run.TriggerName == trigger.ID && run.Version > 0 && run.StartedAt > 0 && run.Finished() {
				lengths = append(lengths, run.FinishedAt.Sub(run.StartedAt))
			}
		}
		if len(lengths) < fewest {
			continue
		}
		plan, problems := schedule.Compile(trigger, s.flows.ScheduleEnv(ctx, f, trigger.ID))
		if problems != nil {
			continue
		}
		slices.Sort(lengths)
		if usual, interval := lengths[(len(lengths)-1)/2], shortestGap(plan); interval > 0 && usual > interval {
			overruns = append(overruns, Overrun{trigger, usual, interval, plan.Policy().Overlap})
		}
	}
	return overruns, err
}

// shortestGap is 0 if no rule repeats.
func shortestGap(plan *schedule.Plan) (shortest time.Duration) {
	for rule := range plan.Rules() {
		if gap := plan.ShortestGap(rule); gap > 0 && (shortest == 0 || gap < shortest) {
			shortest = gap
		}
	}
	return shortest
}
