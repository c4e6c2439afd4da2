package runner

import (
	"encoding/json"
	"strings"
)

const (
	// maxStored bounds what a run stores only for people to look at. All of a run's records are read
	// to show it or to go on with it, and a for_each may make 10,000 of a megabyte each.
	maxStored = 64 << 20
	// smallField is what an input, an output or a log may hold even past that.
	smallField = 2 << 10

	notStored = "not stored, as this run's records are past the limit of 64 MiB"
)

var leftOut = json.RawMessage(`"… ` + notStored + ` …"`)

func (r *Record) shownSize() int { return len(r.Input) + len(r.Output) + len(r.Log) }

// limitStored thins a finished attempt's record once the run has stored enough. It spares an output that a
// later step reads, and a last failure, which someone will want to look into.
func (r *run) limitStored(t *task) {
	record := &t.record
	// Measuring means encoding, which for a run's first step is put off.
	if record.Seq == 0 {
		return
	}
	record.Input = appendData(nil, "", record.Input, record.input)
	record.input = nil
	record.Output = appendData(nil, "", record.Output, record.output)
	record.output = nil
	lastFailure := record.gaveUp() && !t.passesOver(record)
	if r.storedBytes+record.shownSize() > maxStored && !lastFailure {
		if len(record.Input) > smallField {
			record.Input = leftOut
		}
		if len(record.Output) > smallField && !t.outputRead {
			record.Output = leftOut
		}
		record.Log = logEnd(record.Log, notStored)
	}
	r.storedBytes += record.shownSize()
}

// logEnd cuts a log down to a small field, and says why.
func logEnd(log, why string) string {
	over := len(log) - smallField
	if over <= 0 {
		return log
	}
	return "… the start is " + why + " …\n" + strings.ToValidUTF8(log[over:], "")
}
