package database

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"belfry/internal/connection"
	"belfry/internal/outbound"
)

const (
	// ConnectTimeout is the longest that signing in takes.
	ConnectTimeout = 12 * time.Second
	// StopTimeout is how long a server is given to stop a query, or to tidy up after one.
	StopTimeout = 3 * time.Second
)

// ServerTimeout is the time after which the server is to stop a statement by itself, in case Belfry is no longer there to ask.
// It is later than ctx's own end, and 0 if that has none within what servers take.
func ServerTimeout(ctx context.Context) time.Duration {
	deadline, limited := ctx.Deadline()
	left := max(time.Until(deadline), 0)
	if !limited || left > 24*24*time.Hour {
		return 0
	}
	return left + StopTimeout
}

// A Session is one connection to a server, which runs one query at a time.
type Session interface {
	// Run puts a statement's result in rows. When ctx ends, or rows takes no more, it stops the statement on the server.
	Run(ctx context.Context, query Query, rows *Collector) error
	// Reset makes the session as good as new, or reports that it cannot.
	Reset(ctx context.Context) bool
	// Describe names the server's program and version, and says whether the session is encrypted.
	Describe(ctx context.Context) (server string, encrypted bool, err error)
	Close()
}

// A Query is one statement with its parameters, which are plain values.
type Query struct {
	Text   string
	Params []any
	// MaxRows is the most that it may give.
	MaxRows int
	// Preview has the server refuse any change, and keeps the first MaxRows of a longer result.
	Preview bool
}

// firstWord stops at a comment that MySQL would run.
var firstWord = regexp.MustCompile(`^(?:[\s(]|(?:--|#)[^\n]*\n|/\*\*/|/\*(?:[^!M]|M[^!])(?s:.*?)\*/)*([A-Za-z]*)`)

// Begins reports whether the statement's first word is one of these, which are in lower case.
func (q Query) Begins(words ...string) bool {
	return slices.Contains(words, strings.ToLower(firstWord.FindStringSubmatch(q.Text)[1]))
}

// ErrNotReadOnly refuses the preview of a statement that does more than read.
var ErrNotReadOnly = errors.New("only a query that changes nothing can be tried here, such as a SELECT")

// A Failure is an error after which another attempt may succeed.
type Failure struct {
	Err error
	// Unsent says that the statement never reached the server, and InDoubt that it may have been carried out.
	Unsent, InDoubt bool
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// Lost is the error for a session that broke. Unless mayHaveActed is set, the server has undone whatever it did.
func Lost(cause error, mayHaveActed bool) *Failure {
	if mayHaveActed {
		return &Failure{Err: fmt.Errorf("the connection was lost, and the statement may have been carried out: %w", cause), InDoubt: true}
	}
	return &Failure{Err: fmt.Errorf("the connection was lost, and nothing was changed: %w", cause)}
}

// Unreached words a failure to sign in that is no answer from the kind of server that product names.
func (t Target) Unreached(product string, err error) error {
	explained := connection.Explain(t.Server(), err)
	if explained.Error() == err.Error() && !outbound.Lasting(err) {
		explained = fmt.Errorf("%s did not answer as %s does; check the port (%w)", t.Server(), product, err)
	}
	if outbound.Lasting(err) {
		return explained
	}
	return &Failure{Err: explained}
}

// NoTLS is the error for a server without the TLS that the connection insists on.
func (t Target) NoTLS() error {
	return fmt.Errorf("%s does not offer TLS, which this connection insists on", t.Server())
}
