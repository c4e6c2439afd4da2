package scheduled

import (
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// An Era is the part of a question for which one version was live.
type Era struct {
	schedule.Question
	Version int64
	// Plan is the trigger's in that version, without max_runs. It is nil if the version has no such schedule.
	Plan *schedule.Plan
	// Words sums up the schedule.
	Words   string
	MaxRuns int
}

// Eras divides a question about a trigger among its flow's activations, oldest first.
func (p Past) Eras(row *store.Trigger, activations []*store.Activation, q schedule.Question) ([]Era, error) {
	var eras []Era
	for i, activation := range activations {
		end := p.Now
		if i+1 < len(activations) {
			end = activations[i+1].At
		}
		part, overlaps := q.Within((activation.At + 1).Time(), end.Time())
		if !overlaps {
			continue
		}
		version, err := p.Reader.Version(activation.VersionID)
		if err != nil {
			return nil, err
		}
		era := Era{Question: part, Version: version.Number}
		if t := p.compileVersion(row, version, activation.At); t != nil {
			era.Plan = t.plan.Unlimited()
			era.Words = schedule.Summary(t.definition)
			era.MaxRuns = t.plan.Policy().MaxRuns
		}
		eras = append(eras, era)
	}
	return eras, nil
}
