package runner

import (
	"sync"
	"time"
)

// A Seat is a run's place among those that a server works on at once.
type Seat interface {
	// Yield gives it up, as all that the run has in flight is waiting, the latest of it for what.
	// Unbegun says that no step has had an effect.
	Yield(what string, unbegun bool)
	// ShowQueued has a run that has yielded stored as queued.
	ShowQueued(what string, since time.Time)
	// Rejoin asks for it back. It returns nil if there is room, or else a channel that is closed when there is.
	Rejoin() <-chan struct{}
	// Resume says that a run that had yielded is working again.
	Resume()
}

// A standing works out from a run's attempts whether the run as a whole is working or queued, and tells its Seat.
type standing struct {
	// seat is nil for a run that has none.
	seat Seat

	mu sync.Mutex
	// inFlight counts the attempts with side effects, and waiting those of them that wait.
	inFlight, waiting int
	// worked says that some attempt may have had an effect.
	worked bool
	// yielded lasts until Rejoin, and resting until Resume.
	yielded, resting bool
	// room is what Rejoin last returned.
	room <-chan struct{}
	// what and since describe the longest wait that is not brief.
	what  string
	since time.Time
	// latest is what the latest wait is for, however brief.
	latest string
}

// beginAttempt does not wait for room, as the run has been working until a moment ago.
func (s *standing) beginAttempt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight++
	s.rejoin()
	s.tellResumed()
}

func (s *standing) finishAttempt(performed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight--
	s.worked = s.worked || performed
	s.yieldIfIdle()
}

func (s *standing) beginWait(what string, begun bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting++
	s.latest = what
	s.worked = s.worked || begun
	s.yieldIfIdle()
}

// show notes that a wait is no longer brief.
func (s *standing) show(what string, since time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.what == "" || !since.After(s.since) {
		s.what = what
		s.since = since
	}
	if s.resting {
		s.seat.ShowQueued(s.what, s.since)
	}
}

// endWait returns, for an attempt that has its turn, what it must still wait on to have room. That may be nil.
func (s *standing) endWait(hasTurn bool) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting--
	if !hasTurn {
		return nil
	}
	s.rejoin()
	return s.room
}

func (s *standing) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == 0 {
		s.what = ""
	}
	s.tellResumed()
}

func (s *standing) yieldIfIdle() {
	if s.seat == nil || s.yielded || s.waiting == 0 || s.waiting < s.inFlight {
		return
	}
	s.yielded = true
	s.resting = true
	s.seat.Yield(s.latest, !s.worked)
	if s.what != "" {
		s.seat.ShowQueued(s.what, s.since)
	}
}

func (s *standing) rejoin() {
	if s.yielded {
		s.yielded = false
		s.room = s.seat.Rejoin()
	}
}

func (s *standing) tellResumed() {
	if s.resting {
		s.resting = false
		s.seat.Resume()
	}
}
