package remote

import (
	"context"
	"time"
)

// Sleep reports whether ctx has outlasted the pause.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Longer is the pause after another failure in a row to reach a host.
func Longer(pause time.Duration) time.Duration {
	return min(max(pause+pause/2, 200*time.Millisecond), 10*time.Second)
}
