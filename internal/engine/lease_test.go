package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// A cluster is leases on one PostgreSQL database, with one clock for it and for their hosts.
type cluster struct {
	*testing.T
	store *store.Store
	now   time.Time
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{T: t, now: at(nine).Time()}
	c.store = storetest.Open(t, store.Options{URL: storetest.PostgresURL(t), Now: c.clock})
	return c
}

func (c *cluster) clock() time.Time { return c.now }

func (c *cluster) join(l *lease) *lease {
	err := l.acquire(func() (int64, error) {
		replica := store.Replica{SeenAt: ledger.At(c.now)}
		err := c.store.WriteAsEngine(c.Context(), func(tx *store.EngineTx) error { return tx.AddReplica(&replica) })
		return replica.ID, err
	})
	if err != nil {
		c.Fatal(err)
	}
	return l
}

func (c *cluster) newServer() *lease { return c.join(newLease(c.store, c.clock)) }

// beat has a lease renewed on time for a while.
func (c *cluster) beat(l *lease, d time.Duration) {
	c.Helper()
	for range d / heartbeat {
		c.now = c.now.Add(heartbeat)
		if lost, err := l.renew(c.Context(), 0); lost || err != nil {
			c.Fatalf("lost is %v: %v", lost, err)
		}
	}
}

func (c *cluster) expectReplicas(want int) {
	c.Helper()
	replicas, err := c.store.Read(c.Context()).Replicas()
	if err != nil || len(replicas) != want {
		c.Fatalf("%d replicas, want %d: %v", len(replicas), want, err)
	}
}

func TestASilentServerLosesItsLeaseAfterItsTermAndCanJoinAgain(t *testing.T) {
	c := newCluster(t)
	awake := c.newServer()
	frozen := c.newServer()
	c.beat(awake, leaseTerm)
	c.expectReplicas(2)
	c.beat(awake, heartbeat)
	c.expectReplicas(1)
	if awake.mayHaveLapsed() || !frozen.mayHaveLapsed() {
		t.Error("only the frozen server should wait before it starts a run")
	}
	lost, err := frozen.renew(t.Context(), 0)
	if !lost || !errors.Is(err, store.ErrLeaseLost) || frozen.valid() {
		t.Errorf("lost is %v: %v", lost, err)
	}
	if !c.join(frozen).valid() {
		t.Error("the new lease is not valid")
	}
}

func TestNoLeaseIsRevokedJustAfterTheDatabaseComesBack(t *testing.T) {
	c := newCluster(t)
	first := c.newServer()
	c.newServer()
	c.now = c.now.Add(3 * leaseTerm)
	c.beat(first, judgeAfter)
	c.expectReplicas(2)
	c.beat(first, heartbeat)
	c.expectReplicas(1)
}

func TestALeaseOutlastsAShortOutageButNotALongOne(t *testing.T) {
	c := newCluster(t)
	l := c.newServer()
	unreachable, cancel := context.WithCancel(t.Context())
	cancel()
	for _, want := range []bool{false, true} {
		c.now = c.now.Add(outOfTouch)
		lost, err := l.renew(unreachable, 0)
		if err == nil || lost != want || l.valid() == want {
			t.Errorf("after %v lost is %v: %v", l.age(), lost, err)
		}
	}
}
