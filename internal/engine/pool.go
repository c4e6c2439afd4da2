package engine

import (
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	firstWorkers = 24
	// lowWater is the length of line below which the pool wants another batch.
	lowWater = 500
	// For each paceInterval in a row in which fewer than briskSteps steps or briskRuns runs end, twice as many workers are added.
	paceInterval = 5 * time.Millisecond
	briskSteps   = 50
	briskRuns    = 5
)

// A pool starts runs in order. Quick runs share a few goroutines, and so a few connections;
// when runs are slow it adds workers until the line moves again, so none waits for another to end.
type pool struct {
	work func(*execution)
	// hungry is called when the line falls below lowWater.
	hungry func()
	// steps counts the attempts that have ended since the pace was last checked.
	steps atomic.Int64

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
		p.steps.Store(0)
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
	steps := p.steps.Swap(0)
	switch {
	case steps >= briskSteps && p.finished >= briskRuns:
		p.reinforcement = firstWorkers / 2
	case steps > 0 && processorsBusy():
		// More workers would only slow the others, so just enough are added to keep the line moving.
		p.hire(briskRuns - p.finished)
	default:
		p.hire(p.reinforcement)
		p.reinforcement = min(2*p.reinforcement, holdSize)
	}
	p.finished = 0
	p.watching = len(p.line) > 0
	if p.watching {
		time.AfterFunc(paceInterval, p.checkPace)
	}
}

// processorsBusy reports whether goroutines are waiting for a processor.
func processorsBusy() bool {
	sample := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(sample)
	return sample[0].Value.Kind() == metrics.KindUint64 && sample[0].Value.Uint64() >= 2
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
