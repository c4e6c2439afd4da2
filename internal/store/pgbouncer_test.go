package store_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func TestSessionPoolingKeepsSettingsAndAnnouncements(t *testing.T) {
	s := storetest.Open(t, store.Options{URL: storetest.PgBouncerURL(t, "pool_mode = session") + "&jit=on&search_path=public"})
	for name, want := range map[string]string{
		"idle_in_transaction_session_timeout": "5s", "enable_seqscan": "off", "jit": "on", "search_path": "public",
	} {
		if got, err := s.ShowSetting(name); got != want {
			t.Errorf("%s is %q, want %q: %v", name, got, want, err)
		}
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	// The first call says that listening has begun.
	calls := 0
	err := s.Listen(ctx, func() {
		calls++
		if calls > 1 {
			stop()
		} else if err := s.WriteAsEngine(ctx, (*store.EngineTx).Announce); err != nil {
			t.Error(err)
		}
	})
	if calls != 2 {
		t.Errorf("no announcement came: %v", err)
	}
}

func TestAPoolerThatSharesSessionsIsRefusedWithTheCure(t *testing.T) {
	for _, settings := range []string{
		"pool_mode = transaction", "pool_mode = statement", "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 2",
	} {
		_, err := store.Open(t.Context(), store.Options{URL: storetest.PgBouncerURL(t, settings)})
		if err == nil || !strings.Contains(err.Error(), "set pool_mode = session") {
			t.Errorf("%q: %v", settings, err)
		}
	}
}
