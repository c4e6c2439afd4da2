package history

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// Metrics are the figures for a monitor. But for Commits, every replica gives the same.
type Metrics struct {
	Totals     map[ledger.Source]*ledger.Tally
	Unfinished map[ledger.Status]int64
	// NextFire is 0 if nothing is to fire.
	NextFire ledger.Millis
	Paused   bool
	Commits  int64
}

// Metrics returns the present figures.
func (s *Service) Metrics(ctx context.Context, who auth.Actor) (m Metrics, err error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return m, err
	}
	r := s.store.Read(ctx)
	now := s.Instant()
	m.Commits = s.store.Commits()
	if m.Totals, err = r.Totals(); err != nil {
		return m, err
	}
	if m.Unfinished, err = r.CountUnfinished(now); err != nil {
		return m, err
	}
	pause, err := s.GlobalPause(ctx)
	m.Paused = pause.Until != 0
	if m.Paused || err != nil {
		return m, err
	}
	m.NextFire, err = r.NextFire(now)
	return m, err
}

// Tallier is the engine.Observer behind charts, figures and metrics.
type Tallier struct{ Now func() ledger.Millis }

func (t Tallier) Observe(tx *store.Tx, ended []*store.Run) error { return tx.Tally(ended, t.Now()) }
