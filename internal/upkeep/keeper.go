package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	keepEvery = 2 * time.Second
	// SQLite's file shrinks once this much of it is free. Less is soon used again.
	worthShrinking = 64 << 20
	warnedSetting  = "disk_warned"
)

// A Keeper holds runs' details within their budget, and watches the disk. It is an engine.Observer.
type Keeper struct {
	Store *store.Store
	Log   *slog.Logger
	// Tell is given the warning when the disk gets low, and "" when it has room again. One replica does so, once.
	Tell func(tx *store.Tx, warning string) error

	last atomic.Pointer[Usage]
	// settlesLeft is how often the database is still to be asked for the space of dropped details.
	settlesLeft int
}

// Observe accounts for the details of runs as they end.
func (k *Keeper) Observe(tx *store.Tx, ended []*store.Run) error { return tx.CountDetails(ended) }

// Last is the Usage of a moment ago. It asks the database nothing.
func (k *Keeper) Last() Usage {
	if last := k.last.Load(); last != nil {
		return *last
	}
	return Usage{}
}

// Run keeps at it until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	p := &pacer{store: k.Store, patience: patience}
	for failing := false; ; {
		err := k.turn(ctx, p)
		if err != nil && !failing && ctx.Err() == nil {
			k.Log.Error("cannot keep storage within its limits, and will try again", "error", err)
		}
		failing = err != nil
		if !sleep(ctx, keepEvery) {
			return
		}
	}
}

func (k *Keeper) turn(ctx context.Context, p *pacer) error {
	ctx = store.WithReserve(ctx)
	reserveErr := k.Store.KeepReserve(ctx)
	usage, err := Measure(ctx, k.Store)
	if err != nil {
		return err
	}
	k.last.Store(&usage)
	if usage.Low() {
		// Firing can wait for this, as it would stop without it.
		p = &pacer{store: k.Store}
	}
	return errors.Join(reserveErr, k.warn(ctx, usage), k.makeRoom(ctx, p, usage))
}

func (k *Keeper) warn(ctx context.Context, usage Usage) error {
	if !usage.Low() && !usage.Ample() {
		return nil
	}
	was := "yes"
	is := "no"
	if usage.Low() {
		was = "no"
		is = "yes"
	}
	stored, err := k.Store.Read(ctx).Setting(warnedSetting)
	if err != nil || stored == is || stored == "" && !usage.Low() {
		return err
	}
	if usage.Low() {
		k.Log.Warn(usage.Warning())
	}
	return k.Store.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.SettingOr(warnedSetting, was); err != nil {
			return err
		}
		changed, err := tx.ReplaceSetting(warnedSetting, was, is)
		if err != nil || !changed {
			return err
		}
		return k.Tell(tx, usage.Warning())
	})
}

func (k *Keeper) makeRoom(ctx context.Context, p *pacer, usage Usage) error {
	var freed int64
	for _, need := range k.needs(usage) {
		dropped, err := dropDetails(ctx, p, need)
		freed += dropped
		if dropped > 0 {
			k.settlesLeft = k.settles(usage)
		}
		if err != nil {
			return err
		}
	}
	if !usage.Low() && usage.reusable+freed < worthShrinking {
		return nil
	}
	return k.giveBack(ctx, p, usage)
}

// needs lists the reasons that there are to drop details.
func (k *Keeper) needs(usage Usage) []need {
	var needs []need
	if usage.Low() {
		needs = append(needs, need{ledger.DiskLow, 0, (*store.Reader).DetailsOfDeletedFlows})
	}
	if usage.Details > usage.Budget {
		needs = append(needs, need{ledger.OverBudget, usage.Budget, oldestOfAny})
	}
	// PostgreSQL's files seldom shrink, so there this would drop everything and gain no room.
	if short := usage.leastRoom() - usage.Room; short > 0 && !k.Store.Shared() {
		needs = append(needs, need{ledger.DiskLow, max(0, usage.Details-short), oldestSuccesses})
	}
	return needs
}

// giveBack returns freed space to the file system.
func (k *Keeper) giveBack(ctx context.Context, p *pacer, usage Usage) error {
	if k.settlesLeft == 0 && usage.reusable == 0 {
		return nil
	}
	for more := !k.Store.Shared(); more; {
		err := p.write(ctx, func(tx *store.Tx) (err error) {
			more, err = tx.Shrink()
			return err
		})
		if err != nil {
			return err
		}
	}
	err := k.Store.Settle(ctx)
	if err == nil && k.settlesLeft > 0 {
		k.settlesLeft--
	}
	return err
}

// settles is more than 1 where space is short on PostgreSQL. Its VACUUM succeeds without freeing anything
// while an older transaction is open or the table is locked.
func (k *Keeper) settles(usage Usage) int {
	if k.Store.Shared() && usage.Low() {
		return int(time.Minute / keepEvery)
	}
	return 1
}
