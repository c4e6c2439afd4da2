package store

import (
	"sync"
	"sync/atomic"
)

// syncsAtOnce is how many syncs may be under way. With only one, a commit that has just missed it would wait for two.
const syncsAtOnce = 4

// A sharedSync puts commits on disk, as many as are waiting with one sync.
type sharedSync struct {
	// sync puts on disk all that was committed before the call.
	sync func() error
	// slots holds a token for each sync that is under way.
	slots chan struct{}
	// count is of the syncs that succeeded.
	count atomic.Int64

	mu sync.Mutex
	// Commits are numbered from 1. Those up to stored are on disk.
	committed, stored int64
	// next is the sync that is waiting for a slot, or nil.
	next *syncRound
	// failure lasts until repaired: after a failed sync, the system may report success for writes that it has dropped.
	failure error
}

type syncRound struct {
	done chan struct{}
	err  error
}

func newSharedSync(sync func() error) *sharedSync {
	return &sharedSync{sync: sync, slots: make(chan struct{}, syncsAtOnce)}
}

// noteCommit counts a transaction, and returns the last commit that it wrote or could have read.
func (s *sharedSync) noteCommit(changed bool) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if changed {
		s.committed++
	}
	return s.committed
}

// await returns once a commit is on disk.
func (s *sharedSync) await(commit int64) error {
	round, leads := s.join(commit)
	if round == nil {
		return nil
	}
	if leads {
		s.lead(round)
	}
	<-round.done
	return round.err
}

// join returns the sync that a commit has to wait for, if any. The first to join one leads it.
func (s *sharedSync) join(commit int64) (round *syncRound, leads bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if commit <= s.stored {
		return nil, false
	}
	if s.next != nil {
		return s.next, false
	}
	s.next = &syncRound{done: make(chan struct{})}
	return s.next, true
}

func (s *sharedSync) lead(round *syncRound) {
	defer close(round.done)
	s.slots <- struct{}{}
	defer func() { <-s.slots }()

	s.mu.Lock()
	s.next = nil
	covered := s.committed
	s.mu.Unlock()

	err := s.sync()

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.failure = err
	}
	round.err = s.failure
	if round.err == nil {
		s.stored = max(s.stored, covered)
		s.count.Add(1)
	}
}

// repair, after a failed sync, has rewrite put every commit on disk by other means. Nothing may commit meanwhile.
func (s *sharedSync) repair(rewrite func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		return nil
	}
	if err := rewrite(); err != nil {
		return err
	}
	s.failure = nil
	s.stored = s.committed
	return nil
}
