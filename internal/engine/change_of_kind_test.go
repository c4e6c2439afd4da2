package engine

import (
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger/scheduled"
)

func TestATriggerThatBecomesAScheduleOwesNoTimesFromBefore(t *testing.T) {
	eachDoorbell(t, "doorbell: {}", func(r *rig) {
		r.ring(2)
		r.runFor(time.Hour)
		r.expectRows("succeeded overlap")
		r.publish("rules: [{kind: minutes}]")
		r.change("f", func(c *Change, row *store.Flow) error {
			gaps, err := r.past(c).Gaps(row.ID, "t", 1, ledger.Forever)
			if len(gaps[scheduled.Unmet]) > 0 {
				r.t.Errorf("a backfill would run %v", gaps[scheduled.Unmet])
			}
			return err
		})
		r.runFor(50 * time.Second)
		r.expectRows("succeeded overlap succeeded")
	})
}
