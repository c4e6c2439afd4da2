package engine

import (
	"sync"
	"time"
)

const (
	firstWorkers = 24
	// lowWater is the length of line below which the pool wants another batch.
	lowWater = 500
	// For each paceInterval in a row in which fewer than briskPace runs end, twice as many workers are added.
	paceInterval = 5 * time.Millisecond
	briskPace    = 50
)

// A pool starts runs in order. Quick runs share a few goroutines, and so a few connections;
// when runs are slow it adds workers until the line moves again, so none waits for another to end.
type pool struct {
	work func(*execution)
	// hungry is called when the line falls below lowWater.
	hungry func()

	mu sync.Mutex
	// line is the executions that no worker has begun.
	line []*execution
	// workers counts them all, and hired those added since the line was last empty.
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
	if len(p.line) == 0 {
		p.line = executions
		p.hired = 0
	} else {
		p.line = append(p.line, executions...)
	}
	p.hire(firstWorkers - p.hired)
	if len(p.line) > 0 && !p.watching {
		p.watching = true
		p.finished = 0
		p.reinforcement = firstWorkers / 2
		time.AfterFunc(paceInterval, p.checkPace)
	}
}

func (p *pool) hire(n int) {
	for ; n > 0 && len(p.line) > 0; n-- {
		p.workers++
		p.hired++
		go p.serve(p.pop())
	}
}

func (p *pool) pop() *execution {
	x := p.line[0]
	p.line[0] = nil
	p.line = p.line[1:]
	if len(p.line) == lowWater-1 {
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
	if len(p.line) == 0 {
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
	p.finished = 0
	p.watching = len(p.line) > 0
	if p.watching {
		time.AfterFunc(paceInterval, p.checkPace)
	}
}

func (p *pool) length() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.line)
}

func (p *pool) wantsMore() bool { return p.length() < lowWater }

func (p *pool) backedUp() bool { return p.length() > 0 }

func (p *pool) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.workers == 0
}
