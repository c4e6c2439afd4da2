package engine

import (
	"sync"

	"belfry/internal/marks"
	"belfry/internal/runner"
)

const (
	// smallRecord is the most that a bundle takes. A larger record is marked in brief.
	smallRecord = 8 << 10
	// largestMark keeps a few runs from crowding all others out of the file.
	largestMark = 64 << 10
)

// A marker writes what a lease's runs do to a file as it happens, well before the committer stores it.
// After the process dies, that tells the steps which were in flight from those that had ended or not begun.
// A nil marker writes nothing.
type marker struct {
	file *marks.File
}

func (e *Engine) newMarker() *marker {
	if e.config.MarksDir == "" || e.config.PagesOnly {
		return nil
	}
	file, err := marks.Create(e.config.MarksDir)
	if err != nil {
		e.log.Warn("cannot keep marks in the data folder, so a crash would interrupt more runs than were in flight", "error", err)
		return nil
	}
	return &marker{file: file}
}

// mark adds an entry without a record. After an error, the run must have no further effect.
func (m *marker) mark(kind entryKind, runID int64, number int) error {
	if m == nil {
		return nil
	}
	var room [entryHeadSize]byte
	return m.file.Append(appendEntry(room[:0], kind, runID, number))
}

// markClaimed comes before the claim is committed, so that there is no moment at which a run is claimed without a trail.
func markClaimed(executions []*execution) {
	for _, x := range executions {
		_ = x.marker.mark(claimedEntry, x.run.ID, x.recordCount()) // without it the run is merely in doubt
	}
}

var entryBuffers = sync.Pool{New: func() any { return new(make([]byte, 0, smallRecord)) }}

// note adds a record, and reports whether it is small. An error is left for the run's next mark to meet.
func (m *marker) note(runID int64, record *runner.Record) (small bool) {
	buffer := entryBuffers.Get().(*[]byte)
	defer entryBuffers.Put(buffer)
	entry, small := record.AppendWithin(appendEntry(*buffer, recordEntry, runID, record.Seq), smallRecord)
	if m == nil {
		return small
	}
	fits := small
	if !small {
		entry, fits = record.Brief().AppendWithin(appendEntry(*buffer, briefEntry, runID, record.Seq), largestMark)
	}
	if !fits {
		entry = appendEntry(*buffer, voidEntry, runID, 0)
	}
	_ = m.file.Append(entry)
	return small
}

// clear is for when no run is in hand.
func (m *marker) clear() {
	if m != nil {
		m.file.Clear()
	}
}

// close leaves the file for whoever recovers the lease's runs.
func (m *marker) close() {
	if m != nil {
		m.file.Close()
	}
}

// discard is for a marker that got no lease.
func (m *marker) discard() {
	if m != nil {
		m.file.Remove()
	}
}
