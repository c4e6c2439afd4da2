package upkeep_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/internal/upkeep"
)

const day = 24 * time.Hour

// A world is a database with a clock that the test moves.
type world struct {
	*testing.T
	options store.Options
	store   *store.Store
	now     time.Time
	lastID  int64
}

func eachWorld(t *testing.T, test func(*world)) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		w := &world{T: t, now: time.Date(2027, 3, 9, 12, 0, 0, 0, time.UTC)}
		options.Now = func() time.Time { return w.now }
		w.options, w.store = options, storetest.Open(t, options)
		test(w)
	})
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(change func(*store.EngineTx) error) {
	w.must(w.store.WriteAsEngine(w.Context(), change))
}

func (w *world) flow(slug, live, draft string) (f *store.Flow) {
	w.write(func(tx *store.EngineTx) (err error) {
		w.must(tx.CreateFlow(slug))
		f, err = tx.LockFlow(slug)
		w.must(err)
		version := &store.Version{FlowID: f.ID, Number: 1, Document: live}
		w.must(tx.AddVersion(version))
		f.LiveVersionID = version.ID
		return errors.Join(tx.SaveFlow(f), tx.SaveDraft(f.ID, []byte(draft)))
	})
	return f
}

// add stores rows that were planned, and unless unfinished ended, this long ago.
func (w *world) add(f *store.Flow, age time.Duration, runs ...*store.Run) {
	var records []*store.StepRecord
	for _, run := range runs {
		w.lastID++
		run.ID, run.RuleHash, run.FlowID, run.PlannedAt = w.lastID, w.lastID, f.ID, ledger.At(w.now.Add(-age))
		if run.Source == "" {
			run.Source = ledger.Scheduled
		}
		if !run.Status.Unfinished() && run.FinishedAt == 0 {
			run.FinishedAt = run.PlannedAt
		}
		records = append(records, &store.StepRecord{RunID: run.ID, Data: []byte("{}")})
	}
	w.write(func(tx *store.EngineTx) error {
		_, err := tx.AddRuns(runs)
		return errors.Join(err, tx.SaveStepRecords(records), tx.Tally(runs, ledger.At(w.now)))
	})
}

// sweep returns the sorted reasons of the rows that are left.
func (w *world) sweep() string {
	w.must(upkeep.Sweep(w.Context(), w.store))
	runs, err := w.store.Read(w.Context()).Runs(store.RunFilter{}, store.RunPosition{}, ledger.Forever, 10_000)
	w.must(err)
	var reasons []string
	for _, run := range runs {
		reasons = append(reasons, run.Reason)
	}
	slices.Sort(reasons)
	return fmt.Sprint(reasons)
}

func (w *world) rows() map[string]int {
	counts := map[string]int{}
	_, err := store.DumpTo(w.Context(), w.options, func(table string, rows store.Rows) error {
		counts[table] = 0
		for _, err := range rows {
			w.must(err)
			counts[table]++
		}
		return nil
	})
	w.must(err)
	return counts
}

func TestRunsAreKeptAsLongAsTheirFlowSays(t *testing.T) {
	eachWorld(t, func(w *world) {
		usual, brief, long := w.flow("usual", `{"name":"u"}`, `{"keep":"1s"}`), w.flow("brief", `{"keep":"1h"}`, `{}`), w.flow("long", `{"keep":"365d"}`, `{}`)
		w.add(usual, 29*day, &store.Run{Status: ledger.Succeeded, Reason: "success-29d"})
		w.add(usual, 31*day, &store.Run{Status: ledger.Succeeded}, &store.Run{Status: ledger.Failed, Reason: "failure-31d"})
		w.add(usual, 91*day, &store.Run{Status: ledger.Missed}, &store.Run{Status: ledger.Waiting, Reason: "unfinished"},
			&store.Run{Status: ledger.Succeeded, Source: ledger.Backfill, FinishedAt: ledger.At(w.now.Add(-day)), Reason: "backfilled"})
		w.add(brief, 2*time.Hour, &store.Run{Status: ledger.Failed})
		w.add(brief, time.Minute, &store.Run{Status: ledger.Succeeded, Reason: "brief-1m"})
		w.add(long, 300*day, &store.Run{Status: ledger.Succeeded, Reason: "long-300d"})
		open := &store.Run{Status: ledger.Skipped, Reason: "open"}
		w.add(brief, day, open)
		w.write(func(tx *store.EngineTx) error {
			return tx.AddTrigger(&store.Trigger{FlowID: brief.ID, VersionID: 1, WakeAt: ledger.Forever, StretchID: open.ID})
		})
		if got, want := w.sweep(), "[backfilled brief-1m failure-31d long-300d open success-29d unfinished]"; got != want {
			w.Errorf("kept %s, want %s", got, want)
		}
	})
}

