package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/internal/trigger/manual"
)

// addVersionOf stores the inside of a YAML map as a version with one step. With the number 0 it is a draft.
func (r *rig) addVersionOf(c *Change, row *store.Flow, number int64, fields string) *store.Version {
	document, err := flow.Parse([]byte(`{name: F, steps: [{id: hit, http: {url: "http://127.0.0.1/"}}], ` + fields + "}"))
	r.must(err)
	version := &store.Version{FlowID: row.ID, Number: number, Document: string(document.JSON())}
	r.must(c.tx.AddVersion(version))
	return version
}

func (r *rig) publishFields(slug, fields string) (version *store.Version) {
	r.t.Helper()
	r.change(slug, func(c *Change, row *store.Flow) error {
		version = r.addVersionOf(c, row, row.LiveNumber+1, fields)
		row.LiveVersionID = version.ID
		row.LiveNumber = version.Number
		return c.Publish(row, version)
	})
	return version
}

// askOf starts a run of any flow by hand, by default of its live version.
func (r *rig) askOf(slug string, start manual.Start) (run *store.Run) {
	r.change(slug, func(c *Change, row *store.Flow) (err error) {
		if start.Version == nil {
			start.Version, err = c.tx.Version(row.LiveVersionID)
			r.must(err)
		}
		start.Document = &flow.Document{}
		batch, err := start.Batch(r.past(c))
		r.must(err)
		receipts, err := c.Submit(batch)
		r.must(err)
		run = receipts[0].Row
		return nil
	})
	return run
}

func (r *rig) reread(run *store.Run) *store.Run {
	stored, err := r.store.Read(r.t.Context()).Run(run.ID, ledger.Forever)
	r.must(err)
	return stored
}

// expectBegun compares the effects so far, in order of time, to lines such as "09:00 a": a time and a trigger.
func (r *rig) expectBegun(want ...string) {
	r.t.Helper()
	var got []string
	for _, e := range r.effects {
		got = append(got, strings.TrimSpace(e.at.Time().Format("15:04 ")+e.Trigger))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		r.t.Fatalf("runs began at %q, want %q", got, want)
	}
}

func (r *rig) publishLocked(slug, lock, clock string) *store.Version {
	return r.publishFields(slug, fmt.Sprintf("lock: %s, triggers: [{id: %s, rules: [{kind: days, time: %q}]}]", lock, slug, clock))
}

func eachLockRig(t *testing.T, test func(*rig)) {
	eachRig(t, "2027-01-04T08:59:00Z", func(r *rig) {
		r.runsTake(10 * time.Minute)
		test(r)
	})
}

func TestRunsGetALockInTheOrderOfAsking(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		r.publishLocked("c", "db", "09:02")
		r.publishLocked("a", "db", "09:00")
		r.publishLocked("b", "' DB '", "09:00")
		r.publishLocked("other", "cache", "09:01")
		r.runFor(2 * time.Minute)
		byHand := r.askOf("c", manual.Start{})
		r.runFor(3 * time.Minute)
		if waiting := r.reread(byHand); waiting.Status != ledger.Queued || waiting.QueuedFor != "the lock db" || r.engine.active.size() != 2 {
			r.t.Errorf("it is %s for %q, with %d runs in hand", waiting.Status, waiting.QueuedFor, r.engine.active.size())
		}
		r.runFor(time.Hour)
		r.expectBegun("09:00 a", "09:01 other", "09:10 b", "09:20", "09:30 c")
	})
}

func TestTheLowestLimitAmongHoldersApplies(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		for _, slug := range []string{"a", "b", "c", "d"} {
			r.publishLocked(slug, "{name: db, limit: 3}", "09:00")
		}
		r.publishLocked("alone", "db", "09:01")
		r.publishLocked("last", "{name: db, limit: 3}", "09:02")
		r.runFor(time.Hour)
		r.expectBegun("09:00 a", "09:00 b", "09:00 c", "09:10 d", "09:20 alone", "09:30 last")
	})
}

func TestAPausedWaiterIsPassedAndKeepsItsPlace(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		for _, slug := range []string{"a", "f", "x", "y"} {
			r.publishLocked(slug, "db", "09:00")
		}
		r.runFor(2 * time.Minute)
		r.pause(at("2027-01-04T09:15:00Z"))
		r.runFor(time.Hour)
		r.expectBegun("09:00 a", "09:10 x", "09:20 f", "09:30 y")
	})
}

func TestACancelADeletionAndACrashEachFreeALock(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		for _, slug := range []string{"a", "b", "c", "d", "e"} {
			r.publishLocked(slug, "db", "09:00")
		}
		r.runFor(2 * time.Minute)
		r.change("a", func(c *Change, _ *store.Flow) error {
			return c.Cancel(r.ledger(r.triggers()[0])[0], "Canceled")
		})
		r.runFor(time.Minute)
		r.change("c", (*Change).Remove)
		r.change("b", (*Change).Remove)
		r.runFor(time.Minute)
		r.down(time.Minute)
		r.runFor(time.Hour)
		r.expectBegun("09:00 a", "09:01 b", "09:02 d", "09:04 e")
	})
}

