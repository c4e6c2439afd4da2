package runner

import "encoding/json"

const notInTime = "not stored, as the server stopped first"

var lostInCrash = json.RawMessage(`"… ` + notInTime + ` …"`)

// AppendWithin is AppendJSON for a record that takes no more than limit bytes, and otherwise reports false.
// It spares itself the encoding of most that are too large.
func (r Record) AppendWithin(out []byte, limit int) ([]byte, bool) {
	size := r.shownSize() + len(r.Sealed) + len(r.Reading) + len(r.Remembered)
	if r.output != nil {
		size += r.outputSize
	}
	if size > limit {
		return out, false
	}
	longer := r.AppendJSON(out)
	return longer, len(longer)-len(out) <= limit
}

// Brief returns the record without what is only there for people to look at. A run goes on from it just the same.
func (r Record) Brief() Record {
	r.Log = logEnd(r.Log, notInTime)
	if !r.onlyShown {
		return r
	}
	if len(r.Input) > smallField || r.input != nil && len(appendData(nil, "", nil, r.input)) > smallField {
		r.Input = lostInCrash
		r.input = nil
	}
	if len(r.Output) > smallField || r.output != nil && r.outputSize > smallField {
		r.Output = lostInCrash
		r.output = nil
	}
	return r
}
