package flow

import "slices"

// A file in which no step has an outcome means its steps to run in the order listed. Parse writes that out as
// next, so nothing else needs to know. A stored draft whose steps are really not linked says so with next: [].

// linkInOrder gives each step of a document that has just been read the next that its place implies.
func (d *Document) linkInOrder() {
	written := slices.ContainsFunc(d.Steps, func(s Step) bool { return s.Next != nil || s.OnError != nil })
	if !written {
		for _, i := range d.impliedLinks() {
			d.Steps[i].Next = []string{d.Steps[i+1].ID}
		}
	}
	d.dropEmptyNext()
}

// impliedLinks lists the steps that would lead to the one below them if the document were read from a file.
// A step that a trigger names begins a sequence of its own.
func (d Document) impliedLinks() []int {
	hasOutcome := func(s Step) bool { return len(s.Next) > 0 || len(s.OnError) > 0 || s.Branches() }
	if len(d.Steps) < 2 || slices.ContainsFunc(d.Steps, hasOutcome) {
		return nil
	}
	var links []int
	for i := 1; i < len(d.Steps); i++ {
		id := d.Steps[i].ID
		begins := slices.ContainsFunc(d.Triggers, func(t Trigger) bool { return slices.Contains(t.Next, id) })
		if !begins && CheckStepID(id) == nil && d.StepIndex(id) == i {
			links = append(links, i-1)
		}
	}
	return links
}

func (d *Document) dropEmptyNext() {
	for i := range d.Steps {
		if len(d.Steps[i].Next) == 0 {
			d.Steps[i].Next = nil
		}
	}
}

// A writtenDocument is a Document that is ready to be encoded field by field.
type writtenDocument Document

// written keeps steps that are not linked from being read back as a sequence.
func (d Document) written() writtenDocument {
	if len(d.impliedLinks()) > 0 {
		d.Steps = slices.Clone(d.Steps)
		d.Steps[0].saysNoNext = true
	}
	return writtenDocument(d)
}

// MarshalJSON implements json.Marshaler.
func (d Document) MarshalJSON() ([]byte, error) { return encodeJSON(d.written()) }
