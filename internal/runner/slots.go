package runner

import (
	"context"
	"slices"
	"sync"
)

// slots bounds how many steps of one queue are performed at once. First come is first served, and the limit may change meanwhile.
type slots struct {
	mu          sync.Mutex
	used, limit int
	line        []chan struct{}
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

// take claims a slot. If none is free it returns a place in the line, to be passed to wait.
func (s *slots) take() chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used < s.limit {
		s.used++
		return nil
	}
	place := make(chan struct{})
	s.line = append(s.line, place)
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
	if i := slices.Index(s.line, place); i >= 0 {
		s.line = slices.Delete(s.line, i, i+1)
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
	for s.used < s.limit && len(s.line) > 0 {
		s.used++
		close(s.line[0])
		s.line = s.line[1:]
	}
}
