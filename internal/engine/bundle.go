package engine

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"

	"belfry/internal/runner"
	"belfry/internal/store"
)

// A bundler keeps track of this server's bundles. Each is a sequence of entries, and they are read in order.
// Once a run's rows have caught up, a voidEntry in the same transaction says so. It belongs to the committer's goroutine.
type bundler struct {
	owner int64
	// next is the Seq of the next bundle, and oldest that of the first which is still stored.
	next, oldest int64
	// firstOf has the executions whose rows are behind their bundles, and the first bundle that each needs.
	firstOf map[*execution]int64
	// scratch and packed are room for a bundle before and after compression, kept while there is pressure.
	scratch, packed []byte
}

// A packing is what one commit does to the bundles.
type packing struct {
	// added has no Data if there is nothing to add.
	added store.Bundle
	// oldest is the first bundle to keep, and trims says that there are earlier ones.
	oldest int64
	trims  bool
}

// pack counts nothing as stored, so a commit that fails can be packed again. Its result lasts until the next call.
func (b *bundler) pack(owner int64, group []*progress) *packing {
	if owner != b.owner {
		*b = bundler{owner: owner, firstOf: map[*execution]int64{}}
	}
	entries := b.scratch[:0]
	caughtUp := map[*execution]bool{}
	addsRecords := false
	for _, p := range group {
		_, behind := b.firstOf[p.of]
		switch {
		case p.lost:
		case p.bundled:
			entries = appendRecords(entries, p.run.ID, p.records)
			addsRecords = true
		case behind:
			entries = appendFramed(entries, func(out []byte) []byte { return appendEntry(out, voidEntry, p.run.ID, 0) })
			caughtUp[p.of] = true
		}
	}
	packed := &packing{added: store.Bundle{Owner: owner, Seq: b.next}, oldest: b.oldest}
	if len(caughtUp) > 0 {
		packed.oldest = b.oldestNeeded(caughtUp)
		packed.trims = packed.oldest > b.oldest
	}
	if addsRecords || len(caughtUp) > 0 && packed.oldest < b.next {
		b.packed = s2.Encode(b.packed[:cap(b.packed)], entries)
		packed.added.Data = b.packed
	}
	b.scratch = entries
	if len(b.firstOf) == len(caughtUp) && !addsRecords {
		b.scratch = nil
		b.packed = nil
	}
	return packed
}

func (b *bundler) oldestNeeded(caughtUp map[*execution]bool) int64 {
	oldest := b.next
	for x, first := range b.firstOf {
		if !caughtUp[x] {
			oldest = min(oldest, first)
		}
	}
	return oldest
}

func (p *packing) store(tx *store.EngineTx) error {
	if p.trims {
		if err := tx.DeleteBundles(p.added.Owner, p.oldest); err != nil {
			return err
		}
	}
	if p.added.Data == nil {
		return nil
	}
	return tx.SaveBundle(&p.added)
}

// stored follows a commit that succeeded.
func (b *bundler) stored(packed *packing, group []*progress) {
	for _, p := range group {
		_, behind := b.firstOf[p.of]
		if p.lost || !p.bundled {
			delete(b.firstOf, p.of)
		} else if !behind {
			b.firstOf[p.of] = packed.added.Seq
		}
	}
	b.oldest = packed.oldest
	if packed.added.Data != nil {
		b.next++
	}
}

func appendRecords(entries []byte, runID int64, records []runner.Record) []byte {
	for i := range records {
		entries = appendFramed(entries, func(out []byte) []byte {
			return records[i].AppendJSON(appendEntry(out, recordEntry, runID, records[i].Seq))
		})
	}
	return entries
}

const frameSize = 4

// appendFramed appends an entry after its length.
func appendFramed(out []byte, appendEntry func([]byte) []byte) []byte {
	start := len(out)
	out = appendEntry(append(out, make([]byte, frameSize)...))
	binary.BigEndian.PutUint32(out[start:], uint32(len(out)-start-frameSize))
	return out
}

// unpack adds a bundle's entries to trails.
func unpack(bundle *store.Bundle, into trails) error {
	rest, err := s2.Decode(nil, bundle.Data)
	if err != nil {
		return errDamagedLeftover
	}
	for len(rest) > 0 {
		if len(rest) < frameSize {
			return errDamagedLeftover
		}
		end := frameSize + int64(binary.BigEndian.Uint32(rest))
		if end > int64(len(rest)) {
			return errDamagedLeftover
		}
		into.add(rest[frameSize:end])
		rest = rest[end:]
	}
	return nil
}
