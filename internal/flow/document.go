// Package flow is the flow document: its types, how it is read and written, and what makes it valid.
package flow

// Outcomes that end a run instead of naming a step.
const (
	ResolveSuccess = "RESOLVE_SUCCESS"
	ResolveError   = "RESOLVE_ERROR"
)

// A Document is a flow as the editor, the API, files and stored versions all hold it.
type Document struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Tags        []string  `json:"tags,omitempty"`
	Keep        string    `json:"keep,omitempty"`
	Operators   bool      `json:"operators,omitempty"`
	Lock        *Lock     `json:"lock,omitempty"`
	Alerts      []Alert   `json:"alerts,omitzero"`
	Inputs      Inputs    `json:"inputs,omitempty"`
	Triggers    []Trigger `json:"triggers,omitempty"`
	Steps       []Step    `json:"steps,omitempty"`
}
