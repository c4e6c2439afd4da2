package alert

import (
	"context"
	"log/slog"
	"net/url"
	"time"

	"belfry/internal/outbound"
)

// A Heartbeat calls an outside monitor for as long as Belfry works, so that the monitor can alert when Belfry cannot.
type Heartbeat struct {
	Every   time.Duration
	Healthy func() bool
	// Address is asked before each beat, and is "" while there is no monitor.
	Address func(context.Context) (string, error)
	Ping    func(context.Context, *url.URL) error
	Log     *slog.Logger
}

// Run beats until ctx ends, beginning as soon as the server is healthy.
func (h Heartbeat) Run(ctx context.Context) {
	for pause := turnEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if pause = turnEvery; h.Healthy() {
			pause = h.Every
			if err := h.beat(ctx); err != nil && ctx.Err() == nil {
				h.Log.Warn("cannot send the heartbeat", "error", err)
			}
		}
	}
}

func (h Heartbeat) beat(ctx context.Context) error {
	text, err := h.Address(ctx)
	if err != nil || text == "" {
		return err
	}
	address, err := outbound.ParseURL(text)
	if err != nil {
		return err
	}
	return h.Ping(ctx, address)
}
