package capacity

import (
	"container/heap"
	"context"
	"slices"
	"sync"
)

// Share is how many more of something a holder may take. The last eighth is kept for those
// that hold none, one each, so that a few who never let go cannot shut out the rest.
func Share(held, free, limit int) int {
	kept := min(max(limit/8, 1), max(limit-1, 0))
	if held == 0 {
		return max(free-kept, min(free, 1), 0)
	}
	return max(free-kept, 0)
}

// Slots shares a number of places among holders, such as flows or hosts, by Share. A slot that comes free goes to
// the holder that has fewest, and among equals to the one that has waited longest. The zero value has no slots.
type Slots[K comparable] struct {
	mu          sync.Mutex
	used, limit int
	holders     map[K]*holder[K]
	waiting     waitingHolders[K]
	lastTicket  int64
}

type holder[K comparable] struct {
	key  K
	held int
	line []*Place[K]
	// index is its position among the waiting, while its line is not empty.
	index int
}

// A Place is a place in the line for a slot.
type Place[K comparable] struct {
	holder *holder[K]
	ticket int64
	turn   chan struct{}
}

// NewSlots returns so many slots.
func NewSlots[K comparable](limit int) *Slots[K] { return &Slots[K]{limit: limit} }

// Size is how many slots there are.
func (s *Slots[K]) Size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limit
}

// Resize changes Size, also for those who are waiting.
func (s *Slots[K]) Resize(limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = limit
	s.admit()
}

// Take claims a slot and returns nil, or else returns a place that must be passed to Await.
func (s *Slots[K]) Take(key K) *Place[K] {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.holders[key]
	if h == nil {
		if s.holders == nil {
			s.holders = map[K]*holder[K]{}
		}
		h = &holder[K]{key: key}
		s.holders[key] = h
	}
	if s.mayTake(h) {
		h.held++
		s.used++
		return nil
	}
	s.lastTicket++
	place := &Place[K]{holder: h, ticket: s.lastTicket, turn: make(chan struct{})}
	h.line = append(h.line, place)
	if len(h.line) == 1 {
		heap.Push(&s.waiting, h)
	}
	return place
}

// Await is Wait for what Take returned. Unless it fails, the caller holds a slot.
func (s *Slots[K]) Await(ctx context.Context, what string, place *Place[K]) error {
	if place == nil {
		return nil
	}
	err := Wait(ctx, what, place.turn)
	if err != nil {
		s.leave(place)
	}
	return err
}

// Release gives a slot back.
func (s *Slots[K]) Release(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(s.holders[key])
}

func (s *Slots[K]) leave(place *Place[K]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := place.holder
	i := slices.Index(h.line, place)
	if i < 0 {
		s.release(h)
		return
	}
	h.line = slices.Delete(h.line, i, i+1)
	s.reorder(h)
}

func (s *Slots[K]) release(h *holder[K]) {
	h.held--
	s.used--
	if len(h.line) > 0 {
		heap.Fix(&s.waiting, h.index)
	} else if h.held == 0 {
		delete(s.holders, h.key)
	}
	s.admit()
}

func (s *Slots[K]) mayTake(h *holder[K]) bool { return Share(h.held, s.limit-s.used, s.limit) > 0 }

func (s *Slots[K]) admit() {
	for len(s.waiting) > 0 && s.mayTake(s.waiting[0]) {
		h := s.waiting[0]
		h.held++
		s.used++
		close(h.line[0].turn)
		h.line = h.line[1:]
		s.reorder(h)
	}
}

// reorder is for a holder whose line has become shorter.
func (s *Slots[K]) reorder(h *holder[K]) {
	if len(h.line) > 0 {
		heap.Fix(&s.waiting, h.index)
		return
	}
	heap.Remove(&s.waiting, h.index)
	if h.held == 0 {
		delete(s.holders, h.key)
	}
}

// waitingHolders is a heap, with the holder that is to be served next on top.
type waitingHolders[K comparable] []*holder[K]

func (w waitingHolders[K]) Len() int { return len(w) }

func (w waitingHolders[K]) Less(i, j int) bool {
	if w[i].held != w[j].held {
		return w[i].held < w[j].held
	}
	return w[i].line[0].ticket < w[j].line[0].ticket
}

func (w waitingHolders[K]) Swap(i, j int) {
	w[i], w[j] = w[j], w[i]
	w[i].index = i
	w[j].index = j
}

func (w *waitingHolders[K]) Push(item any) {
	h := item.(*holder[K])
	h.index = len(*w)
	*w = append(*w, h)
}

func (w *waitingHolders[K]) Pop() any {
	last := len(*w) - 1
	h := (*w)[last]
	(*w)[last] = nil
	*w = (*w)[:last]
	return h
}
