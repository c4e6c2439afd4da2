// Package removal ends and removes the jobs on other hosts that could not be reached when their steps ended.
// The list is in the database, so a cancel arrives through any number of restarts, and from any replica.
package removal

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"belfry/internal/connection"
	sshconn "belfry/internal/connection/ssh"
	"belfry/internal/ledger"
	"belfry/internal/remote"
	"belfry/internal/store"
)

const (
	// lookEvery is how soon a server finds what another replica has added.
	lookEvery = 10 * time.Second
	// After patience, a job's folder is left to its host, which sweeps those of that age.
	patience = 30 * 24 * time.Hour
	// writeWait bounds how long a run's end waits for the database.
	writeWait = 5 * time.Second
)

var errSomeLeft = errors.New("some jobs are still there")

// A Service works off the list.
type Service struct {
	store *store.Store
	open  func(ctx context.Context, name string) (*connection.Use, error)
	log   *slog.Logger
	added chan struct{}

	mu sync.Mutex
	// unstored is those that the database did not take.
	unstored []store.Removal
}

// New returns a Service that opens connections with open.
func New(s *store.Store, open func(ctx context.Context, name string) (*connection.Use, error), log *slog.Logger) *Service {
	return &Service{store: s, open: open, log: log, added: make(chan struct{}, 1)}
}

// Add puts a job on the list.
func (s *Service) Add(connection, dir string) {
	s.save(context.Background(), store.Removal{Connection: connection, Dir: dir, Since: ledger.At(s.store.Now())})
	select {
	case s.added <- struct{}{}:
	default:
	}
}

// save reports whether the removals are stored. If not, it keeps them for Run.
func (s *Service) save(ctx context.Context, removals ...store.Removal) bool {
	if len(removals) == 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(store.WithReserve(ctx), writeWait)
	defer cancel()
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		for _, removal := range removals {
			if err := tx.AddRemoval(removal); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unstored = append(s.unstored, removals...)
	}
	return err == nil
}

func (s *Service) takeUnstored() []store.Removal {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.unstored
	s.unstored = nil
	return taken
}

// Run works until ctx ends. Each connection has a goroutine of its own, so that a dead host holds up no other.
func (s *Service) Run(ctx context.Context) {
	busy := map[string]bool{}
	cleared := make(chan string)
	for ctx.Err() == nil {
		saved := s.save(ctx, s.takeUnstored()...)
		names, err := s.store.Read(ctx).ConnectionsWithRemovals()
		for _, name := range names {
			if busy[name] {
				continue
			}
			busy[name] = true
			go func() {
				s.clear(ctx, name)
				cleared <- name
			}()
		}
		// The engine reports a database that is away.
		var again <-chan time.Time
		if s.store.Shared() || !saved || err != nil {
			again = time.After(lookEvery)
		}
		select {
		case name := <-cleared:
			delete(busy, name)
		case <-s.added:
		case <-again:
		case <-ctx.Done():
		}
	}
	for range busy {
		<-cleared
	}
}

// clear tries until all of a connection's jobs are gone.
func (s *Service) clear(ctx context.Context, name string) {
	for pause := time.Duration(0); remote.Sleep(ctx, pause); pause = remote.Longer(pause) {
		if s.try(ctx, name) == nil {
			return
		}
	}
}

func (s *Service) try(ctx context.Context, name string) error {
	removals, err := s.store.Read(ctx).Removals(name)
	if err != nil {
		return err
	}
	var over []*store.Removal
	for _, removal := range removals {
		err := s.remove(ctx, removal)
		if err != nil && ledger.At(s.store.Now()).Sub(removal.Since) < patience {
			continue
		}
		if err != nil {
			s.log.Warn("gave up removing a job from its host", "connection", name, "folder", removal.Dir, "error", err)
		}
		over = append(over, removal)
	}
	if len(over) > 0 {
		err = s.store.Write(store.WithReserve(ctx), func(tx *store.Tx) error { return tx.DeleteRemovals(over) })
	}
	if len(over) < len(removals) {
		return errSomeLeft
	}
	return err
}

func (s *Service) remove(ctx context.Context, removal *store.Removal) error {
	use, err := s.open(ctx, removal.Connection)
	if err != nil {
		return err
	}
	defer use.Release()
	live, isHost := use.Live.(*sshconn.Live)
	if !isHost {
		return errors.New("the connection no longer leads to a host")
	}
	return live.Remove(ctx, remote.Job{Dir: removal.Dir})
}
