package runner

import (
	"maps"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/secret"
)

// Values returns $ as a run with these records sees it, for showing: secrets are masked, and
// $.secrets is left out. So is whatever an invalid trigger cannot give.
func Values(doc flow.Document, fire Fire, records []Record) map[string]any {
	program := Program{triggers: triggersOf(doc)}
	root, _, _ := program.trigger(fire.Trigger).values(fire, func(...string) bool { return true })
	if fire.Request != "" {
		root["trigger"], _ = secret.Conceal(root["trigger"])
	}
	root["request"], _ = fire.shownRequest()
	histories := map[string]history{}
	for _, record := range records {
		histories[record.Step] = append(histories[record.Step], record)
	}
	steps := map[string]any{}
	for id, records := range histories {
		step := &flow.Step{}
		if i := doc.StepIndex(id); i >= 0 {
			step = &doc.Steps[i]
		}
		if output, found := records.shownOutput(step); found {
			steps[id] = output
		}
	}
	root["steps"] = steps
	if seen, found := latestReading(records); found {
		root["state"] = plainValue(seen.Shown(), nil)
	}
	return root
}

// shownOutput is a step's output as far as it has come.
func (h history) shownOutput(step *flow.Step) (output any, found bool) {
	outputs := map[int]any{}
	for _, records := range h.byItem() {
		last := records[len(records)-1]
		itemOutput, ended := last.shownOutput(step)
		if last.gaveUp() && (!step.ContinuesAfterItemError() || last.EndsStep) {
			return itemOutput, true
		}
		if ended {
			outputs[*last.Item] = itemOutput
		}
	}
	list := []any{}
	for _, index := range slices.Sorted(maps.Keys(outputs)) {
		list = append(list, outputs[index])
	}
	if len(list) > 0 || step.ForEach != "" && h[len(h)-1].Status == Succeeded {
		return list, true
	}
	for _, record := range slices.Backward(h) {
		if output, ended := record.shownOutput(step); ended {
			return output, true
		}
	}
	return nil, false
}

func (r *Record) shownOutput(step *flow.Step) (output any, ended bool) {
	switch {
	case r.gaveUp():
		return failureOutput(step.FailureFields(), plainValue(r.Output, r.output), r.Error), true
	case r.Status == Succeeded:
		return plainValue(r.Output, r.output), true
	}
	return nil, false
}
