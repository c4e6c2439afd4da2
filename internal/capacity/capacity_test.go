package capacity

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func isOpen(turn <-chan struct{}) bool {
	select {
	case <-turn:
		return true
	default:
		return turn == nil
	}
}

func TestAHolderThatNeverLetsGoLeavesSlotsForOthers(t *testing.T) {
	for limit, want := range map[int]int{1: 1, 2: 1, 8: 7, 64: 56} {
		s := NewSlots[int](limit)
		taken := 0
		for range 100 {
			if s.Take(0) == nil {
				taken++
			}
		}
		others := 0
		for s.Take(others+1) == nil {
			others++
		}
		if taken != want || others != limit-want {
			t.Errorf("of %d slots, one holder got %d and others %d", limit, taken, others)
		}
	}
}

func TestAFreeSlotGoesToWhoeverHasFewestAndThenWaitedLongest(t *testing.T) {
	s := NewSlots[string](0)
	var places []*Place[string]
	for _, key := range []string{"busy", "busy", "busy", "first", "second"} {
		places = append(places, s.Take(key))
	}
	for limit, want := range [][]int{1: {0}, 2: {0, 3}, 3: {0, 3, 4}, 4: {0, 3, 4}, 5: {0, 1, 3, 4}} {
		s.Resize(limit)
		var served []int
		for i, place := range places {
			if isOpen(place.turn) {
				served = append(served, i)
			}
		}
		if !slices.Equal(served, want) {
			t.Errorf("with %d slots, %v are served", limit, served)
		}
	}
}

func TestGivingUpLosesNoSlot(t *testing.T) {
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	s := NewSlots[int](1)
	for i := range 100 {
		s.Take(0)
		place := s.Take(1)
		if i%2 == 0 {
			s.Release(0)
		}
		if s.Await(canceled, "", place) == nil {
			s.Release(1)
		}
		if i%2 != 0 {
			s.Release(0)
		}
		if s.used != 0 || len(s.holders) != 0 || len(s.waiting) != 0 {
			t.Fatalf("%d slots are used by %d holders", s.used, len(s.holders))
		}
	}
}

// Each run keeps what it reserves and then asks for more, which would deadlock a plain semaphore.
func TestRunsThatHoldMemoryAndWaitForMoreAllFinishNearTheBudget(t *testing.T) {
	const limit, largest, steps = 100 << 20, 60 << 20, 3
	type run struct {
		Account
		asked       *Reservation
		steps, kept int
	}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := NewMemory(limit)
		var runs []*run
		for range 30 {
			runs = append(runs, &run{Account: Account{Memory: m}})
		}
		for len(runs) > 0 {
			random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
			i := slices.IndexFunc(runs, func(r *run) bool {
				return r.asked == nil && isOpen(r.Gate()) || r.asked != nil && isOpen(r.asked.Turn)
			})
			if i < 0 {
				t.Fatalf("seed %d: %d runs wait for one another", seed, len(runs))
			}
			switch r := runs[i]; {
			case r.asked != nil:
				r.kept += r.asked.Bytes() / 2
				r.Add(r.asked.Bytes() / 2)
				r.asked.Release()
				r.asked = nil
			case r.steps < steps:
				r.steps++
				r.asked = r.Reserve(2 + random.IntN(largest>>random.IntN(8)))
			default:
				r.Add(-r.kept)
				runs = slices.Delete(runs, i, i+1)
			}
			if m.Used() > limit+steps*largest {
				t.Fatalf("seed %d: %d MiB are held", seed, m.Used()>>20)
			}
		}
		if m.Used() != 0 {
			t.Fatalf("seed %d: %d bytes were never given back", seed, m.Used())
		}
	}
}

func TestAModestNeedPassesALineOfLargeOnes(t *testing.T) {
	m := NewMemory(1 << 30)
	granted := 0
	for range 50 {
		if (&Account{Memory: m}).Reserve(70<<20).Turn == nil {
			granted++
		}
	}
	modest := &Account{Memory: m}
	if granted != 2 || modest.Gate() != nil || modest.Reserve(1<<20).Turn != nil {
		t.Errorf("%d large ones were granted, or the modest one waits", granted)
	}
}

func TestNoRunBeginsWhileTheBudgetIsSpent(t *testing.T) {
	m := NewMemory(100)
	holder := &Account{Memory: m}
	holder.Add(100)
	gate := (&Account{Memory: m}).Gate()
	if isOpen(gate) || holder.Gate() != nil {
		t.Fatal("a newcomer may begin, or the holder may not go on")
	}
	holder.Add(-1)
	if !isOpen(gate) {
		t.Error("the newcomer still waits")
	}
}

func TestASpoolGivesDataBackAndShowsNoneOfIt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "spool")
	spool := NewSpool(dir)
	file := spool.NewFile()
	if !file.Append([]byte("a password, ")) || !file.Append([]byte("and more")) {
		t.Fatal("it took nothing")
	}
	onDisk, _ := os.ReadFile(file.path)
	data, err := file.Bytes()
	if err != nil || string(data) != "a password, and more" || len(onDisk) != len(data) || bytes.Contains(onDisk, []byte("password")) {
		t.Errorf("it gave %q and %v from %q", data, err, onDisk)
	}
	file.Remove()
	spool.NewFile().Append([]byte("left by a crash"))
	NewSpool(dir).Tidy(0)
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%d files are left", len(left))
	}
}
