package runner

import (
	"context"
	"slices"
	"sync"
)

// slots is a first-come semaphore whose size may change while it is in use.
type slots struct {
	mu          sync.Mutex
	used, limit int
	queue       []chan struct{}
}

func (s *slots) size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limit
}

func (s *slots) resize(limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = limit
	s.admit()
}

// take claims a slot. If none is free it returns a place in the queue, to be passed to wait.
func (s *slots) take() chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used < s.limit {
		s.used++
		return nil
	}
	place := make(chan struct{})
	s.queue = append(s.queue, place)
	return place
}

// wait reports whether the caller now holds a slot. It gives up when ctx ends or stop is closed.
func (s *slots) wait(ctx context.Context, stop <-chan struct{}, place chan struct{}) bool {
	if place == nil {
		return true
	}
	select {
	case <-place:
		select {
		case <-stop:
		default:
			return true
		}
	case <-ctx.Done():
	case <-stop:
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.queue, place); i >= 0 {
		s.queue = slices.Delete(s.queue, i, i+1)
	} else {
		s.used--
		s.admit()
	}
	return false
}

func (s *slots) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used--
	s.admit()
}

func (s *slots) admit() {
	for ; s.used < s.limit && len(s.queue) > 0; s.queue = s.queue[1:] {
		s.used++
		close(s.queue[0])
	}
}
