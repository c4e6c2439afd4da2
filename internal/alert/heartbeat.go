package alert

import (
	"context"
	"log/slog"
	"net/url"
	"slices"
	"time"

	"belfry/internal/outbound"
	"belfry/internal/store"
)

// HeartbeatEvery is how often each server calls the monitor.
const HeartbeatEvery = time.Minute

// A Heartbeat calls an outside monitor for as long as Belfry works, so that the monitor can alert when Belfry cannot.
type Heartbeat struct {
	Every   time.Duration
	Healthy func() bool
	// Address is asked before each beat, and is "" while there is no monitor.
	Address func(context.Context) (string, error)
	Ping    func(context.Context, *url.URL) error
	// Report is told how each beat went, if it is set.
	Report func(context.Context, error) error
	Log    *slog.Logger
}

// Run beats until ctx ends, beginning as soon as the server is healthy.
func (h Heartbeat) Run(ctx context.Context) {
	for pause := turnEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = turnEvery
		if h.Healthy() {
			pause = h.Every
			h.report(ctx, h.beat(ctx))
		}
	}
}

func (h Heartbeat) report(ctx context.Context, failure error) {
	if ctx.Err() != nil {
		return
	}
	if failure != nil {
		h.Log.Warn("cannot send the heartbeat", "error", failure)
	}
	if h.Report == nil {
		return
	}
	if err := h.Report(ctx, failure); err != nil {
		h.Log.Error("cannot store how the heartbeat went", "error", err)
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

// HeartbeatFailures returns the servers whose calls fail at present. One that has stopped calling drops out.
func (s *Service) HeartbeatFailures(ctx context.Context) ([]store.HeartbeatFailure, error) {
	return s.store.Read(ctx).HeartbeatFailures(s.now().Add(-3 * HeartbeatEvery))
}

// NoteHeartbeat stores how a server's call went, so that any replica can show it. While calls succeed it writes nothing.
func (s *Service) NoteHeartbeat(ctx context.Context, server string, failure error) error {
	known, err := s.HeartbeatFailures(ctx)
	own := slices.IndexFunc(known, func(f store.HeartbeatFailure) bool { return f.Server == server })
	if err != nil || failure == nil && own < 0 {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if failure == nil {
			return tx.DeleteHeartbeatFailure(server)
		}
		row := store.HeartbeatFailure{Server: server, Since: s.now(), At: s.now(), Reason: failure.Error()}
		if own >= 0 {
			row.Since = known[own].Since
		}
		return tx.SaveHeartbeatFailure(row)
	})
}
