package engine

import (
	"errors"
	"slices"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

const burstAt ledger.Millis = 60_000

func aheadOf(bursts ...store.Burst) *writeAhead {
	w := &writeAhead{}
	w.noteSurvey(bursts, 0, 0)
	return w
}

func TestALargerBurstIsWrittenEarlierUpToALimit(t *testing.T) {
	for size, lead := range map[int]time.Duration{1: 300 * time.Millisecond, 10_000: 1500 * time.Millisecond, 1_000_000: longestLead} {
		w := aheadOf(store.Burst{At: burstAt, Size: size})
		from := burstAt.Add(-lead)
		if b, next := w.burstToWrite(from - 1); b != nil || next != from {
			t.Errorf("%d runs are written from %d, want %d", size, next, from)
		}
		if b, _ := w.burstToWrite(from); b == nil {
			t.Errorf("%d runs are not written %v ahead", size, lead)
		}
	}
}

func TestALargeBurstIsSeenBehindASmallOne(t *testing.T) {
	w := aheadOf(store.Burst{At: burstAt - 1000, Size: 1}, store.Burst{At: burstAt, Size: 50_000})
	if b, _ := w.burstToWrite(burstAt - 5000); b == nil || b.At != burstAt {
		t.Errorf("the burst to write is %+v", b)
	}
}

func TestWritingGivesWayToWorkThatIsAboutToComeDue(t *testing.T) {
	const now = burstAt - 1000
	for name, expect := range map[string]func(*writeAhead, ledger.Millis){
		"a run":  func(w *writeAhead, due ledger.Millis) { w.otherWorkAt = due },
		"a hold": func(w *writeAhead, due ledger.Millis) { w.addHold(&hold{due: due}) },
	} {
		for due, writes := range map[ledger.Millis]bool{now + 10: false, now + 100: true} {
			w := aheadOf(store.Burst{At: burstAt, Size: 10_000})
			expect(w, due)
			if b, _ := w.burstToWrite(now); (b != nil) != writes {
				t.Errorf("with %s due in %d ms the burst to write is %+v", name, due-now, b)
			}
		}
	}
}

func TestAPartlyWrittenBurstGoesOnWhereItStopped(t *testing.T) {
	const now = burstAt - 1000
	w := aheadOf(store.Burst{At: burstAt, Size: 10_000})
	b, _ := w.burstToWrite(now)
	b.lookedAt(slices.Repeat([]*store.Trigger{{ID: 7}}, holdSize))
	w.noteSurvey([]store.Burst{{At: burstAt, Size: 1}}, now, 0)
	b, _ = w.burstToWrite(now)
	if b == nil || b.afterID != 7 {
		t.Fatalf("the burst to write is %+v", b)
	}
	b.lookedAt([]*store.Trigger{{ID: 8}})
	if b, next := w.burstToWrite(now); b != nil || next != ledger.Forever {
		t.Errorf("after its last page the burst to write is %+v", b)
	}
}

func TestHoldsAreReleasedEarliestFirstAndOutlastAFailure(t *testing.T) {
	w := aheadOf()
	w.addHold(&hold{due: 2000})
	w.addHold(&hold{due: 1000})
	err := w.releaseFirst(func(*hold) error { return errInjected })
	if !errors.Is(err, errInjected) || w.nextRelease() != 1000 {
		t.Errorf("after a failure the next release is at %d: %v", w.nextRelease(), err)
	}
	err = w.releaseFirst(func(*hold) error { return nil })
	if err != nil || w.nextRelease() != 2000 {
		t.Errorf("the next release is at %d: %v", w.nextRelease(), err)
	}
	w.forget()
	if w.nextRelease() != ledger.Forever || w.releasing.Load() {
		t.Error("a forgotten hold is still to be released")
	}
}

func TestTheLongLeadWaitsForEarlierHolds(t *testing.T) {
	w := &writeAhead{calm: true}
	w.noteSurvey([]store.Burst{{At: 8000, Size: 10_000}}, 2000, 0)
	w.addHold(&hold{due: 4000})
	if b, _ := w.burstToWrite(2000); b != nil {
		t.Error("it is written while its triggers may be under a hold")
	}
	_ = w.releaseFirst(func(*hold) error { return nil })
	if b, _ := w.burstToWrite(4001); b == nil {
		t.Error("it is not written once that hold is released")
	}
}
