// Package connection says what a kind of connection must provide, and holds what kinds share. A connection is a
// named way into another server, with its credentials. Each kind is a folder below this one, and kinds.All lists them.
package connection

import (
	"context"
	"time"

	"belfry/internal/outbound"
	"belfry/internal/problem"
)

// A Kind is what all connections of one kind have in common.
type Kind struct {
	// Name is what stands under "kind".
	Name string
	// Label and Icon present the kind in the pages. Icon is the name of a Lucide icon.
	Label string
	Icon  string
	// New returns an empty Spec.
	New func() Spec
}

// A Spec is the settings of one connection. It is a pointer to a struct of strings.
type Spec interface {
	// Fields lists every setting, each pointing at where the Spec keeps it.
	// The form, the API and what is stored all come from this list.
	Fields() []Field
	// Check reports what is wrong, at the fields' paths, and may put values in their usual spelling.
	// It reaches no server, and quotes no credential.
	Check() problem.List
	// Summary says where the connection leads, without credentials.
	Summary() string
	// Open returns what steps will share. It must not block, so it connects to nothing yet.
	Open(Env) (Live, error)
}

// A Completer is a Spec that makes some of its own settings, such as a key pair. Complete is called before each save.
type Completer interface {
	Complete() error
}

// An Informer is a Spec from which follows something that an admin must copy to the other side.
type Informer interface {
	Notes() []Note
}

// A Note is text to copy. The API gives it under Name.
type Note struct {
	Name, Label, Hint string
	Text              string
}

// Env is what a connection uses of the server.
type Env struct {
	// Name is the connection's.
	Name string
	// Guard.Dial is the only way to reach another machine, as it holds the network rules.
	Guard outbound.Guard
	Now   func() time.Time
}

// A Live is an open connection: the client or pool that a server's steps share. It is safe for concurrent use.
type Live interface {
	// Test signs in and changes nothing. It says in a sentence what it found, or in its error exactly what is wrong.
	// It is called on a Live of its own, which is then closed.
	Test(ctx context.Context) (string, error)
	// Close is called once, after the connection has changed and the last step has let go of it.
	Close()
}

// An Offer is the error of a Test that has found a value for a field, which an admin must confirm first.
type Offer struct {
	// Field is the path of the setting that is to take Value.
	Field string `json:"field" doc:"The setting to PUT, without kind, to confirm it."`
	Value string `json:"value"`
	// Fingerprint is the short form of Value, which the admin compares with the server's own.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Reason says what was found and how to check it. Verb labels the button, as in "Trust this key".
	Reason string `json:"-"`
	Verb   string `json:"-"`
}

func (o *Offer) Error() string { return o.Reason }
