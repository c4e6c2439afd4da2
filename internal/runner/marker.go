package runner

import (
	"context"
	"sync"
)

// A Marker is told at the last moment when an attempt, named by its record's Seq, is about to have an effect.
// It is safe for concurrent use.
type Marker interface {
	// MarkBegun returns once the attempt may go ahead. After an error it must not.
	MarkBegun(ctx context.Context, seq int) error
	// MarkUnbegun takes that back, for an attempt that has had no effect and will call MarkBegun again.
	MarkUnbegun(seq int)
}

// A departure moves an attempt's mark to the moment when its first request is written. It implements outbound.Departure.
// It has copies of what it needs, as a connection may call it after the attempt is over.
type departure struct {
	ctx    context.Context
	marker Marker
	seq    int
	// onlyRequests is the trait. Without it, the attempt may have had some other effect already.
	onlyRequests bool
	first        sync.Once
}

func (d *departure) Held() {
	if d.onlyRequests {
		d.first.Do(func() { d.marker.MarkUnbegun(d.seq) })
	}
}

func (d *departure) Leave() error { return d.marker.MarkBegun(d.ctx, d.seq) }

// heedNotice has the context of an attempt that cleans up end when the server gives notice.
func (r *run) heedNotice(ctx context.Context, t *task) (_ context.Context, release func()) {
	if !t.CleansUp || r.job.Notice == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(r.job.Notice, func() { cancel(context.Cause(r.job.Notice)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
