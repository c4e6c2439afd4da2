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
	// WakeAt is when a wait ends or the next attempt is due.
	WakeAt time.Time `json:"wake_at,omitzero"`

	// Input, Output, Error and Log have secrets and credentials masked.
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
	Error  string          `json:"error,omitempty"`
	Log    string          `json:"log,omitempty"`
	// Next is the outcome that the step took.
	Next []string `json:"next,omitempty"`
	// Sealed is, encrypted, what later steps are to see where masking changed it. It is not for showing.
	Sealed []byte `json:"sealed,omitempty"`
	// Learned holds, encrypted, lists of the credentials that the run first met in this attempt.
	Learned [][]byte `json:"learned,omitempty"`

	input, output step.Data
}

// MarshalJSON implements json.Marshaler.
func (r Record) MarshalJSON() ([]byte, error) { return r.AppendJSON(make([]byte, 0, 512)), nil }

// AppendJSON appends the record as it is stored. It is written out because every run pays for it.
func (r Record) AppendJSON(out []byte) []byte {
	out = strconv.AppendInt(append(out, `{"seq":`...), int64(r.Seq), 10)
	out = expression.AppendString(append(out, `,"step":`...), r.Step)
	if r.Item != nil {
		out = strconv.AppendInt(append(out, `,"item":`...), int64(*r.Item), 10)
	}
	out = strconv.AppendInt(append(out, `,"attempt":`...), int64(r.Attempt), 10)
	out = expression.AppendString(append(out, `,"status":`...), string(r.Status))
	out = appendTime(out, `,"started_at":"`, r.StartedAt)
	out = appendTime(out, `,"finished_at":"`, r.FinishedAt)
	out = appendTime(out, `,"wake_at":"`, r.WakeAt)
	out = appendData(out, `,"input":`, r.Input, r.input)
	out = appendData(out, `,"output":`, r.Output, r.output)
	if r.Error != "" {
		out = expression.AppendString(append(out, `,"error":`...), r.Error)
	}
	if r.Log != "" {
		out = expression.AppendString(append(out, `,"log":`...), r.Log)
	}
	if len(r.Next) > 0 {
		out = expression.AppendJSON(append(out, `,"next":`...), r.Next)
	}
	if len(r.Sealed) > 0 {
		out = append(base64.StdEncoding.AppendEncode(append(out, `,"sealed":"`...), r.Sealed), '"')
	}
	if len(r.Learned) > 0 {
		learned, _ := json.Marshal(r.Learned)
		out = append(append(out, `,"learned":`...), learned...)
	}
	return append(out, '}')
}

func appendTime(out []byte, field string, t time.Time) []byte {
	if t.IsZero() {
		return out
	}
	return append(t.UTC().AppendFormat(append(out, field...), time.RFC3339Nano), '"')
}

func appendData(out []byte, field string, encoded json.RawMessage, data step.Data) []byte {
	if len(encoded) > 0 {
		return append(append(out, field...), encoded...)
	}
	if appender, ok := data.(step.Appender); ok {
		return appender.AppendJSON(append(out, field...))
	}
	if data != nil {
		if value := data.Value(); value != nil {
			return expression.AppendJSON(append(out, field...), value)
		}
	}
	return out
}

// shown returns an input or an output as a plain value, encoded yet or not.
func shown(encoded json.RawMessage, data step.Data) any {
	if data != nil {
		return data.Value()
	}
	value, _ := expression.FromJSON(encoded)
	return value
}

// holdsList reports whether this is the record of a for_each as a whole, with its list.
func (r *Record) holdsList(n *node) bool {
	return n.forEach != nil && r.Item == nil && (len(r.Input) > 0 || r.input != nil)
}

// gaveUp reports whether the attempt failed and none is to follow.
func (r *Record) gaveUp() bool { return r.Status == Failed && r.WakeAt.IsZero() }

// cutOff reports whether the attempt never came to a result.
func (r *Record) cutOff() bool {
	return r.Status == Running || r.Status == Interrupted || r.Status == Canceled
}
