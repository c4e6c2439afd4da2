package store_test

import (
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func mustWrite(t *testing.T, s *store.Store, change func(*store.EngineTx) error) {
	t.Helper()
	if err := s.WriteAsEngine(t.Context(), change); err != nil {
		t.Fatal(err)
	}
}

func TestAFlowComesBackAsItWasSaved(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var saved *store.Flow
		mustWrite(t, s, func(tx *store.EngineTx) (err error) {
			if err := errors.Join(tx.CreateFlow("sync"), tx.CreateFlow("sync")); err != nil {
				return err
			}
			if saved, err = tx.LockFlow("sync"); err != nil {
				return err
			}
			saved.Name, saved.Differs, saved.Pause = "O'Hare ☂", true, ledger.Pause{At: 1, Until: ledger.Forever, Note: "a?b", By: "admin"}
			saved.SetTags([]string{"a", "b"})
			return tx.SaveFlow(saved)
		})
		got, err := s.Read(t.Context()).Flow("sync")
		if err != nil || !reflect.DeepEqual(got, saved) {
			t.Fatalf("got %+v, %v; want %+v", got, err, saved)
		}
	})
}

func TestTheDatabaseTurnsAwayASecondRecordOfOnePlannedTime(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		mustWrite(t, s, func(tx *store.EngineTx) error {
			ids, err := tx.NewRunIDs(3)
			if err != nil {
				return err
			}
			written, err := tx.AddRuns([]*store.Run{
				{ID: ids[0], FlowID: 1, PlannedAt: 5, RuleHash: 7},
				{ID: ids[1], FlowID: 1, PlannedAt: 5, RuleHash: 7},
				{ID: ids[2], FlowID: 1, PlannedAt: 5, RuleHash: 8},
			})
			if got, want := store.RunIDs(written), []int64{ids[0], ids[2]}; !reflect.DeepEqual(got, want) {
				t.Errorf("wrote %v, want %v", got, want)
			}
			return err
		})
	})
}

func TestServersThatStartTogetherMigrateOnce(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		var starts sync.WaitGroup
		for range 4 {
			starts.Go(func() {
				s, err := store.Open(t.Context(), options)
				if err != nil {
					t.Error(err)
					return
				}
				_ = s.Close()
			})
		}
		starts.Wait()
	})
}

func TestAnUnreachableDatabaseIsOneLineWithoutThePassword(t *testing.T) {
	missing := strings.Replace(storetest.PostgresURL(t), "belfry@", "nobody:hunter2@", 1)
	for _, url := range []string{missing, "postgres://u:hunter2@127.0.0.1:port/db", "postgres://u:hun/ter2%zz@127.0.0.1/db"} {
		_, err := store.Open(t.Context(), store.Options{URL: url})
		if err == nil || strings.Contains(err.Error(), "ter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
