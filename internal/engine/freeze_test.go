package engine

import (
	"errors"
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger/manual"
)

// freeze plans the freeze "stop" between two times of the rig's first day.
func (r *rig) freeze(from, until string, tags ...string) {
	r.t.Helper()
	day := r.now().Time().Format(time.DateOnly)
	row := store.Freeze{Name: "stop", FromAt: at(day + "T" + from + "Z"), UntilAt: at(day + "T" + until + "Z")}
	row.SetTags(tags)
	r.change("f", func(c *Change, _ *store.Flow) error { return c.SaveFreeze(row) })
}

func (r *rig) thaw() {
	r.change("f", func(c *Change, _ *store.Flow) error { return c.DeleteFreeze("stop") })
}

const pastNine = "2027-03-01T09:00:30Z"

func TestAFreezeSkipsItsTimesFromItsStartUpToItsEnd(t *testing.T) {
	eachRig(t, pastNine, func(r *rig) {
		r.publish(minutely)
		r.freeze("09:02:00", "09:05:00")
		r.runFor(5 * time.Minute)
		r.expect("15:04", "09:01 succeeded", "09:02-09:04 freeze x3", "09:05 succeeded")
		r.expectStarts("15:04:05", "09:01:00", "09:05:00")
	})
}

func TestAFreezeTakesBackARunThatWasWrittenAhead(t *testing.T) {
	eachRig(t, pastNine, func(r *rig) {
		r.publish(minutely)
		r.runTo(r.now().Add(30*time.Second - 200*time.Millisecond))
		if r.triggers()[0].HoldID == 0 {
			r.t.Fatal("nothing was written ahead")
		}
		r.freeze("09:00:00", "09:02:00")
		r.runFor(61 * time.Second)
		r.expect("15:04", "09:01 freeze", "09:02 succeeded")
	})
}

func TestDeletingAFreezeKeepsItsPastAndRunsTheNextTimeOnTime(t *testing.T) {
	eachRig(t, pastNine, func(r *rig) {
		r.publish("rules: [{kind: seconds, every: 10}]")
		r.freeze("09:00:00", "10:00:00")
		// The trigger is asleep, and has recorded only the first of these times.
		r.runFor(35 * time.Second)
		r.thaw()
		r.runFor(5 * time.Second)
		r.expect("04:05", "00:40-01:00 freeze x3", "01:10 succeeded")
		r.expectStarts("04:05", "01:10")
	})
}

func TestAFreezeThatIsSavedLateDoesNotExcuseWhatWasMissed(t *testing.T) {
	eachRig(t, pastNine, func(r *rig) {
		r.publish(minutely + ", grace: 1s")
		r.down(2 * time.Minute)
		r.freeze("08:00:00", "09:04:00")
		r.runFor(2 * time.Minute)
		r.expect("15:04", "09:01-09:02 missed x2", "09:03 freeze", "09:04 succeeded")
	})
}

func TestFrozenTimesAreNeverCaughtUpAndEarlierOnesWaitForTheEnd(t *testing.T) {
	eachRig(t, pastNine, func(r *rig) {
		r.publish(minutely + ", missed: all")
		r.freeze("09:02:00", "09:05:30")
		r.down(3 * time.Minute)
		r.runFor(135 * time.Second)
		r.expect("15:04", "09:01 succeeded catch_up", "09:02-09:05 freeze x4")
		r.expectStarts("15:04:05", "09:05:30")
	})
}

func TestAFreezeGoesByTheTagsThatAreLiveAtEachTime(t *testing.T) {
	eachRig(t, pastNine, func(r *rig) {
		r.freeze("09:00:00", "10:00:00", "finance")
		for _, tags := range [][]string{{"shop"}, {"shop", " Finance"}, nil} {
			r.tags = tags
			r.publish(minutely)
			r.runFor(time.Minute)
		}
		r.expect("15:04", "09:01 succeeded", "09:02 freeze", "09:03 succeeded")
	})
}

func TestRequestsThatQueueWaitUntilTheFreezeNoLongerCoversThem(t *testing.T) {
	const patient = "doorbell: {}, name: patient, overlap: allow"
	for name, c := range map[string]struct {
		change func(*rig)
		start  string
	}{
		"it ends":          {func(*rig) {}, "09:10:00"},
		"it is deleted":    {(*rig).thaw, "09:01:30"},
		"it is shortened":  {func(r *rig) { r.freeze("09:00:00", "09:03:00", "finance") }, "09:03:00"},
		"it is lengthened": {func(r *rig) { r.freeze("09:00:00", "09:15:00", "finance") }, "09:15:00"},
		"after a crash":    {func(r *rig) { r.down(time.Minute) }, "09:10:00"},
		"the tag is taken": {func(r *rig) { r.tags = nil; r.publish(patient) }, "09:01:30"},
	} {
		t.Run(name, func(t *testing.T) {
			eachDoorbell(t, patient, func(r *rig) {
				r.runTo(at(pastNine))
				r.tags = []string{"finance"}
				r.publish(patient)
				r.freeze("09:00:00", "09:10:00", "finance")
				r.ring(2)
				r.runFor(time.Minute)
				if rows := r.expectRows("queued queued"); !rows[0].AwaitsThaw() {
					r.t.Errorf("it is queued for %q", rows[0].QueuedFor)
				}
				c.change(r)
				r.runFor(time.Hour)
				r.expectStarts("15:04:05", c.start, c.start)
			})
		})
	}
}

func TestAFrozenRunIsInNobodysWayToALock(t *testing.T) {
	const patient = "doorbell: {}, name: patient, overlap: allow"
	eachDoorbell(t, patient, func(r *rig) {
		r.runTo(at(pastNine))
		r.lock = &flow.Lock{Name: "db"}
		r.publishAs("other", minutely+", max_runs: 1")
		r.tags = []string{"finance"}
		r.publish(patient)
		r.freeze("09:00:00", "09:10:00", "finance")
		r.ring(2)
		r.runFor(time.Hour)
		r.expectStarts("15:04:05", "09:01:00", "09:10:00", "09:10:10")
	})
}

func TestARunByHandDuringAFreezeNeedsAnOverride(t *testing.T) {
	eachRig(t, pastNine, func(r *rig) {
		r.publish("rules: [{kind: days, time: '12:00'}]")
		r.freeze("09:00:00", "10:00:00")
		for _, override := range []bool{false, true} {
			r.change("f", func(c *Change, row *store.Flow) error {
				version, err := c.tx.Version(row.LiveVersionID)
				r.must(err)
				batch, err := manual.Start{Version: version, Document: &flow.Document{}}.Batch(r.past(c))
				r.must(err)
				batch.ByHand.Override = override
				_, err = c.Submit(batch)
				if _, refused := errors.AsType[FrozenError](err); refused == override {
					r.t.Errorf("with override %t the answer is %v", override, err)
				}
				return nil
			})
		}
		r.runFor(time.Minute)
		if rows := r.expectRows("succeeded"); rows[0].Source != ledger.Manual {
			r.t.Errorf("the run is of the source %s", rows[0].Source)
		}
	})
}
