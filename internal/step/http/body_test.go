package httpstep

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"belfry/internal/capacity"
)

// A jam has memory only once its connection is closed, as when the runs that hold the memory wait for that.
type jam struct {
	io.Reader
	capacity.Attempt
	closed chan struct{}
}

func (j *jam) Spool() *capacity.Spool { return nil }

func (j *jam) Reserve(int) error {
	<-j.closed
	return nil
}

func (j *jam) Close() error {
	close(j.closed)
	return nil
}

func TestAnAnswerWithNeitherDiskNorMemoryGivesUpItsConnection(t *testing.T) {
	j := &jam{Reader: strings.NewReader("the rest"), closed: make(chan struct{})}
	ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), capacity.AttemptKey{}, j), time.Millisecond)
	defer cancel()
	if body, err := new(exchange).readLarge(ctx, []byte("the start"), j); !errors.Is(err, errNoRoom) {
		t.Errorf("got %q, %v", body, err)
	}
}
