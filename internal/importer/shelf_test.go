package importer

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"belfry/internal/flow"
)

func TestAShelfGivesEachDocumentBackAndHoldsLittle(t *testing.T) {
	const count = 1500
	description := strings.Repeat("two\nlines ", 100)
	s := &shelf{}
	for i := range count {
		s.add(flow.Document{Name: fmt.Sprint(i), Description: description})
	}
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(count) {
		if doc := s.document(i); doc.Name != fmt.Sprint(i) || doc.Description != description {
			t.Fatalf("at %d is %+v", i, doc)
		}
	}
	held := s.looseBytes
	for _, b := range s.blocks {
		held += cap(b.data)
	}
	if held > blockBytes+count*len(description)/20 {
		t.Errorf("it holds %d bytes", held)
	}
}
