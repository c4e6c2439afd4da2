package flow

import "slices"

// An AddressedSpec is that of a kind of trigger which outsiders reach at a secret address.
type AddressedSpec interface {
	// AddressRoot is the path that the secret follows, with a slash at each end.
	AddressRoot() string
}

// A SecretSpec is that of a kind of trigger which may use a stored secret. Naming one takes the same right as in a step.
type SecretSpec interface {
	// SecretName is "" if the trigger uses none.
	SecretName() string
}

// AddressRoot is the path under which the trigger has a secret address, or "" if it has none.
// The secret is no part of a document, so that exports and copies never hold it.
func (t Trigger) AddressRoot() string {
	if addressed, ok := t.Spec.(AddressedSpec); ok {
		return addressed.AddressRoot()
	}
	if t.Monitor {
		return PingRoot
	}
	return ""
}

// TakesRequests reports whether some trigger brings its runs a $.request.
func (d Document) TakesRequests() bool {
	return slices.ContainsFunc(d.Triggers, func(t Trigger) bool { return !t.IsSchedule() && t.AddressRoot() != "" })
}

// TriggerByID finds one of the document's triggers.
func (d Document) TriggerByID(id string) (Trigger, bool) {
	i := slices.IndexFunc(d.Triggers, func(t Trigger) bool { return t.ID == id })
	if i < 0 {
		return Trigger{}, false
	}
	return d.Triggers[i], true
}
