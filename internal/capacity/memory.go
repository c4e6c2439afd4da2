package capacity

import (
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// Loading, masking and storing need only the processor and the database, so doing more of it at once would be no quicker.
	largeWork = 160 << 20
	// Reservations up to modestSize have a line of their own, so that they never stand behind large ones.
	modestSize = 8 << 20
	modestWork = 32 << 20
)

// Memory is the budget for what runs hold. Each has an Account with it.
//
// Runs that hold memory may wait for more, and all of it may be held by such runs. So one account
// at a time may overdraw, until it holds nothing.
type Memory struct {
	limit int
	// full is set while no run that holds nothing may begin a step.
	full atomic.Bool

	mu            sync.Mutex
	used          int
	modest, large workLine
	overdrawn     *Account
	// gated is the accounts that wait for full to end.
	gated []*Account
}

// A workLine is the reservations of one size, those granted and those waiting.
type workLine struct {
	used, limit int
	waiting     []*Reservation
}

// NewMemory returns a budget of so many bytes.
func NewMemory(limit int) *Memory {
	return &Memory{limit: limit, modest: workLine{limit: min(modestWork, limit/8)}, large: workLine{limit: min(largeWork, limit/2)}}
}

// Used is how many bytes runs hold.
func (m *Memory) Used() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used
}

// An Account is what one run holds. It must not be copied once it is used.
type Account struct {
	Memory *Memory

	// The lock of Memory guards the rest.
	held int
	// waiting counts its reservations that are not yet granted.
	waiting int
	gate    chan struct{}
}

// A Reservation is memory for a short piece of work that waits for nothing outside the server.
type Reservation struct {
	// Turn is closed once it is granted. It is nil if that was at once.
	Turn chan struct{}

	account *Account
	line    *workLine
	bytes   int
	granted bool
}

// Gate returns nil if the run may begin a step, or else a channel that is closed when it may.
// A run that holds memory always may, as only going on frees that.
func (a *Account) Gate() <-chan struct{} {
	m := a.Memory
	if !m.full.Load() {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if a.held > 0 || !m.full.Load() {
		return nil
	}
	if a.gate == nil {
		a.gate = make(chan struct{})
		m.gated = append(m.gated, a)
	}
	return a.gate
}

// Add counts memory that the run holds already, or with a negative number has let go.
func (a *Account) Add(bytes int) {
	if bytes == 0 {
		return
	}
	m := a.Memory
	m.mu.Lock()
	defer m.mu.Unlock()
	a.add(bytes)
	m.admit()
}

func (a *Account) add(bytes int) {
	m := a.Memory
	a.held += bytes
	m.used += bytes
	a.openGate()
	if a.held == 0 && m.overdrawn == a {
		m.overdrawn = nil
	}
}

func (a *Account) openGate() {
	if a.gate != nil {
		close(a.gate)
		a.gate = nil
	}
}

// Reserve asks for memory. The caller waits for the reservation's Turn, and in any case releases it.
func (a *Account) Reserve(bytes int) *Reservation {
	m := a.Memory
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &Reservation{account: a, line: &m.large, bytes: bytes}
	if bytes <= modestSize {
		r.line = &m.modest
	}
	// Runs that are under way come first, so that fewer hold memory while they wait.
	position := len(r.line.waiting)
	if a.held > 0 {
		position = 0
		for position < len(r.line.waiting) && r.line.waiting[position].account.held > 0 {
			position++
		}
	}
	r.line.waiting = slices.Insert(r.line.waiting, position, r)
	a.waiting++
	m.admit()
	if !r.granted {
		r.Turn = make(chan struct{})
	}
	return r
}

// Bytes is the size of the reservation.
func (r *Reservation) Bytes() int { return r.bytes }

// Release gives the memory back, or the place in line. It does nothing for nil.
func (r *Reservation) Release() {
	if r == nil {
		return
	}
	m := r.account.Memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.granted {
		r.line.used -= r.bytes
		r.account.add(-r.bytes)
	} else {
		r.leaveLine(slices.Index(r.line.waiting, r))
	}
	m.admit()
}

func (r *Reservation) leaveLine(position int) {
	r.line.waiting = slices.Delete(r.line.waiting, position, position+1)
	r.account.waiting--
}

// admit grants what can be, after any change.
func (m *Memory) admit() {
	for m.admitOne(&m.modest, m.limit-m.limit/8) {
	}
	for m.admitOne(&m.large, m.limit-m.limit/4) {
	}
	m.full.Store(m.usedWithinBudget() >= m.limit)
	if !m.full.Load() {
		for _, a := range m.gated {
			a.openGate()
		}
		m.gated = nil
	}
}

func (m *Memory) usedWithinBudget() int {
	if m.overdrawn != nil {
		return m.used - m.overdrawn.held
	}
	return m.used
}

// admitOne grants a line's next reservation if that keeps the budget under ceiling, which leaves some for smaller needs.
func (m *Memory) admitOne(line *workLine, ceiling int) bool {
	if len(line.waiting) == 0 {
		return false
	}
	position := 0
	if m.overdrawn != nil && m.overdrawn.waiting > 0 {
		position = max(slices.IndexFunc(line.waiting, func(r *Reservation) bool { return r.account == m.overdrawn }), 0)
	}
	r := line.waiting[position]
	if line.used > 0 && line.used+r.bytes > line.limit {
		return false
	}
	if m.usedWithinBudget()+r.bytes > ceiling && r.account != m.overdrawn {
		if m.overdrawn != nil {
			return false
		}
		m.overdrawn = r.account
	}
	r.leaveLine(position)
	r.granted = true
	line.used += r.bytes
	r.account.add(r.bytes)
	if r.Turn != nil {
		close(r.Turn)
	}
	return true
}
