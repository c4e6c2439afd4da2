package app

import "belfry/internal/runner"

// Received returns $.trigger, $.fire and $.planned as the run saw them, by name.
func (r Run) Received() map[string]any {
	return runner.Values(r.Document, runner.Fire{
		Trigger: r.TriggerName, Source: string(r.Source),
		ScheduledAt: r.ScheduledAt.Time(), Previous: r.PreviousAt.Time(), LastSuccess: r.LastSuccessAt.Time(),
	}, nil)
}
