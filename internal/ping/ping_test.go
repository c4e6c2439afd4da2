package ping

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"belfry/internal/ledger"
)

func TestParse(t *testing.T) {
	for ending, want := range map[string]Signal{"": Success, "0": Success, "007": Failure, "255": Failure, "Fail": Failure, "start ": Start, "log": Log} {
		if p, err := Parse(ending, "123E4567-E89B-12D3-A456-426614174000"); err != nil || p.Signal != want || p.RID[3] != 'e' {
			t.Errorf("%q gave %+v, %v", ending, p, err)
		}
	}
	for ending, want := range map[string]error{"256": ErrExitCode, "-1": ErrExitCode, "99999999999999999999": ErrExitCode, "done": ErrUnknownSignal} {
		if _, err := Parse(ending, ""); !errors.Is(err, want) {
			t.Errorf("%q gave %v", ending, err)
		}
	}
	if _, err := Parse("", "run-1"); !errors.Is(err, ErrRID) {
		t.Errorf("a rid that is no UUID gave %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("17", "123e4567-e89b-12d3-a456-426614174000")
	f.Fuzz(func(t *testing.T, ending, rid string) {
		p, err := Parse(ending, rid)
		if err != nil {
			return
		}
		if len(p.RID) != 0 && len(p.RID) != 36 || p.ExitCode != nil && (*p.ExitCode == 0) != (p.Signal == Success) {
			t.Errorf("%q and %q gave %+v", ending, rid, p)
		}
	})
}

func TestGapsAreExactlyWhatNoSpanCovers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	span := func() Span {
		from := ledger.Millis(random.IntN(40))
		return Span{from, from + ledger.Millis(random.IntN(20))}
	}
	covers := func(spans []Span, at ledger.Millis) bool {
		return slices.ContainsFunc(spans, func(s Span) bool { return s.From <= at && at < s.Until })
	}
	for range 2000 {
		wait := span()
		listened := []Span{span(), span(), span(), span()}[:random.IntN(5)]
		gaps := GapsIn(wait, listened)
		for at := range ledger.Millis(60) {
			if covers(gaps, at) != (covers([]Span{wait}, at) && !covers(listened, at)) {
				t.Fatalf("%v less %v gave %v", wait, listened, gaps)
			}
		}
	}
}

func TestAMonitorStaysSmallAndLeavesNoJobOpen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var m Monitor
	s := Situation{Now: 1, Grace: time.Minute}
	seen := map[*Job]bool{}
	for i := range 3000 {
		s.Now += ledger.Millis(random.IntN(5000))
		m.Expire(s.Now)
		if i%7 == 0 {
			m.Await(int64(i), s.Now, s.Now.Add(s.Grace))
			s.Last = s.Now
		}
		m.Hear(Ping{Signal: Signal(random.IntN(4)), RID: []string{"", string(rune('a' + i/3))}[random.IntN(2)], Body: "x"}, s)
		for _, job := range m {
			seen[job] = true
		}
		m.Forget(s.Now)
		if len(m) > m.countOpen()+mostClosed {
			t.Fatalf("it remembers %d jobs", len(m))
		}
	}
	m.Expire(s.Now.Add(s.Grace))
	for job := range seen {
		if job.Open() {
			t.Fatalf("%+v was forgotten or outlived its grace", job)
		}
	}
}
