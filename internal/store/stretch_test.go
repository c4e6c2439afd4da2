package store_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

func stretchOf(instants []ledger.Millis) *store.Run {
	var times ledger.Times
	for _, at := range instants {
		times = times.Add(at)
	}
	row := new(store.Run)
	row.SetTimes(times)
	return row
}

func TestAStretchKeepsEachOfItsTimesAsItGrowsAndIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		instants := []ledger.Millis{1000}
		for range 1 + random.IntN(30) {
			instants = append(instants, instants[len(instants)-1]+[]ledger.Millis{0, 10, 10, 10, 25}[random.IntN(5)])
		}
		split := 1 + random.IntN(len(instants)-1)
		row := stretchOf(instants[:split])
		row.Join(stretchOf(instants[split:]))

		from := ledger.Millis(990 + random.IntN(200))
		to := from + ledger.Millis(1+random.IntN(200))
		want := slices.DeleteFunc(slices.Clone(instants), func(at ledger.Millis) bool { return at < from || at >= to })
		var got []ledger.Millis
		if part := row.Within(from, to); part != nil {
			times, exact := part.Times()
			got = slices.Collect(times.All())
			if !exact || part.Count != int64(len(got)) {
				t.Fatalf("%+v is not exact", part)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("[%d, %d) of %v is %v", from, to, instants, got)
		}
	}
}

func FuzzSpacing(f *testing.F) {
	f.Add("0,10,3 5,0,2", int64(5), int64(25))
	f.Add("0,99999999999999,99999999999999", int64(3), int64(7))
	f.Fuzz(func(t *testing.T, spacing string, count, length int64) {
		row := store.Run{PlannedAt: 1000, LastPlannedAt: 1000 + ledger.Millis(length%1e12), Count: count % 1e9, Spacing: spacing}
		times, _ := row.Times()
		if got := times.Between(1000, ledger.Forever).Count(); got != max(row.Count, 1) {
			t.Errorf("%+v has %d times", row, got)
		}
	})
}
