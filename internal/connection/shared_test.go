package connection_test

import (
	"context"
	"testing"

	"belfry/internal/connection"
	"belfry/internal/problem"
)

// A door is a kind whose pin belongs to its host. It is its own Live.
type door struct {
	host, pin string
	closed    chan struct{}
}

var doorKind = &connection.Kind{Name: "door", New: func() connection.Spec { return &door{closed: make(chan struct{})} }}

func (d *door) Fields() []connection.Field {
	return []connection.Field{{Path: "host", Value: &d.host}, {Path: "pin", Value: &d.pin, Kept: true, For: d.host}}
}
func (d *door) Check() problem.List                          { return nil }
func (d *door) Summary() string                              { return d.host }
func (d *door) Open(connection.Env) (connection.Live, error) { return d, nil }
func (d *door) Test(context.Context) (string, error)         { return "It opens.", nil }
func (d *door) Close()                                       { close(d.closed) }

func isClosed(use *connection.Use) bool {
	select {
	case <-use.Live.(*door).closed:
		return true
	default:
		return false
	}
}

func TestAChangedConnectionIsClosedOnceItsLastStepLetsGo(t *testing.T) {
	var shared connection.Shared
	use := func(edition string) *connection.Use {
		found, err := shared.Use(connection.Env{Name: "front"}, edition, func() (*connection.Kind, connection.Spec, error) { return doorKind, doorKind.New(), nil })
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	first := use("1")
	again := use("1")
	second := use("2")
	if first.Live != again.Live || first.Live == second.Live {
		t.Fatal("steps share a connection exactly while it is unchanged")
	}
	first.Release()
	if isClosed(first) {
		t.Error("it was closed under a step")
	}
	again.Release()
	second.Release()
	shared.KeepOnly(map[string]string{"front": "2"})
	if !isClosed(first) || isClosed(second) {
		t.Errorf("closed: the old one %t, the new one %t", isClosed(first), isClosed(second))
	}
	shared.KeepOnly(nil)
	if !isClosed(second) {
		t.Error("a deleted one stays open")
	}
}

func TestAKeptValueStaysWithItsServer(t *testing.T) {
	old := doorKind.Spec(connection.Values{"host": "a", "pin": "1"})
	for _, test := range []struct {
		edit connection.Edit
		want string
	}{
		{connection.Edit{Values: connection.Values{"host": " a "}}, "1"},
		{connection.Edit{Values: connection.Values{"host": "b"}}, ""},
		{connection.Edit{Values: connection.Values{"host": "b"}, Partial: true}, ""},
		{connection.Edit{Values: connection.Values{"host": "a", "pin": ""}}, ""},
		{connection.Edit{Values: connection.Values{"pin": "2"}, Partial: true}, "2"},
	} {
		spec, problems := test.edit.Apply(doorKind, old)
		if got := spec.(*door); got.pin != test.want || got.host == "" || problems != nil {
			t.Errorf("%+v gives %+v, %v", test.edit, got, problems)
		}
	}
}
