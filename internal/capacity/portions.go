package capacity

import (
	"slices"
	"sync"
)

// Portions shares out memory that runs keep for as long as they last, which for a stuck one is long.
// A flow gets no more than is left for the others, except that its first run is never kept waiting.
type Portions struct {
	mu   sync.Mutex
	free int
	held map[int64]int
	// lines has the flows that wait, each with its portions in order.
	lines map[int64][]*Portion
}

// NewPortions returns Portions of so many bytes in all.
func NewPortions(bytes int) *Portions {
	return &Portions{free: bytes, held: map[int64]int{}, lines: map[int64][]*Portion{}}
}

// A Portion is one run's part.
type Portion struct {
	// Turn is closed once it is granted. It is nil if that was at once.
	Turn chan struct{}

	of      *Portions
	flow    int64
	bytes   int
	granted bool
}

// Take asks for a portion. The caller waits for its Turn, and in any case releases it.
func (p *Portions) Take(flow int64, bytes int) *Portion {
	p.mu.Lock()
	defer p.mu.Unlock()
	portion := &Portion{of: p, flow: flow, bytes: bytes}
	if len(p.lines[flow]) > 0 || !p.grant(portion) {
		portion.Turn = make(chan struct{})
		p.lines[flow] = append(p.lines[flow], portion)
	}
	return portion
}

func (p *Portions) grant(portion *Portion) bool {
	held := p.held[portion.flow]
	if held > 0 && held+portion.bytes > p.free-portion.bytes {
		return false
	}
	p.held[portion.flow] += portion.bytes
	p.free -= portion.bytes
	portion.granted = true
	return true
}

// Release gives the portion back, or the place in line. It does nothing for nil.
func (portion *Portion) Release() {
	if portion == nil {
		return
	}
	p := portion.of
	p.mu.Lock()
	defer p.mu.Unlock()
	if portion.granted {
		p.free += portion.bytes
		p.held[portion.flow] -= portion.bytes
	} else {
		p.lines[portion.flow] = slices.DeleteFunc(p.lines[portion.flow], func(other *Portion) bool { return other == portion })
	}
	if p.held[portion.flow] == 0 {
		delete(p.held, portion.flow)
	}
	p.admit()
}

func (p *Portions) admit() {
	for flow, line := range p.lines {
		for len(line) > 0 && p.grant(line[0]) {
			close(line[0].Turn)
			line = line[1:]
		}
		p.lines[flow] = line
		if len(line) == 0 {
			delete(p.lines, flow)
		}
	}
}
