package engine

import (
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

func TestRequestsThatQueueSleepUntilNoPauseCoversThem(t *testing.T) {
	clock := func(timeOfDay string) ledger.Millis { return at("2027-03-01T" + timeOfDay + "Z") }
	pauseTrigger := func(r *rig, until ledger.Millis) {
		r.change("f", func(c *Change, row *store.Flow) error { return c.PauseTrigger(row, "t", ledger.Pause{Until: until}) })
	}
	scopes := map[string]func(*rig, ledger.Millis){"trigger": pauseTrigger, "flow": (*rig).pause, "everything": (*rig).pauseAll}
	// Each is how the pause is changed at 09:01, and when the runs then start.
	changes := map[ledger.Millis]string{0: "09:01:00", clock("09:03:00"): "09:03:00", clock("09:15:00"): "09:15:00"}
	for scope, pause := range scopes {
		for until, start := range changes {
			t.Run(scope+" "+start, func(t *testing.T) {
				eachDoorbell(t, "doorbell: {}, name: patient, overlap: allow", func(r *rig) {
					pause(r, clock("09:10:00"))
					r.ring(2)
					r.runTo(clock("09:01:00"))
					if rows := r.expectRows("queued queued"); rows[0].WakeAt != clock("09:10:00") {
						r.t.Errorf("it wakes at %v", rows[0].WakeAt.Time())
					}
					pause(r, until)
					r.runFor(time.Hour)
					r.expectStarts("15:04:05", start, start)
				})
			})
		}
	}
}
