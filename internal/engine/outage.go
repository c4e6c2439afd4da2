package engine

import (
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// An outage is what is known of Belfry's own absence, so that the times lost to it get their true cause.
type outage struct {
	// upSince is when this server started, and lastStall the last instant at which its database kept it from working.
	upSince, lastStall ledger.Millis
	// silent is the other servers that have unfinished runs and have stopped answering.
	silent []int64
}

// loadOutage is for the lanes that the change has loaded. It asks the database only if another server has a run in them.
func (c *Change) loadOutage() error {
	e := c.engine
	c.outage = outage{upSince: e.upSince, lastStall: e.lastStall()}
	var others []int64
	for _, lane := range c.lanes {
		for _, run := range lane {
			if run.Owner != 0 && run.Owner != e.lease.id() && !slices.Contains(others, run.Owner) {
				others = append(others, run.Owner)
			}
		}
	}
	if len(others) == 0 || !e.store.Shared() {
		return nil
	}
	replicas, err := c.tx.Replicas()
	heardSince := e.now().Add(-unattendedAfter)
	c.outage.silent = slices.DeleteFunc(others, func(id int64) bool {
		return slices.ContainsFunc(replicas, func(r *store.Replica) bool { return r.ID == id && r.SeenAt >= heardSince })
	})
	return err
}

func (o *outage) isSilent(server int64) bool { return slices.Contains(o.silent, server) }

// reason explains a time that came due during the outage, or is "". Instants after now were read from a wrong clock.
func (o *outage) reason(due, now ledger.Millis) string {
	switch {
	case o.startedAfter(due, now):
		return "Missed: Belfry was not running"
	case due <= o.lastStall && o.lastStall <= now:
		return "Missed: the database was full, locked or out of reach"
	}
	return ""
}
