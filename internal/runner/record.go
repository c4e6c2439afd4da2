package runner

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"time"

	"belfry/internal/expression"
	"belfry/internal/step"
)

// A Record is one attempt at one step, or at one item of its for_each. A step with for_each also
// has a record without an Item, whose Input is the list.
//
// A record is stored as its JSON. Until then, Input and Output may be empty: encoding them is put
// off so that it does not delay the start of other runs.
type Record struct {
	// Seq numbers a run's records from 0. Noting a Seq again replaces that record.
	Seq     int    `json:"seq"`
	Step    string `json:"step"`
	Item    *int   `json:"item,omitempty"`
	Attempt int    `json:"attempt"`
	// Status is Waiting without a WakeAt for an attempt that is about to begin, and Failed with
	// one where another attempt is to follow.
	Status Status `json:"status"`

	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// HeardAt is set if a server learned only later that the attempt had finished.
	HeardAt time.Time `json:"heard_at,omitzero"`
	// WakeAt is when a wait ends or the next attempt is due.
	WakeAt time.Time `json:"wake_at,omitzero"`
	// QueuedFor is what the attempt last waited for, and QueuedMs how long it has waited in all.
	QueuedFor string `json:"queued_for,omitempty"`
	QueuedMs  int    `json:"queued_ms,omitempty"`

	// Input, Output, Error and Log have secrets and credentials masked.
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
	Error  string          `json:"error,omitempty"`
	Log    string          `json:"log,omitempty"`
	// Note says in a few words why an attempt that succeeded did nothing.
	Note string `json:"note,omitempty"`
	// Next is the outcome that the step took.
	Next []string `json:"next,omitempty"`
	// Handle is how a server finds the work of an attempt that outlives servers.
	Handle string `json:"handle,omitempty"`
	// EndsStep marks an item's failure that is the whole run's, and so is not passed over.
	EndsStep bool `json:"ends_step,omitempty"`
	// Reading is the flow's state as the run read it for this attempt, and Remembered what the attempt would put there.
	Reading    json.RawMessage `json:"reading,omitempty"`
	Remembered json.RawMessage `json:"remembered,omitempty"`
	// Sealed is, encrypted, what later steps are to see where masking changed it. It is not for showing.
	Sealed []byte `json:"sealed,omitempty"`
	// Learned holds, encrypted, lists of the credentials that the run first met in this attempt.
	Learned [][]byte `json:"learned,omitempty"`

	input, output step.Data
	// outputSize is roughly what output would take, and onlyShown says that the run never reads input or output back.
	outputSize int
	onlyShown  bool
}

// MarshalJSON implements json.Marshaler.
func (r Record) MarshalJSON() ([]byte, error) { return r.AppendJSON(make([]byte, 0, 512)), nil }

// AppendJSON appends the record as it is stored. It is written out because every run pays for it.
func (r Record) AppendJSON(out []byte) []byte {
	out = appendInt(out, `{"seq":`, r.Seq)
	out = appendText(out, `,"step":`, r.Step)
	if r.Item != nil {
		out = appendInt(out, `,"item":`, *r.Item)
	}
	out = appendInt(out, `,"attempt":`, r.Attempt)
	out = appendText(out, `,"status":`, string(r.Status))
	out = appendTime(out, `,"started_at":"`, r.StartedAt)
	out = appendTime(out, `,"finished_at":"`, r.FinishedAt)
	out = appendTime(out, `,"heard_at":"`, r.HeardAt)
	out = appendTime(out, `,"wake_at":"`, r.WakeAt)
	if r.QueuedFor != "" {
		out = appendText(out, `,"queued_for":`, r.QueuedFor)
		out = appendInt(out, `,"queued_ms":`, r.QueuedMs)
	}
	out = appendData(out, `,"input":`, r.Input, r.input)
	out = appendData(out, `,"output":`, r.Output, r.output)
	if r.Error != "" {
		out = appendText(out, `,"error":`, r.Error)
	}
	if r.Log != "" {
		out = appendText(out, `,"log":`, r.Log)
	}
	if r.Note != "" {
		out = appendText(out, `,"note":`, r.Note)
	}
	if len(r.Next) > 0 {
		out = append(out, `,"next":`...)
		out = expression.AppendJSON(out, r.Next)
	}
	if r.Handle != "" {
		out = appendText(out, `,"handle":`, r.Handle)
	}
	if r.EndsStep {
		out = append(out, `,"ends_step":true`...)
	}
	out = appendData(out, `,"reading":`, r.Reading, nil)
	out = appendData(out, `,"remembered":`, r.Remembered, nil)
	if len(r.Sealed) > 0 {
		out = append(out, `,"sealed":"`...)
		out = base64.StdEncoding.AppendEncode(out, r.Sealed)
		out = append(out, '"')
	}
	if len(r.Learned) > 0 {
		learned, _ := json.Marshal(r.Learned)
		out = appendData(out, `,"learned":`, learned, nil)
	}
	return append(out, '}')
}

func appendInt(out []byte, field string, n int) []byte {
	out = append(out, field...)
	return strconv.AppendInt(out, int64(n), 10)
}

func appendText(out []byte, field, text string) []byte {
	out = append(out, field...)
	return expression.AppendString(out, text)
}

func appendTime(out []byte, field string, t time.Time) []byte {
	if t.IsZero() {
		return out
	}
	out = append(out, field...)
	out = t.UTC().AppendFormat(out, time.RFC3339Nano)
	return append(out, '"')
}

// appendData appends an input or an output, encoded yet or not, unless there is none.
func appendData(out []byte, field string, encoded json.RawMessage, data step.Data) []byte {
	if len(encoded) > 0 {
		out = append(out, field...)
		return append(out, encoded...)
	}
	if appender, ok := data.(step.Appender); ok {
		out = append(out, field...)
		return appender.AppendJSON(out)
	}
	if data == nil {
		return out
	}
	value := data.Value()
	if value == nil {
		return out
	}
	out = append(out, field...)
	return expression.AppendJSON(out, value)
}

// plainValue returns an input or an output as a plain value, encoded yet or not.
func plainValue(encoded json.RawMessage, data step.Data) any {
	if data != nil {
		return data.Value()
	}
	value, _ := expression.FromExactJSON(encoded)
	return value
}

// holdsList reports whether this is the record of a for_each as a whole, with its list.
func (r *Record) holdsList(s *compiledStep) bool {
	return s.forEach != nil && r.Item == nil && (len(r.Input) > 0 || r.input != nil)
}

// waitedUntilDue reports whether the attempt was made earlier and had only to wait for its WakeAt.
func (r *Record) waitedUntilDue() bool { return r.Status != Failed && !r.WakeAt.IsZero() }

// gaveUp reports whether the attempt failed and none is to follow.
func (r *Record) gaveUp() bool { return r.Status == Failed && r.WakeAt.IsZero() }

// cutOff reports whether the attempt never came to a result.
func (r *Record) cutOff() bool {
	return r.Status == Running || r.Status == Interrupted || r.Status == Canceled
}
