package engine

import (
	"errors"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// stall is a full disk: the loop fails, gets nothing done for a while, and then goes on.
func (r *rig) stall(d time.Duration) {
	r.engine.report(firing, errors.New("database or disk is full"))
	r.clock.Add(d.Milliseconds())
	r.work()
	r.engine.report(firing, nil)
}

// expectMissedFor checks the reason of the first trigger's one missed row, and how many times it skipped for overlap.
func (r *rig) expectMissedFor(reason string, overlaps int64) {
	r.t.Helper()
	trigger := r.triggers()[0]
	for _, row := range r.ledger(trigger) {
		if row.Status == ledger.Missed && (row.Reason != reason || row.RelatedID != 0) {
			r.t.Errorf("the reason is %q, naming run %d", row.Reason, row.RelatedID)
		}
	}
	if trigger.OverlapSkips != overlaps {
		r.t.Errorf("%d overlaps are counted, want %d", trigger.OverlapSkips, overlaps)
	}
}

func TestTheLastMinuteOfAnOutageIsMissedLikeTheRest(t *testing.T) {
	for reason, away := range map[string]func(*rig, time.Duration){
		"Missed: Belfry was not running":                        (*rig).down,
		"Missed: the database was full, locked or out of reach": (*rig).stall,
	} {
		t.Run(reason, func(t *testing.T) {
			eachRig(t, nine, func(r *rig) {
				r.publish("rules: [{kind: seconds, every: 3}]")
				away(r, 2*time.Minute)
				r.work()
				r.expect(hms, "08:59:33-09:01:27 missed x39", "09:01:30 succeeded")
				r.expectMissedFor(reason, 0)
			})
		})
	}
}

func TestATimeBehindAnotherThatWasFoundLateIsMissed(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.publish(`rules: [{kind: days, time: "09:00"}, {kind: days, time: "09:01"}], grace: 5m`)
		r.clock.Add((2 * time.Minute).Milliseconds())
		r.work()
		r.expect(hm, "09:00 succeeded", "09:01 missed")
	})
}

func TestARunHeldUpByAFullDiskIsNoOverlapUntilItCanGoOn(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.runsTake(time.Hour)
		r.publish(minutely)
		r.runFor(40 * time.Second)
		r.stall(2 * time.Minute)
		r.runFor(time.Minute)
		r.expect(hm, "09:00 running", "09:01-09:02 missed x2", "09:03 overlap")
		r.expectMissedFor("Missed: the database was full, locked or out of reach", 1)
	})
}

func TestARunThatGoesOnAfterACrashIsNotBlamedForTheDowntime(t *testing.T) {
	eachRig(t, nine, func(r *rig) {
		r.repeatRecovered = true
		r.runsTake(time.Hour)
		r.publish(minutely)
		r.runFor(40 * time.Second)
		r.down(2 * time.Minute)
		r.work()
		r.expect(hm, "09:00 running", "09:01-09:02 missed x2")
		r.expectMissedFor("Missed: Belfry was not running", 0)
	})
}

func TestARunOfASilentReplicaIsNoOverlap(t *testing.T) {
	r := newRig(t, store.Options{URL: storetest.PostgresURL(t)}, at("2027-03-01T08:59:59Z"))
	r.runsTake(time.Hour)
	r.publish("rules: [{kind: seconds, every: 2}]")
	r.runFor(time.Second)
	r.must(r.store.WriteAsEngine(t.Context(), func(tx *store.EngineTx) error { return tx.RenewLease(r.engine.lease.id(), r.now(), 1) }))
	r.crash()
	r.engine = r.newEngine()
	r.runFor(8 * time.Second)
	r.expect(hms, "09:00:00 running", "09:00:02 overlap", "09:00:04-09:00:08 missed x3")
	r.expectMissedFor("Missed: the server with the run before it stopped answering", 1)
}
