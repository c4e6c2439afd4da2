package engine

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"

	"belfry/internal/runner"
)

// An entryKind is the first byte of an entry in the marks or in a bundle. The run's ID and a number follow it,
// and for some kinds a record's JSON. Bundles outlast an upgrade, so the values never change.
type entryKind byte

const (
	// claimedEntry begins a trail. Its number is how many records the run had.
	claimedEntry entryKind = 'c'
	// walkedEntry says that the runner was given the run.
	walkedEntry entryKind = 'w'
	// voidEntry says that the run's earlier entries no longer count.
	voidEntry entryKind = 'v'
	// The number of the rest is a record's Seq. A briefEntry lacks what is only for showing.
	recordEntry  entryKind = 'r'
	briefEntry   entryKind = 's'
	begunEntry   entryKind = 'b'
	unbegunEntry entryKind = 'u'
)

func appendEntry(out []byte, kind entryKind, runID int64, number int) []byte {
	out = append(out, byte(kind))
	out = binary.BigEndian.AppendUint64(out, uint64(runID))
	return binary.BigEndian.AppendUint32(out, uint32(number))
}

const entryHeadSize = 1 + 8 + 4

// A trail is what a dead server's marks, or its bundles, say of one run.
type trail struct {
	// claimed says that the trail reaches back to the run's claim, so what it does not mention did not happen.
	claimed        bool
	recordsAtClaim int
	walked         bool
	// records has the last entry for each Seq, and begun whether that attempt may have had an effect.
	records map[int][]byte
	begun   map[int]bool
}

// trails are by run.
type trails map[int64]*trail

func (ts trails) add(entry []byte) {
	if len(entry) < entryHeadSize {
		return
	}
	kind := entryKind(entry[0])
	runID := int64(binary.BigEndian.Uint64(entry[1:]))
	number := int(binary.BigEndian.Uint32(entry[9:]))
	t := ts[runID]
	if t == nil || kind == claimedEntry || kind == voidEntry {
		t = &trail{records: map[int][]byte{}, begun: map[int]bool{}}
		ts[runID] = t
	}
	switch kind {
	case claimedEntry:
		t.claimed = true
		t.recordsAtClaim = number
	case walkedEntry:
		t.walked = true
	case recordEntry, briefEntry:
		t.records[number] = entry
	case begunEntry, unbegunEntry:
		t.begun[number] = kind == begunEntry
	}
}

// untouched reports whether a trail, which may be nil, shows that a new run was only waiting in line.
func (t *trail) untouched() bool { return t != nil && t.claimed && t.recordsAtClaim == 0 && !t.walked }

// unbegun lists, by Seq, the records in a claimed trail whose attempts surely had no effect.
func (t *trail) unbegun() []int {
	var seqs []int
	for seq := range t.records {
		if !t.begun[seq] {
			seqs = append(seqs, seq)
		}
	}
	return seqs
}

// overlay brings the run's records up to a trail, which may be nil, and notes those that it changes.
func (x *execution) overlay(t *trail, changed notebook) {
	if t == nil {
		return
	}
	for seq, entry := range t.records {
		var record runner.Record
		if err := json.Unmarshal(entry[entryHeadSize:], &record); err != nil {
			x.fault = errDamagedLeftover
			return
		}
		i, found := slices.BinarySearchFunc(x.records, seq, func(r runner.Record, seq int) int { return cmp.Compare(r.Seq, seq) })
		switch {
		case !found:
			x.records = slices.Insert(x.records, i, record)
		case entryKind(entry[0]) == briefEntry && x.records[i].Status == record.Status:
			continue // it was stored in full
		default:
			x.records[i] = record
		}
		changed.Note(record)
	}
}
