package capacity

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestAFlowThatKeepsItsPortionsLeavesAsMuchForOthers(t *testing.T) {
	p := NewPortions(160)
	var portions [][]*Portion
	for flow, want := range []int{8, 4, 2, 1, 1, 1} {
		portions = append(portions, nil)
		granted := 0
		for range 20 {
			portion := p.Take(int64(flow), 10)
			portions[flow] = append(portions[flow], portion)
			if isOpen(portion.Turn) {
				granted++
			}
		}
		if granted != want {
			t.Errorf("flow %d got %d portions, want %d", flow, granted, want)
		}
	}
	last := portions[5]
	last[1].Release()
	last[0].Release()
	if !isOpen(last[2].Turn) || isOpen(last[3].Turn) {
		t.Error("a portion that came free did not go to the next in line alone")
	}
}

func TestLargeBodiesWaitWithTheirSendersAndHoldUpNoOthers(t *testing.T) {
	uploads := NewUploads()
	large := strings.Repeat("x", SmallData)
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	var dones []func()
	read := func(flow int64, body string) bool {
		data, done, err := uploads.Read(impatient, flow, strings.NewReader(body+"past the limit"), len(body))
		if errors.Is(err, context.Canceled) {
			return false
		}
		if err != nil || string(data) != body {
			t.Fatalf("read %d of %d bytes: %v", len(data), len(body), err)
		}
		dones = append(dones, done)
		return true
	}
	for read(1, large) {
		if len(dones) >= mostUploads {
			t.Fatal("one flow has all the uploads")
		}
	}
	if !read(1, "small") || !read(2, large) {
		t.Error("a small body, or another flow's, was kept waiting")
	}
	dones[0]()
	dones[1]()
	if !read(1, large) {
		t.Error("uploads that were done made no room")
	}
}
