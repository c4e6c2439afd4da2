// Package flow is the flow document: its types, how it is read and written, and what makes it valid.
package flow

import "belfry/internal/schedule"

// Outcomes that end a run instead of naming a step.
const (
	ResolveSuccess = "RESOLVE_SUCCESS"
	ResolveError   = "RESOLVE_ERROR"
)

// A Document is a flow as the editor, the API, files and stored versions all hold it.
type Document struct {
	Name        string             `json:"name"`
	Description string             `json:"description,omitempty"`
	Tags        []string           `json:"tags,omitempty"`
	Keep        string             `json:"keep,omitempty"`
	Alerts      []Alert            `json:"alerts,omitzero"`
	Triggers    []schedule.Trigger `json:"triggers,omitempty"`
	Steps       []Step             `json:"steps,omitempty"`
}

// An Alert tells a channel when something goes wrong, and again when it recovers.
type Alert struct {
	When string `json:"when"`
	// After is a count or a duration, depending on When.
	After   string `json:"after,omitempty"`
	Channel string `json:"channel,omitempty"`
}

// A Step is one piece of work. Exactly one of the fields from HTTP to Placeholder is set.
type Step struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`

	HTTP        *HTTP          `json:"http,omitempty"`
	Command     *Command       `json:"command,omitempty"`
	Condition   *Condition     `json:"condition,omitempty"`
	Set         map[string]any `json:"set,omitzero"`
	Wait        *Wait          `json:"wait,omitempty"`
	Notify      *Notify        `json:"notify,omitempty"`
	Placeholder *Placeholder   `json:"placeholder,omitempty"`

	Timeout    string   `json:"timeout,omitempty"`
	Retry      *Retry   `json:"retry,omitempty"`
	Idempotent bool     `json:"idempotent,omitempty"`
	Sensitive  bool     `json:"sensitive,omitempty"`
	ForEach    string   `json:"for_each,omitempty"`
	Next       []string `json:"next,omitempty"`
	OnError    []string `json:"on_error,omitempty"`
}

// HTTP sends a request.
type HTTP struct {
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Query   map[string]string `json:"query,omitempty"`
	Body    string            `json:"body,omitempty"`
	JSON    any               `json:"json,omitempty"`
}

// Command runs a shell command. Run is never templated.
type Command struct {
	Run   string            `json:"run"`
	Shell string            `json:"shell,omitempty"`
	Dir   string            `json:"dir,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	Stdin string            `json:"stdin,omitempty"`
	// User is the account that it runs as. Empty is the server's own.
	User string `json:"user,omitempty"`
	// LeaveRunning lets what it starts in the background live on after it exits, as under cron.
	LeaveRunning bool `json:"leave_running,omitempty"`
}

// Condition chooses the outcome of its first true case, or Else.
type Condition struct {
	Cases []Case   `json:"cases,omitempty"`
	Else  []string `json:"else,omitempty"`
}

// A Case is one branch of a Condition.
type Case struct {
	If   string   `json:"if"`
	Next []string `json:"next,omitempty"`
}

// Wait holds its branch for a duration or until a time.
type Wait struct {
	For   string `json:"for,omitempty"`
	Until string `json:"until,omitempty"`
}

// Notify sends a message to a channel.
type Notify struct {
	Channel string `json:"channel"`
	Subject string `json:"subject,omitempty"`
	Message string `json:"message,omitempty"`
}

// A Placeholder stands for an imported step that has no equivalent. It blocks publishing.
type Placeholder struct {
	Was  string `json:"was"`
	Note string `json:"note,omitempty"`
}

// Retry repeats a step after a passing fault. Attempts counts the first; Delay doubles.
type Retry struct {
	Attempts int    `json:"attempts,omitempty"`
	Delay    string `json:"delay,omitempty"`
}
