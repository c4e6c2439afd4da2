// Package alert tells people when a flow is in trouble, once, and once more when it has recovered.
//
// Outcomes (observe.go) and the passing of time (sweep.go) open and close incidents (book.go). The
// notices that these raise are stored in the same transaction, and sent from there (deliver.go).
// Every replica does all of it.
package alert

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/store"
)

// Config is what a Service works with.
type Config struct {
	Store  *store.Store
	Notify func(ctx context.Context, channel string, message notify.Message) error
	// BaseURL is what links start with. Without it, messages have none.
	BaseURL string
	Log     *slog.Logger
}

// A Service raises and sends alerts. It is an engine.Observer.
type Service struct {
	config  Config
	store   *store.Store
	sending sync.WaitGroup
}

// New returns a Service, which sends nothing until Run.
func New(config Config) *Service {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	return &Service{config: config, store: config.Store}
}

const turnEvery = time.Second

// Run raises the alerts that time makes due, and sends what is stored, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	// A full disk is among the things to tell of.
	ctx = store.WithReserve(ctx)
	defer s.sending.Wait()
	ticker := time.NewTicker(turnEvery)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := s.turn(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.config.Log.Error("cannot check alerts", "error", err)
		}
		failing = err != nil
	}
}

func (s *Service) turn(ctx context.Context) error { return errors.Join(s.sweep(ctx), s.deliver(ctx)) }

func (s *Service) now() ledger.Millis { return ledger.At(s.store.Now()) }
