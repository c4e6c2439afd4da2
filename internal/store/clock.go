package store

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// databaseClock tells PostgreSQL's time from its last reading and the host's monotonic clock,
// so the host's own wall clock never matters.
type databaseClock struct{ last atomic.Pointer[clockReading] }

type clockReading struct{ database, host time.Time }

func (c *databaseClock) now() time.Time {
	last := c.last.Load()
	return last.database.Add(time.Since(last.host))
}

// adopt takes a reading as made when its answer arrived, which errs late and so never fires early.
// A slow answer says little, so it counts only if it contradicts the clock.
func (c *databaseClock) adopt(database, asked, answered time.Time) {
	trip := answered.Sub(asked)
	if last := c.last.Load(); last != nil && trip > time.Millisecond {
		ahead := last.database.Add(answered.Sub(last.host)).Sub(database)
		if ahead >= 0 && ahead <= trip {
			return
		}
	}
	c.last.Store(&clockReading{database: database, host: answered})
}

// SyncClock brings Now in line with PostgreSQL's clock. It is for a Shared store only.
func (s *Store) SyncClock(ctx context.Context) error {
	var database time.Time
	asked := time.Now()
	if err := s.pools[0].QueryRowContext(ctx, "SELECT clock_timestamp()").Scan(&database); err != nil {
		return fmt.Errorf("reading the database's clock: %w", err)
	}
	s.clock.adopt(database, asked, time.Now())
	return nil
}
