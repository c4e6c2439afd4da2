package webhooks

import (
	"strings"
	"testing"
	"time"

	"belfry/internal/store"
	"belfry/internal/upkeep"
)

func TestABacklogIsBoundedOnlyWhileItsRunsDoNotEnd(t *testing.T) {
	for name, c := range map[string]struct {
		usage       upkeep.Usage
		bytes, fits int
		words       string
	}{
		"small bodies": {bytes: 100, fits: 100_000, words: "100,000 deliveries are queued"},
		"large bodies": {bytes: 1 << 20, fits: 1024, words: "yet to end take 1"},
		"a short disk": {usage: upkeep.Usage{DiskSize: 1 << 30, Room: 100 << 20}, bytes: 1 << 20, fits: 50, words: "yet to end take 50"},
	} {
		t.Run(name, func(t *testing.T) {
			var b backlog
			var stored store.LaneLoad
			now := time.Unix(1, 0)
			measures := 0
			deliver := func() error {
				return b.admit(c.bytes, backlogLimit(c.usage), now, func() (store.LaneLoad, error) {
					measures++
					return stored, nil
				})
			}
			for i := range 2 * c.fits {
				if err := deliver(); err != nil {
					t.Fatalf("delivery %d to a quick flow: %v", i, err)
				}
			}
			b = backlog{}
			measures = 0
			for range 2 * c.fits {
				if deliver() == nil {
					stored.Queued++
					stored.Bytes += int64(c.bytes)
				}
			}
			err := deliver()
			if stored.Queued != int64(c.fits) || err == nil || !strings.Contains(err.Error(), c.words) || measures > 2*remeasureShare {
				t.Fatalf("a stuck flow took %d, with %d measures, and then: %v", stored.Queued, measures, err)
			}
			stored = store.LaneLoad{}
			now = now.Add(remeasureAfter)
			if err := deliver(); err != nil {
				t.Errorf("after its runs had ended: %v", err)
			}
		})
	}
}
