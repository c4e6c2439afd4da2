package engine

import (
	"context"
	"crypto/rand"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/zone"
)

const signOffTimeout = 5 * time.Second

// join makes this server a replica under a new lease, giving up whatever it had under an earlier one.
func (e *Engine) join(ctx context.Context) error {
	e.abandonRuns()
	e.ahead.forget()
	e.marker.Swap(nil).close()
	predecessors, err := e.findPredecessors(ctx)
	if err != nil {
		return err
	}
	marker := e.newMarker()
	var installation string
	err = e.lease.acquire(func() (id int64, err error) {
		err = e.Change(ctx, func(tx *store.Tx, c *Change) (err error) {
			installation, err = tx.SettingOr("installation", rand.Text())
			if err != nil {
				return err
			}
			id, err = c.addReplica()
			if err != nil {
				return err
			}
			return c.inherit(id, marker, predecessors)
		})
		return id, err
	})
	if err != nil {
		marker.discard()
		return err
	}
	e.marker.Store(marker)
	if e.installation == "" {
		e.installation = installation
	}
	e.loop.nextRecover = 0
	e.loop.untidy = true
	return nil
}

func (c *Change) addReplica() (int64, error) {
	e := c.engine
	if !e.store.Shared() {
		// The lock on the data folder proves that any other server is gone.
		if err := c.tx.RevokeLeases(ledger.Forever); err != nil {
			return 0, err
		}
	}
	replica := store.Replica{
		Name: e.config.Name, Role: e.config.Role, Version: e.config.Version, ZoneData: zone.Version(),
		StartedAt: e.upSince, SeenAt: c.now,
	}
	if !e.config.PagesOnly {
		replica.Capacity = int64(e.config.Capacity)
	}
	if err := c.tx.AddReplica(&replica); err != nil {
		return 0, err
	}
	return replica.ID, c.adoptZoneData()
}

// adoptZoneData has every next time worked out again if the zone data is not what planned them.
func (c *Change) adoptZoneData() error {
	const name = "zone_data"
	replicas, err := c.tx.Replicas()
	if err != nil {
		return err
	}
	for _, other := range replicas {
		if other.ZoneData != zone.Version() {
			c.engine.log.Warn("another replica has different zone data", "replica", other.Name, "theirs", other.ZoneData, "ours", zone.Version())
		}
	}
	stored, err := c.tx.SettingOr(name, zone.Version())
	if err != nil || stored == zone.Version() {
		return err
	}
	if err := c.tx.ReplanAll(); err != nil {
		return err
	}
	return c.tx.SetSetting(name, zone.Version())
}

// handBackHolds lets other servers fire what this one wrote ahead, while it finishes its steps.
func (e *Engine) handBackHolds(ctx context.Context) {
	e.ahead.forget()
	e.signOff(ctx, func(c *Change) error { return c.voidHoldsOf(e.lease.id()) })
}

func (e *Engine) leave(ctx context.Context) {
	e.marker.Swap(nil).close()
	e.signOff(ctx, func(c *Change) error { return c.tx.RemoveReplica(e.lease.id()) })
	ctx, cancel := context.WithTimeout(ctx, signOffTimeout)
	defer cancel()
	_ = e.tidy(ctx) // the next server does it too
}

func (e *Engine) signOff(ctx context.Context, change func(*Change) error) {
	ctx, cancel := context.WithTimeout(ctx, signOffTimeout)
	defer cancel()
	err := e.Change(ctx, func(_ *store.Tx, c *Change) error {
		c.wakesEngines = true
		return change(c)
	})
	if err != nil {
		e.log.Warn("could not sign off; what is left will be recovered", "error", err)
	}
}

func (e *Engine) keepLease(ctx context.Context) {
	for sleep(ctx, heartbeat, nil) {
		if !e.lease.valid() {
			continue
		}
		lost, err := e.lease.renew(ctx, e.active.countRunning())
		if lost {
			e.log.Warn("stopping this server's runs", "error", err)
			e.abandonRuns()
			e.wake()
			err = nil // the loop reports how joining again goes
		}
		if ctx.Err() == nil {
			e.report(leasing, err)
		}
	}
}

func (e *Engine) keepListening(ctx context.Context) {
	for {
		err := e.store.Listen(ctx, e.wake)
		if !sleep(ctx, time.Second, nil) {
			return
		}
		e.log.Debug("listening for changes again", "error", err)
	}
}