func TestAResumedRunWaitsForTheLockAgain(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		r.publishLocked("a", "{name: db, limit: 1}", "09:00")
		r.publishLocked("b", "db", "09:03")
		r.runFor(2 * time.Minute)
		r.down(time.Minute)
		r.runFor(2 * time.Minute)
		r.change("a", func(c *Change, _ *store.Flow) error {
			_, err := c.Resume(r.ledger(r.triggers()[0])[0], "someone")
			return err
		})
		r.runFor(time.Hour)
		r.expectBegun("09:00 a", "09:03 b", "09:13 a")
	})
}

func TestOlderVersionsDraftsAndTrialsTakeTheLiveLock(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		older := r.publishFields("a", "tags: [old]")
		r.publishLocked("a", "db", "09:00")
		var draft *store.Version
		r.change("a", func(c *Change, row *store.Flow) error {
			draft = r.addVersionOf(c, row, 0, `triggers: [{id: trial, rules: [{kind: days, time: "09:05"}]}]`)
			row.TrialUntil = c.now.Add(time.Hour)
			return c.SetTrial(row, draft)
		})
		r.runFor(2 * time.Minute)
		r.askOf("a", manual.Start{Version: older, Trigger: "older"})
		r.askOf("a", manual.Start{Version: draft, Trigger: "draft"})
		r.runFor(time.Hour)
		r.expectBegun("09:00 a", "09:10 older", "09:20 draft", "09:30 trial")
	})
}

func TestAPublishedLockAppliesToUnfinishedRunsAtOnce(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		r.publishLocked("going", "null", "09:00")
		r.publishLocked("holder", "old", "09:00")
		r.publishLocked("moved", "old", "09:00")
		r.publishLocked("late", "db", "09:02")
		r.runFor(2 * time.Minute)
		r.publishLocked("going", "db", "09:00")
		r.publishLocked("moved", "free", "09:00")
		r.runFor(time.Hour)
		r.expectBegun("09:00 going", "09:00 holder", "09:01 moved", "09:10 late")
	})
}

func TestRaisingALimitLetsWaitersGo(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		r.publishFields("a", "lock: db")
		for range 4 {
			r.askOf("a", manual.Start{})
		}
		r.runFor(time.Minute)
		r.publishFields("a", "lock: {name: db, limit: 3}")
		r.runFor(time.Hour)
		r.expectBegun("08:59", "09:00", "09:00", "09:09")
	})
}

func TestARunThatLacksRoomHoldsNoLock(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		r.engine.config.Capacity = 1
		r.publishLocked("a", "null", "09:00")
		r.publishLocked("b", "db", "09:01")
		r.runFor(5 * time.Minute)
		holders, err := r.store.Read(r.t.Context()).LockHolders([]string{"db"})
		if err != nil || len(holders) > 0 {
			r.t.Errorf("the holders are %v, %v", holders, err)
		}
		r.runFor(time.Hour)
		r.expectBegun("09:00 a", "09:10 b")
	})
}

func TestARunByHandCannotBeOvertakenOnItsWayIntoALine(t *testing.T) {
	url := storetest.PostgresURL(t)
	r := newRig(t, store.Options{URL: url}, at(nine))
	version := r.publishFields("a", "lock: db")
	ask := func(then func()) error {
		return r.engine.Change(t.Context(), func(_ *store.Tx, c *Change) error {
			batch, err := manual.Start{Version: version, Document: &flow.Document{}}.Batch(r.past(c))
			if err == nil {
				_, err = c.Submit(batch)
			}
			then()
			return err
		})
	}
	watcher, err := pgx.Connect(t.Context(), url)
	r.must(err)
	defer func() { r.must(watcher.Close(t.Context())) }()
	second := make(chan error, 1)
	r.must(ask(func() {
		go func() { second <- ask(func() {}) }()
		for blocked := false; !blocked && len(second) == 0; time.Sleep(time.Millisecond) {
			const query = "SELECT EXISTS (SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')"
			r.must(watcher.QueryRow(t.Context(), query).Scan(&blocked))
		}
		if len(second) > 0 {
			t.Error("the second run was in the line before the first")
		}
	}))
	r.must(<-second)
}

func TestAResumedSuspectWithALockIsSetAsideByOneMoreCrash(t *testing.T) {
	eachLockRig(t, func(r *rig) {
		r.repeatRecovered = true
		r.publishLocked("a", "db", "09:00")
		r.runFor(2 * time.Minute)
		run := r.rowsOf("a")[0]
		for range 3 {
			r.down(time.Second)
			r.runFor(time.Minute)
		}
		r.change("a", func(c *Change, _ *store.Flow) error {
			_, err := c.Resume(run, "someone")
			return err
		})
		r.runFor(time.Minute)
		r.down(time.Second)
		r.runFor(time.Minute)
		if run = r.reread(run); run.Status != ledger.Interrupted || len(r.effects) != 4 {
			r.t.Errorf("it is %s after %d starts", run.Status, len(r.effects))
		}
	})
}
