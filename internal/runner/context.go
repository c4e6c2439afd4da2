package runner

import (
	"strconv"

	"belfry/internal/expression"
	"belfry/internal/step"
	"belfry/internal/zone"
)

// A Name is what people and other programs know a run by.
type Name struct {
	RunID int64
	Slug  string
}

// AddTo puts $.run and $.flow in $.
func (name Name) AddTo(root map[string]any, flowName, baseURL string) {
	id := strconv.FormatInt(name.RunID, 10)
	root["run"] = map[string]any{"id": int(name.RunID), "url": baseURL + "/runs/" + id}
	root["flow"] = map[string]any{"slug": name.Slug, "name": flowName}
}

// Variables implements step.Run.
func (r *run) Variables() []step.Pair {
	planned := r.job.Fire.ScheduledAt
	if loc, err := zone.Load(r.program.trigger(r.job.Fire.Trigger).timezone); err == nil {
		planned = planned.In(loc)
	}
	return []step.Pair{
		{Name: "BELFRY_RUN_ID", Value: strconv.FormatInt(r.job.Name.RunID, 10)},
		{Name: "BELFRY_RUN_FLOW", Value: r.job.Name.Slug},
		{Name: "BELFRY_RUN_PLANNED_AT", Value: expression.FormatTime(planned)},
	}
}
