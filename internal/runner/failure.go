package runner

import (
	"maps"

	"belfry/internal/flow"
)

// failureOutput is what an on_error branch reads of the step that failed. A timeout, for one,
// leaves no output, and its fields are then null.
func failureOutput(fields []string, output any, message string) map[string]any {
	failure := make(map[string]any, len(fields))
	for _, name := range fields {
		failure[name] = nil
	}
	if output, ok := output.(map[string]any); ok {
		maps.Copy(failure, output)
	}
	failure[flow.ErrorField] = message
	return failure
}

// mayBeAbsent reports whether a path into a step's output is null where it does not exist.
// An alarm cannot know how far a step got, nor which of the steps that lead to it has failed.
func (r *run) mayBeAbsent(id, field string) bool {
	i := r.program.index(id)
	if i < 0 || len(r.tasks[i].onError) == 0 {
		return false
	}
	t := &r.tasks[i]
	neverRan := !t.begun && r.handledFailure != ""
	return field == flow.ErrorField || t.record.gaveUp() || neverRan
}
