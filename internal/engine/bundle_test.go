package engine

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"

	"belfry/internal/runner"
	"belfry/internal/store"
)

// A disk is the rows and bundles that a committer has stored.
type disk struct {
	bundler bundler
	rows    map[int64]notebook
	bundles map[int64]store.Bundle
}

func (d *disk) store(_ context.Context, group []*progress) error {
	packed := d.bundler.pack(1, group)
	if packed.trims {
		maps.DeleteFunc(d.bundles, func(seq int64, _ store.Bundle) bool { return seq < packed.oldest })
	}
	if packed.added.Data != nil {
		d.bundles[packed.added.Seq] = store.Bundle{Data: slices.Clone(packed.added.Data)}
	}
	for _, p := range group {
		for _, record := range p.records {
			if !p.bundled {
				d.rows[p.run.ID].Note(record)
			}
		}
	}
	d.bundler.stored(packed, group)
	return nil
}

// recovered is the state of each run's records after a crash.
func (d *disk) recovered(t *testing.T) map[int64]string {
	bundled := trails{}
	for _, seq := range slices.Sorted(maps.Keys(d.bundles)) {
		if err := unpack(new(d.bundles[seq]), bundled); err != nil {
			t.Fatal(err)
		}
	}
	states := map[int64]string{}
	for id, rows := range d.rows {
		x := &execution{records: rows.inOrder()}
		x.overlay(bundled[id], notebook{})
		states[id] = stateOf(x.records)
	}
	return states
}

func (n notebook) inOrder() (records []runner.Record) {
	for _, seq := range slices.Sorted(maps.Keys(n)) {
		records = append(records, n[seq])
	}
	return records
}

func stateOf(records []runner.Record) (state string) {
	for _, record := range records {
		state += record.Step + " "
	}
	return state
}

// A notedRun is an execution with each state that its records have had since its last sync was answered.
type notedRun struct {
	*execution
	latest   notebook
	possible []string
	syncing  <-chan error
	// syncedFrom is the place in possible at which that sync was asked for.
	syncedFrom int
}

func TestRowsAndBundlesAlwaysHoldAMomentSinceTheLastSync(t *testing.T) {
	bundlesSeen := 0
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		d := &disk{rows: map[int64]notebook{}, bundles: map[int64]store.Bundle{}}
		l := newCommitLog()
		l.store = d.store
		l.bundlesResults = seed%2 == 0
		var runs []*notedRun
		for id := range int64(5) {
			d.rows[id] = notebook{}
			runs = append(runs, &notedRun{execution: new(Engine).newExecution(&store.Run{ID: id}, &version{}), latest: notebook{}, possible: []string{""}})
		}
		for turn := range 150 {
			run := runs[random.IntN(len(runs))]
			record := runner.Record{Seq: max(len(run.latest)-random.IntN(3), 0), Step: strconv.Itoa(turn)}
			switch choice := random.IntN(20); {
			case choice < 10:
				note := l.note
				if choice == 0 {
					note = l.noteBulky
				}
				note(run.execution, record)
				run.latest.Note(record)
				run.possible = append(run.possible, stateOf(run.latest.inOrder()))
			case choice < 14 && run.syncing == nil:
				run.syncing = l.sync(run.execution)
				run.syncedFrom = len(run.possible) - 1
			default:
				l.starting = random.IntN(4) > 0
				l.lastBundled = time.Time{}
				l.commitUntilStored(t.Context(), l.after(linger*time.Duration(random.IntN(2))))
				bundlesSeen += len(d.bundles)
				checkDisk(t, d, runs)
			}
		}
		l.commitUntilStored(t.Context(), l.after(longestDeferral))
		if len(d.bundles)+len(d.bundler.firstOf) > 0 {
			t.Fatalf("seed %d: %d bundles are left once the rows have caught up", seed, len(d.bundles))
		}
	}
	if bundlesSeen == 0 {
		t.Error("nothing was bundled, so this proved nothing")
	}
}

func checkDisk(t *testing.T, d *disk, runs []*notedRun) {
	t.Helper()
	states := d.recovered(t)
	for id, run := range runs {
		if run.syncing != nil {
			if len(run.syncing) == 0 {
				t.Fatal("a sync was not answered by the next commit")
			}
			run.possible = run.possible[run.syncedFrom:]
			run.syncing = nil
		}
		if state := states[int64(id)]; !slices.Contains(run.possible, state) {
			t.Fatalf("run %d would be recovered as %q, want one of %q", id, state, run.possible)
		}
	}
}

func TestADamagedBundleIsRefused(t *testing.T) {
	entries := appendRecords(nil, 1, []runner.Record{{Step: "a"}})
	cut := store.Bundle{Data: s2.Encode(nil, entries[:len(entries)-1])}
	for _, bundle := range []store.Bundle{cut, {Data: []byte("not a bundle")}} {
		if unpack(&bundle, trails{}) == nil {
			t.Errorf("%q was read", bundle.Data)
		}
	}
}
