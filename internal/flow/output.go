package flow

import "slices"

// ErrorField is where the output of a step that failed says why.
const ErrorField = "error"

// OutputFields lists the fields of the step's output after a success. It is nil where that is a list or nothing.
func (s *Step) OutputFields() []string {
	if s.ForEach != "" {
		return nil
	}
	return s.attemptFields()
}

// FailureFields lists the fields of the step's output after a failure. With for_each, they are of the item that failed.
func (s *Step) FailureFields() []string {
	fields := s.attemptFields()
	if slices.Contains(fields, ErrorField) {
		return fields
	}
	return append(slices.Clip(fields), ErrorField)
}

func (s *Step) attemptFields() []string {
	if s.Spec == nil {
		return nil
	}
	return s.Spec.Outputs()
}

// An Arrival says by which of an earlier step's outcomes a run can come to a later one.
type Arrival struct {
	AfterSuccess bool
	AfterFailure bool
}

// Arrival finds the ways from one step to another, given the graph's Before of the later one.
func (d Document) Arrival(earlier, later int, before []bool) Arrival {
	leadsThere := func(id string) bool {
		i := d.StepIndex(id)
		return i == later || i >= 0 && before[i]
	}
	var arrival Arrival
	step := &d.Steps[earlier]
	for _, outcome := range step.Outcomes() {
		switch {
		case !slices.ContainsFunc(*outcome.Targets, leadsThere):
		case outcome.Targets == &step.OnError:
			arrival.AfterFailure = true
		default:
			arrival.AfterSuccess = true
		}
	}
	return arrival
}

// Fields lists what the later step may name of the earlier one's output.
func (a Arrival) Fields(earlier *Step) []string {
	if a.AfterFailure {
		return earlier.FailureFields()
	}
	return earlier.OutputFields()
}
