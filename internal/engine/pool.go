package engine

import (
	"sync"
	"time"
)

const (
	firstWorkers = 24
	// lowWater is the length of queue below which the pool wants another batch.
	lowWater = 500
	// For each paceInterval in a row in which fewer than briskPace runs end, twice as many workers are added.
	paceInterval = 5 * time.Millisecond
	briskPace    = 50
)

// A pool starts runs in order. Quick runs share a few goroutines, and so a few connections;
// when runs are slow it adds workers until the queue moves again, so none waits for another to end.
type pool struct {
	work func(*execution)
	// hungry is called when the queue falls below lowWater.
	hungry func()

	mu    sync.Mutex
	queue []*execution
	// workers counts them all, and hired those added since the queue was last empty.
	workers, hired int
	// finished counts runs since the pace was last checked.
	finished int
	// reinforcement is how many the next slow interval adds.
	reinforcement int
	watching      bool
}

func (p *pool) add(executions []*execution) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) == 0 {
		p.queue, p.hired = executions, 0
	} else {
		p.queue = append(p.queue, executions...)
	}
	p.hire(firstWorkers - p.hired)
	if len(p.queue) > 0 && !p.watching {
		p.watching, p.finished, p.reinforcement = true, 0, firstWorkers/2
		time.AfterFunc(paceInterval, p.checkPace)
	}
}

func (p *pool) hire(n int) {
	for ; n > 0 && len(p.queue) > 0; n-- {
		p.workers, p.hired = p.workers+1, p.hired+1
		go p.serve(p.pop())
	}
}

func (p *pool) pop() *execution {
	x := p.queue[0]
	p.queue[0], p.queue = nil, p.queue[1:]
	if len(p.queue) == lowWater-1 {
		p.hungry()
	}
	return x
}

func (p *pool) serve(x *execution) {
	for ; x != nil; x = p.next() {
		p.work(x)
	}
}

func (p *pool) next() *execution {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished++
	if len(p.queue) == 0 {
		p.workers--
		return nil
	}
	return p.pop()
}

func (p *pool) checkPace() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.finished < briskPace {
		p.hire(p.reinforcement)
		p.reinforcement = min(2*p.reinforcement, holdSize)
	} else {
		p.reinforcement = firstWorkers / 2
	}
	if p.finished, p.watching = 0, len(p.queue) > 0; p.watching {
		time.AfterFunc(paceInterval, p.checkPace)
	}
}

func (p *pool) length() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.queue)
}

func (p *pool) wantsMore() bool { return p.length() < lowWater }

func (p *pool) backedUp() bool { return p.length() > 0 }

func (p *pool) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.workers == 0
}
