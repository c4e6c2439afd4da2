// Package connectiontest gives tests connections without a database.
package connectiontest

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"belfry/internal/connection"
	"belfry/internal/outbound"
)

// A Set is some connections by name. Its Find is for runner.Config.Connections.
type Set struct {
	Guard outbound.Guard

	t      testing.TB
	shared connection.Shared
	stored sync.Map
}

type stored struct {
	kind *connection.Kind
	spec connection.Spec
}

// New returns an empty Set, which is closed when the test ends.
func New(t testing.TB) *Set {
	set := &Set{t: t}
	t.Cleanup(set.Close)
	return set
}

// Close closes what is open, as a restart would. The Set can still be used.
func (s *Set) Close() { s.shared.KeepOnly(nil) }

// Put adds or replaces a connection, and fails the test if its settings are wrong.
func (s *Set) Put(name string, kind *connection.Kind, values connection.Values) connection.Spec {
	s.t.Helper()
	spec, problems := connection.Edit{Values: values}.Apply(kind, nil)
	if problems != nil {
		s.t.Fatal(problems)
	}
	if completer, ok := spec.(connection.Completer); ok {
		if err := completer.Complete(); err != nil {
			s.t.Fatal(err)
		}
	}
	s.stored.Store(name, stored{kind: kind, spec: spec})
	return spec
}

// Find is a connection.Finder.
func (s *Set) Find(_ context.Context, _ int64, name string) (*connection.Use, error) {
	value, _ := s.stored.Load(name)
	found, ok := value.(stored)
	if !ok {
		return nil, fmt.Errorf("there is no connection named %q", name)
	}
	env := connection.Env{Name: name, Guard: s.Guard, Now: time.Now}
	edition := fmt.Sprint(connection.ValuesOf(found.spec))
	return s.shared.Use(env, edition, func() (*connection.Kind, connection.Spec, error) { return found.kind, found.spec, nil })
}
