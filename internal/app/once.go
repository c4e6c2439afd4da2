package app

import (
	"context"
	"errors"
	"time"

	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/secret"
	"belfry/internal/store"
)

const (
	// repeatPatience is how long a repeat waits for the first request's reply.
	repeatPatience = 15 * time.Second
	repeatPoll     = 50 * time.Millisecond
)

// Once calls act, unless some replica has done so for the same identity within the lifetime. Then it
// returns the reply that act gave there. An act that did nothing returns nil, and may be tried again.
//
// A reply may show a new token, so it is stored sealed with the identity, which must hold a secret.
func (a *App) Once(ctx context.Context, identity string, lifetime time.Duration, act func() (reply []byte)) (earlier []byte, err error) {
	// A page pauses a flow with a receipt too. On a full disk, a request that may not use the reserve fails, and drops its own.
	ctx = store.WithReserve(ctx)
	hash := auth.Digest("receipt " + identity)
	box := secret.NewBox("reply " + identity)
	sealed, err := a.takeUp(ctx, hash, lifetime)
	if err != nil {
		return nil, err
	}
	if sealed != nil {
		return box.Open(hash, sealed)
	}
	reply := act()
	// The sender may have gone, which is when a repeat is likeliest.
	err = a.store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		if reply == nil {
			return tx.DropReceipt(hash)
		}
		return tx.AnswerReceipt(hash, box.Seal(hash, reply))
	})
	if err != nil {
		a.log.Warn("could not keep the reply to a request, so a repeat of it will be refused", "error", err)
	}
	return nil, nil
}

// takeUp returns nil if the caller is the one to act, and otherwise the sealed reply of the one who did.
func (a *App) takeUp(ctx context.Context, hash string, lifetime time.Duration) (sealed []byte, err error) {
	patience, stop := context.WithTimeout(ctx, repeatPatience)
	defer stop()
	for {
		var first bool
		// The receipt reaches the disk with the first thing that the request stores.
		err := a.store.Write(store.Unsynced(ctx), func(tx *store.Tx) (err error) {
			now := a.Instant()
			first, err = tx.AddReceipt(store.Receipt{Hash: hash, ExpiresAt: now.Add(lifetime)}, now)
			return err
		})
		if err != nil || first {
			return nil, err
		}
		sealed, err := a.awaitReply(patience, hash)
		if err != nil && patience.Err() != nil {
			return nil, refusal.New(refusal.ErrConflict, "This was asked for already, and has had no answer yet. See whether it was done before you ask again.")
		}
		// Without its receipt, the first request did nothing.
		if !errors.Is(err, store.ErrNotFound) {
			return sealed, err
		}
	}
}

func (a *App) awaitReply(ctx context.Context, hash string) ([]byte, error) {
	for {
		receipt, err := a.store.Read(ctx).Receipt(hash)
		if err != nil {
			return nil, err
		}
		if len(receipt.Reply) > 0 {
			return receipt.Reply, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(repeatPoll):
		}
	}
}
