package marks

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"
)

const (
	// The header is the file's stamp and then the two positions.
	startAt    = 32
	endAt      = 40
	headerSize = 48
	lengthSize = 4
)

// A ring is a header and then entries, each after its length, which wrap around at the end.
// Positions only grow, and each moves in one store, so the process may die between any two instructions.
type ring []byte

// start is the position of the oldest entry, and end that of the next to be added.
func (r ring) start() *atomic.Uint64 { return (*atomic.Uint64)(unsafe.Pointer(&r[startAt])) }
func (r ring) end() *atomic.Uint64   { return (*atomic.Uint64)(unsafe.Pointer(&r[endAt])) }

func (r ring) capacity() uint64 { return uint64(len(r) - headerSize) }

func (r ring) write(position uint64, data []byte) {
	body := r[headerSize:]
	written := copy(body[position%r.capacity():], data)
	copy(body, data[written:])
}

func (r ring) read(position uint64, into []byte) {
	body := r[headerSize:]
	read := copy(into, body[position%r.capacity():])
	copy(into[read:], body)
}

func (r ring) add(entry []byte) {
	size := uint64(lengthSize + len(entry))
	if size > r.capacity() {
		r.clear()
		return
	}
	var length [lengthSize]byte
	end := r.end().Load()
	for end+size-r.start().Load() > r.capacity() {
		start := r.start().Load()
		r.read(start, length[:])
		next := start + lengthSize + uint64(binary.LittleEndian.Uint32(length[:]))
		r.start().Store(min(next, end))
	}
	binary.LittleEndian.PutUint32(length[:], uint32(len(entry)))
	r.write(end, length[:])
	r.write(end+lengthSize, entry)
	r.end().Store(end + size)
}

// clear moves on to the beginning of the next lap.
func (r ring) clear() {
	end := r.end().Load()
	if r.start().Load() == end && end%r.capacity() == 0 {
		return
	}
	next := (end/r.capacity() + 1) * r.capacity()
	r.start().Store(next)
	r.end().Store(next)
}

// entries returns copies, and whether they fit the positions.
func (r ring) entries() (entries [][]byte, whole bool) {
	start := r.start().Load()
	end := r.end().Load()
	if start >= end {
		return nil, true
	}
	if end-start > r.capacity() {
		return nil, false
	}
	rest := make([]byte, end-start)
	r.read(start, rest)
	for len(rest) >= lengthSize {
		length := uint64(binary.LittleEndian.Uint32(rest))
		rest = rest[lengthSize:]
		if length > uint64(len(rest)) {
			return nil, false
		}
		entries = append(entries, rest[:length])
		rest = rest[length:]
	}
	if len(rest) > 0 {
		return nil, false
	}
	return entries, true
}
