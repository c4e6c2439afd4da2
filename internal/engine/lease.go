package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"belfry/internal/store"
	"belfry/internal/zone"
)

const (
	heartbeat = time.Second
	leaseTerm = 10 * time.Second
	// settleIn is how long a server must have been in touch before it judges others:
	// after the database restarts, every lease looks lapsed.
	settleIn = 3 * time.Second
	// outOfTouch is how long steps go on without the database. It is longer than a lease,
	// since a restart of the database looks just like being cut off from it.
	outOfTouch = time.Minute
)

// A lease is this server's right to write for its runs.
type lease struct {
	// id is its row among the replicas, or 0 before it has joined.
	id atomic.Int64
	// lost is the last id that was found revoked.
	lost    atomic.Int64
	renewed atomic.Pointer[time.Time]
}

func (l *lease) age() time.Duration { return time.Since(*l.renewed.Load()) }

// join takes a new lease, giving up whatever this server held under an earlier one.
func (e *Engine) join(ctx context.Context) error {
	e.active.abandon()
	e.forgetHolds()
	asked := time.Now()
	var replica store.Replica
	var installation string
	err := e.Change(ctx, func(_ *store.Tx, c *Change) (err error) {
		if installation, err = c.tx.SettingOr("installation", rand.Text()); err != nil {
			return err
		}
		if !e.store.Shared() {
			// The lock on the data folder proves that any other server is gone.
			if err := c.tx.RevokeLeases(store.Forever); err != nil {
				return err
			}
		}
		replica = store.Replica{Name: e.config.Name, Role: e.config.Role, Version: e.config.Version, ZoneData: zone.Version(),
			StartedAt: e.upSince, SeenAt: c.now}
		if !e.config.PagesOnly {
			replica.Capacity = int64(e.config.Capacity)
		}
		return each(func() error { return c.tx.AddReplica(&replica) }, c.adoptZoneData)
	})
	if err != nil {
		return err
	}
	if e.installation == "" {
		e.installation = installation
	}
	e.lease.renewed.Store(&asked)
	e.lease.id.Store(replica.ID)
	e.loop.nextRecover = 0
	return nil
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
	if stored, err := c.tx.SettingOr(name, zone.Version()); err != nil || stored == zone.Version() {
		return err
	}
	return each(c.tx.ReplanAll, func() error { return c.tx.SetSetting(name, zone.Version()) })
}

// handBackHolds lets other servers fire what this one wrote ahead, while it finishes its steps.
func (e *Engine) handBackHolds(ctx context.Context) {
	e.forgetHolds()
	e.signOff(ctx, func(c *Change) error { return c.voidHoldsOf(e.lease.id.Load()) })
}

func (e *Engine) leave(ctx context.Context) {
	e.signOff(ctx, func(c *Change) error { return c.tx.RemoveReplica(e.lease.id.Load()) })
}

func (e *Engine) signOff(ctx context.Context, change func(*Change) error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	err := e.Change(ctx, func(_ *store.Tx, c *Change) error {
		c.stirred = true
		return change(c)
	})
	if err != nil {
		e.log.Warn("could not sign off; what is left will be recovered", "error", err)
	}
}

func (e *Engine) keepLease(ctx context.Context) {
	inTouchSince := time.Now()
	for sleep(ctx, heartbeat, nil) {
		id := e.lease.id.Load()
		if id == 0 || id == e.lease.lost.Load() {
			continue
		}
		if e.lease.age() > settleIn {
			inTouchSince = time.Now()
		}
		err := e.renew(ctx, id, time.Since(inTouchSince) >= settleIn)
		if errors.Is(err, store.ErrLeaseLost) || err != nil && e.lease.age() > outOfTouch {
			e.log.Warn("stopping this server's runs", "error", err)
			e.lease.lost.Store(id)
			e.active.abandon()
			e.wake()
			err = nil // the loop reports how joining again goes
		}
		if ctx.Err() == nil {
			e.report(leasing, err)
		}
	}
}

func (e *Engine) renew(ctx context.Context, id int64, judgeOthers bool) error {
	ctx, cancel := context.WithTimeout(ctx, leaseTerm/2)
	defer cancel()
	if err := e.store.SyncClock(ctx); err != nil {
		return err
	}
	asked := time.Now()
	running := int(e.active.running.Load())
	err := e.store.WriteAsEngine(ctx, func(tx *store.EngineTx) error {
		now := e.now()
		if err := tx.RenewLease(id, now, running); err != nil || !judgeOthers {
			return err
		}
		return tx.RevokeLeases(now.Add(-leaseTerm))
	})
	if err == nil {
		e.lease.renewed.Store(&asked)
	}
	return err
}

// awaitLease keeps a server that was frozen from starting a run that may have been given to another.
func (e *Engine) awaitLease(ctx context.Context) {
	for e.store.Shared() && e.lease.age() > leaseTerm && ctx.Err() == nil {
		sleep(ctx, 50*time.Millisecond, nil)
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
