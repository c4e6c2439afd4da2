package importer

import (
	"bytes"
	"fmt"
	"sort"
	"sync"

	"belfry/internal/flow"
	"belfry/internal/packed"
)

// blockBytes is how much JSON is packed together. The jobs of one file are much alike, so they pack to a twentieth.
const blockBytes = 256 << 10

// A shelf keeps a file's documents packed. Unpacked, those of the largest crontab would take several hundred MiB.
// It is quickest read in order.
type shelf struct {
	blocks []block
	// loose is the documents that follow the last block, one JSON each.
	loose      [][]byte
	looseBytes int
	count      int

	// mu guards the block that was last read: its first position and its documents.
	mu        sync.Mutex
	openFirst int
	open      [][]byte
}

// A block is the JSON of consecutive documents, a line each.
type block struct {
	first int
	data  []byte
}

var lineEnd = []byte("\n")

// add returns the document's position.
func (s *shelf) add(doc flow.Document) int {
	encoded := doc.JSON()
	s.loose = append(s.loose, encoded)
	s.looseBytes += len(encoded)
	s.count++
	if s.looseBytes >= blockBytes {
		// The copy leaves behind the room that packing had to spare.
		data := bytes.Clone(packed.Pack(bytes.Join(s.loose, lineEnd)))
		s.blocks = append(s.blocks, block{first: s.count - len(s.loose), data: data})
		s.loose = nil
		s.looseBytes = 0
	}
	return s.count - 1
}

func (s *shelf) document(position int) flow.Document {
	encoded, err := s.encoded(position)
	var doc flow.Document
	if err == nil {
		doc, err = flow.Decode(encoded)
	}
	if err != nil {
		panic(fmt.Errorf("an imported flow cannot be read back: %w", err)) // it was read back before it was added
	}
	return doc
}

func (s *shelf) encoded(position int) ([]byte, error) {
	if firstLoose := s.count - len(s.loose); position >= firstLoose {
		return s.loose[position-firstLoose], nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if position < s.openFirst || position >= s.openFirst+len(s.open) {
		next := sort.Search(len(s.blocks), func(i int) bool { return s.blocks[i].first > position })
		lines, err := packed.Unpack(s.blocks[next-1].data)
		if err != nil {
			return nil, err
		}
		s.openFirst = s.blocks[next-1].first
		s.open = bytes.Split(lines, lineEnd)
	}
	return s.open[position-s.openFirst], nil
}

// Document returns a copy of what the job became.
func (f Flow) Document() flow.Document { return f.shelf.document(f.position) }

// rewrite edits the document of each flow, in order.
func (r *Result) rewrite(edit func(index int, doc *flow.Document)) {
	edited := &shelf{}
	for i := range r.Flows {
		f := &r.Flows[i]
		doc := f.Document()
		edit(i, &doc)
		f.shelf = edited
		f.position = edited.add(doc)
	}
}
