package outbound

import (
	"context"
	"net/url"
	"slices"
	"time"

	"belfry/internal/capacity"
)

const (
	// smallestBurst is how many requests make it worth opening connections ahead.
	smallestBurst = 16
	// What it costs to open one connection, with time to spare for a server on the same machine.
	plainCost  = 100 * time.Microsecond
	secureCost = 450 * time.Microsecond
	// readyBefore is how long before a burst its connections should be open, and lateBy how long after it they are kept.
	readyBefore = 150 * time.Millisecond
	lateBy      = 2 * time.Second
	// requestGap is about the time from one request of a burst to the next.
	requestGap = 15 * time.Microsecond
	planEvery  = 10 * time.Millisecond
)

// A burst is the requests that are expected at one instant. The pool's lock guards it.
type burst struct {
	at        time.Time
	size      int
	demands   map[*host]*demand
	calledOff bool
	// opening counts its dials, and slowest is the longest that one has taken.
	opening int
	slowest time.Duration
}

// A demand is a burst's requests to one host.
type demand struct {
	requests int
	// unrepeatable counts those that cannot take a connection which has long been idle.
	unrepeatable int
	dialed       int
	failed       bool
}

// Expect says that a request will be sent at a time. If many will, their connections are opened just before it.
func (c *Client) Expect(address *url.URL, repeatable bool, at time.Time) {
	if proxy, err := c.proxyFor(address); proxy != nil || err != nil {
		return
	}
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.burstAt(at)
	h := p.hostAt(c.originOf(address))
	d := b.demands[h]
	if d == nil {
		d = &demand{}
		b.demands[h] = d
		h.expected++
	}
	d.requests++
	if !repeatable {
		d.unrepeatable++
	}
	b.size++
	if b.size == smallestBurst {
		go p.prepare(b)
	}
}

func (p *pool) burstAt(at time.Time) *burst {
	for _, b := range p.bursts {
		if b.at.Sub(at).Abs() < 100*time.Millisecond {
			return b
		}
	}
	b := &burst{at: at, demands: map[*host]*demand{}}
	p.bursts = append(p.bursts, b)
	time.AfterFunc(time.Until(at)+lateBy, func() { p.forget(b) })
	return b
}

func (p *pool) forget(b *burst) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b.calledOff = true
	p.bursts = slices.DeleteFunc(p.bursts, func(other *burst) bool { return other == b })
	for h := range b.demands {
		h.expected--
		p.dropSpares(h, b.at.Add(readyBefore))
		if h.expected == 0 {
			h.keepsSpares = 0
		}
	}
}

// prepare opens a burst's connections as late as will have them ready, as an unused one is a burden to its host.
func (p *pool) prepare(b *burst) {
	for p.openWhatIsDue(b) {
		time.Sleep(planEvery)
	}
}

func (p *pool) openWhatIsDue(b *burst) (more bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := time.Until(b.at)
	if b.calledOff || left <= 0 {
		return false
	}
	behind := readyBefore + b.slowest - left
	for h, d := range b.demands {
		behind += time.Duration(h.lacks(d)) * h.cost()
	}
	for h, d := range b.demands {
		lacks := h.lacks(d)
		if d.dialed == 0 && d.requests >= smallestBurst && lacks > 0 && behind > -time.Second {
			// One goes ahead of the rest, to show how long the host keeps it and whether it multiplexes.
			p.openSpare(b, h, d)
			continue
		}
		if h.secure && d.dialed == 1 && len(h.spares) == 0 {
			continue
		}
		for ; lacks > 0 && behind > 0 && b.opening < mostDials && p.openSpare(b, h, d); lacks-- {
			behind -= h.cost()
		}
	}
	return true
}

func (h *host) cost() time.Duration {
	if h.secure {
		return secureCost
	}
	return plainCost
}

// lacks is how many more connections a demand needs. A host that answers quickly gets through a burst on few.
// One that has never answered is taken to be slow, as most are.
func (h *host) lacks(d *demand) int {
	if d.failed || h.multiplexes || h.ceiling > 0 {
		return 0
	}
	needs := d.requests
	if h.takes > 0 {
		needs = min(needs, smallestBurst+int(h.takes/requestGap))
	}
	if d.unrepeatable == 0 {
		return max(needs-(h.open-h.busy), 0)
	}
	return max(needs-d.dialed, 0)
}

// openSpare is false if the host has as many connections as it may. It needs the lock.
func (p *pool) openSpare(b *burst, h *host, d *demand) bool {
	if capacity.Share(h.open, p.limit-p.open, p.limit) == 0 || !p.count(h) {
		return false
	}
	d.dialed++
	b.opening++
	go func() {
		began := time.Now()
		ctx, cancel := context.WithDeadline(context.Background(), b.at.Add(readyBefore))
		opened, err := p.openCounted(ctx, h, h.address(), h.secure)
		cancel()
		p.mu.Lock()
		b.opening--
		if err != nil {
			// The requests themselves will say what is wrong.
			d.failed = true
			p.mu.Unlock()
			return
		}
		if d.dialed == 1 {
			b.slowest = max(b.slowest, min(time.Since(began), time.Second))
		}
		kept := p.keepSpare(h, opened)
		p.mu.Unlock()
		if kept != nil && !p.watch(kept) {
			p.noteSpareClosed(kept, d)
		}
	}()
	return true
}
