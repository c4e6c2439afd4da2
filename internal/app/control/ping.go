package control

import (
	"context"
	"errors"

	"belfry/internal/app/refusal"
	"belfry/internal/engine"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/internal/store"
)

// ErrTooManyJobs refuses a start while the monitor has too many jobs that have not ended.
var ErrTooManyJobs = engine.ErrTooManyJobs

var errOnlyMonitors = refusal.New(refusal.ErrConflict, "This flow only monitors a job that runs elsewhere, and has no steps to run.")

// Ping tells a monitor of its job, and returns once that is on disk. The caller has found the monitor by its secret address,
// which is the only right that this takes.
func (s *Service) Ping(ctx context.Context, flowID int64, monitor string, p ping.Ping) error {
	p.Body = s.logOf(p)
	err := s.engine.Ping(ctx, flowID, monitor, p)
	if errors.Is(err, engine.ErrNoMonitor) {
		return refusal.New(refusal.ErrNotFound, "This monitor is not published, so it takes no pings.")
	}
	return err
}

// logOf masks a ping's body as a command's log is. Colours go first, as they may lie within a secret.
func (s *Service) logOf(p ping.Ping) string {
	mask := s.vault.Strays()
	log := mask.Hide(ping.HideAddresses(format.WithoutTerminalCodes(p.Body)))
	if !p.Cut {
		return log
	}
	return mask.BeforeCut(log) + "\n[cut here: a ping's log is limited to " + format.Count(ping.BodyLimit) + " bytes]\n"
}

// checkRunsHere refuses to cancel, rerun or resume a monitor's row.
func checkRunsHere(row *store.Run) error {
	if row.Source != ledger.Monitor {
		return nil
	}
	return refusal.New(refusal.ErrConflict, "Run %d is a monitor's. Its job runs elsewhere, so Belfry can neither start nor stop it.", row.ID)
}