func TestEachTriggerKeepsItsLatestRowsWhateverTheirAge(t *testing.T) {
	eachWorld(t, func(w *world) {
		usual, brief, deleted := w.flow("usual", `{}`, `{}`), w.flow("brief", `{"keep":"7d"}`, `{}`), w.flow("deleted", `{}`, `{}`)
		for _, f := range []*store.Flow{usual, brief, deleted} {
			w.add(f, 900*day, &store.Run{Status: ledger.Succeeded, Version: 1, TriggerID: 1, Reason: f.Slug + "-yearly"},
				&store.Run{Status: ledger.Succeeded, Reason: "draft"})
			for age := range 260 {
				status := []ledger.Status{ledger.Succeeded, ledger.Failed}[age%2]
				w.add(f, time.Duration(100+age)*day, &store.Run{Status: status, Version: 1, TriggerID: 2, Reason: fmt.Sprint(100 + age)})
			}
		}
		deleted.DeletedAt = ledger.At(w.now)
		w.write(func(tx *store.EngineTx) error { return tx.SaveFlow(deleted) })
		var want []string
		for age := range store.KeptRows {
			want = append(want, fmt.Sprint(100+age))
		}
		if got := w.sweep(); got != fmt.Sprint(append(want, "usual-yearly")) {
			w.Errorf("kept %s", got)
		}
	})
}

func TestOnlySnapshotsThatNothingNeedsAreDropped(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flow("a", `{}`, `{}`)
		unused, ran, onTrial, newest := &store.Version{FlowID: f.ID}, &store.Version{FlowID: f.ID}, &store.Version{FlowID: f.ID}, &store.Version{FlowID: f.ID}
		w.write(func(tx *store.EngineTx) error {
			return errors.Join(tx.AddVersion(unused), tx.AddVersion(ran), tx.AddVersion(onTrial), tx.AddVersion(newest),
				tx.AddTrigger(&store.Trigger{FlowID: f.ID, Trial: true, VersionID: onTrial.ID}))
		})
		w.add(f, day, &store.Run{Status: ledger.Succeeded, Source: ledger.Manual, VersionID: ran.ID})
		w.sweep()
		for id, kept := range map[int64]bool{unused.ID: false, ran.ID: true, onTrial.ID: true, newest.ID: true, f.LiveVersionID: true} {
			if _, err := w.store.Read(w.Context()).Version(id); (err == nil) != kept {
				w.Errorf("version %d: kept should be %v, but reading it gives %v", id, kept, err)
			}
		}
	})
}

func TestADeletedFlowLeavesNothingBehindInTheEnd(t *testing.T) {
	eachWorld(t, func(w *world) {
		empty := w.rows()
		f := w.flow("gone", `{}`, `{}`)
		var runs []*store.Run
		for range 450 {
			runs = append(runs, &store.Run{Status: ledger.Failed, Version: 1})
		}
		w.add(f, time.Hour, runs...)
		w.must(upkeep.RollUp(w.Context(), w.store))
		f.DeletedAt = ledger.At(w.now)
		w.write(func(tx *store.EngineTx) error { return tx.SaveFlow(f) })
		if w.sweep(); w.rows()["runs"] != len(runs) {
			w.Errorf("its runs went before their time: %v", w.rows())
		}
		w.now = w.now.Add(401 * day)
		w.sweep()
		w.sweep()
		empty["rollups"]++ // the total of all time
		if got := w.rows(); fmt.Sprint(got) != fmt.Sprint(empty) {
			w.Errorf("rows left:\n got %v\nwant %v", got, empty)
		}
	})
}
