// Package upkeep rolls up outcomes for charts, deletes what is past keeping and holds storage within its limits,
// in batches that give way to firing. Every replica may run it at once.
package upkeep

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	rollUpEvery = 2 * time.Second
	// A sweep looks at every flow, so the rest after it is this many times as long as the looking took, within bounds.
	// Deleting does not count: the more there is to delete, the sooner the next sweep is needed.
	sweepRest                   = 100
	shortestSweep, longestSweep = time.Minute, time.Hour
	// patience is how long upkeep gives way to a burst. Under load that never ends, it must go on.
	patience = 15 * time.Second
)

// Run does all upkeep until ctx ends.
func Run(ctx context.Context, s *store.Store, log *slog.Logger) {
	// Rolling up and deleting both free more space than they take.
	ctx = store.WithReserve(ctx)
	attempt := func(what string, work func(context.Context, *pacer) error, p *pacer) {
		if err := work(ctx, p); err != nil && ctx.Err() == nil {
			log.Error(what+" failed, and will be tried again", "error", err)
		}
	}
	var loops sync.WaitGroup
	loops.Go(func() {
		for p := (&pacer{store: s, patience: patience}); sleep(ctx, rollUpEvery); {
			attempt("rolling up", rollUp, p)
		}
	})
	loops.Go(func() {
		for p, rest := (&pacer{store: s, patience: patience}), shortestSweep; sleep(ctx, rest); {
			began := time.Now()
			wrote := p.writing
			attempt("retention", sweep, p)
			looking := time.Since(began) - (p.writing - wrote)
			rest = min(max(sweepRest*looking, shortestSweep), longestSweep)
		}
	})
	loops.Wait()
}

func rollUp(ctx context.Context, p *pacer) error {
	more, err := p.store.Read(ctx).OutcomesWait()
	for more && err == nil {
		err = p.write(ctx, func(tx *store.Tx) (err error) {
			more, err = tx.RollUp(p.now())
			return err
		})
	}
	return err
}

// A pacer fits transactions between those of the engine.
type pacer struct {
	store     *store.Store
	patience  time.Duration
	busySince time.Time
	// writing is all the time spent in write, waits included.
	writing time.Duration
}

func (p *pacer) now() ledger.Millis { return ledger.At(p.store.Now()) }

// write waits for a quiet moment, and afterwards rests as long as it wrote.
func (p *pacer) write(ctx context.Context, change func(*store.Tx) error) error {
	if p.patience == 0 {
		return p.store.Write(ctx, change)
	}
	defer func(asked time.Time) { p.writing += time.Since(asked) }(time.Now())
	if err := p.giveWay(ctx); err != nil {
		return err
	}
	began := time.Now()
	err := p.store.Write(ctx, change)
	sleep(ctx, time.Since(began))
	return err
}

func (p *pacer) giveWay(ctx context.Context) error {
	for {
		busy, err := p.store.Read(ctx).Busy(p.now())
		if !busy || err != nil {
			p.busySince = time.Time{}
			return err
		}
		if p.busySince.IsZero() {
			p.busySince = time.Now()
		}
		if time.Since(p.busySince) > p.patience || !sleep(ctx, 500*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// sleep reports whether ctx outlasted d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
