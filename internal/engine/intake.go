package engine

import (
	"context"
	"sync"

	"belfry/internal/store"
	"belfry/internal/trigger"
)

// Submit is Change.Submit for a caller that has nothing else to write. It returns once the batch is on disk.
// Batches that arrive while one is being written share the next commit.
// After an error the batch may be stored all the same, so a caller that tries again needs a Key.
func (e *Engine) Submit(ctx context.Context, batch trigger.Batch) ([]trigger.Receipt, error) {
	s := &submission{batch: batch}
	if err := e.intake.join(ctx, s); err != nil {
		return nil, err
	}
	return s.receipts, s.refusal
}

// storeSubmissions serves many callers, so it goes by none of their contexts.
func (e *Engine) storeSubmissions(submissions []*submission) error {
	ctx, cancel := context.WithTimeout(context.Background(), workTimeout)
	defer cancel()
	giveBack, mayClaim := e.borrowLoop()
	defer giveBack()
	var claimed []*execution
	err := e.transact(ctx, (*store.EngineTx).ShareSchedules, func(c *Change) (err error) {
		defer recoverInto(&err)
		c.fillsCatalog = true
		claimed, err = c.submitAndClaim(submissions, mayClaim)
		return err
	})
	switch {
	case len(claimed) == 0:
	case err == nil:
		e.start(claimed)
	default:
		e.loop.doubt = true
		e.loop.sound = false
		e.wake()
	}
	return err
}

// An intake gathers submissions into groups, and stores one group at a time.
type intake[T any] struct {
	store func([]T) error

	mu sync.Mutex
	// waiting is the groups that are not being stored yet. Only the last still grows.
	waiting []*intakeGroup[T]
	storing bool
}

type intakeGroup[T any] struct {
	submissions []T
	err         error
	stored      chan struct{}
}

// join adds a submission to the next group, and waits until that is stored.
func (in *intake[T]) join(ctx context.Context, s T) error {
	group := in.add(s)
	select {
	case <-group.stored:
		return group.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (in *intake[T]) add(s T) *intakeGroup[T] {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.waiting) == 0 || len(in.waiting[len(in.waiting)-1].submissions) == batchSize {
		in.waiting = append(in.waiting, &intakeGroup[T]{stored: make(chan struct{})})
	}
	group := in.waiting[len(in.waiting)-1]
	group.submissions = append(group.submissions, s)
	if !in.storing {
		in.storing = true
		go in.storeAll()
	}
	return group
}

func (in *intake[T]) storeAll() {
	for group := in.next(); group != nil; group = in.next() {
		group.err = in.store(group.submissions)
		close(group.stored)
	}
}

// next removes the first group. If there is none, storing stops.
func (in *intake[T]) next() *intakeGroup[T] {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.waiting) == 0 {
		in.waiting = nil
		in.storing = false
		return nil
	}
	group := in.waiting[0]
	in.waiting = in.waiting[1:]
	return group
}
