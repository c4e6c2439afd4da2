package connection

import (
	"context"
	"errors"
	"slices"
	"sync"

	"belfry/internal/secret"
)

// ErrUnread marks the error of a connection that could not be looked up, as the database was away. That may pass.
var ErrUnread = errors.New("the connection could not be read")

// A Finder gives a run of a flow's version the connection of that name, as it is now.
type Finder func(ctx context.Context, version int64, name string) (*Use, error)

// A Use is a hold on an open connection, which stays open until Release even if it is changed meanwhile.
type Use struct {
	Live Live
	// Kind is the name of its kind.
	Kind string
	// Mask hides its credentials.
	Mask *secret.Masker

	shared *Shared
	// edition tells these settings from the connection's earlier and later ones.
	edition string
	// The lock of shared guards the rest.
	users   int
	retired bool
}

// Shared has a server's open connections. Its zero value is ready for use.
type Shared struct {
	mu   sync.Mutex
	open map[string]*Use
}

// Use returns that edition of a connection. If another is open, it is retired, and read gives the settings to open.
func (s *Shared) Use(env Env, edition string, read func() (*Kind, Spec, error)) (*Use, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.open[env.Name]
	if current != nil && current.edition == edition {
		current.users++
		return current, nil
	}
	kind, spec, err := read()
	if err != nil {
		return nil, err
	}
	live, err := spec.Open(env)
	if err != nil {
		return nil, err
	}
	if current != nil && current.retire() {
		go current.Live.Close() // The step need not wait for that.
	}
	use := &Use{Live: live, Kind: kind.Name, Mask: MaskOf(spec), shared: s, edition: edition, users: 1}
	if s.open == nil {
		s.open = map[string]*Use{}
	}
	s.open[env.Name] = use
	return use, nil
}

// MaskOf returns what hides a connection's credentials, and any more that are made from them.
func MaskOf(spec Spec, more ...string) *secret.Masker {
	// A password such as "x" must not blank that letter in every answer.
	const shortest = 4
	values := append(Credentials(spec), more...)
	return (*secret.Masker)(nil).With(slices.DeleteFunc(values, func(value string) bool { return len(value) < shortest })...)
}

// retire reports whether the connection can be closed at once. It needs the lock.
func (u *Use) retire() bool {
	u.retired = true
	return u.users == 0
}

// Release ends the hold.
func (u *Use) Release() {
	u.shared.mu.Lock()
	u.users--
	last := u.retired && u.users == 0
	u.shared.mu.Unlock()
	if last {
		u.Live.Close()
	}
}

// KeepOnly retires the open connections that are not among editions, which has them by name. So nil closes all.
func (s *Shared) KeepOnly(editions map[string]string) {
	var idle []*Use
	s.mu.Lock()
	for name, use := range s.open {
		if editions[name] == use.edition {
			continue
		}
		delete(s.open, name)
		if use.retire() {
			idle = append(idle, use)
		}
	}
	s.mu.Unlock()
	for _, use := range idle {
		use.Live.Close()
	}
}
