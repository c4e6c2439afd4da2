package store_test

import (
	"slices"
	"strings"
	"testing"

	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func TestRunsFromBeforeQueuesHadNamesWaitInTheRightOne(t *testing.T) {
	numbers := strings.Fields(`flow_id version_id version trigger_id related_id count last_planned_at due_at started_at
		finished_at scheduled_at previous_at last_success_at lane blocked owner hold_id entry`)
	texts := strings.Fields("trigger_name source cause reason actor ran_on cancel")
	columns := slices.Concat([]string{"id", "slot", "wake_at", "commands", "status", "at_least", "planned_at"}, texts)
	queued := func(id, wakeAt int, commands bool) []any {
		given := []any{id, id, wakeAt, commands, "queued", false, 1}
		return slices.Concat(given, slices.Repeat([]any{""}, len(texts)), slices.Repeat([]any{0}, len(numbers)))
	}
	load := store.Load{
		Dump: store.Dump{
			Migrations: []string{"001_core", "002_accounts", "003_secrets", "004_alerts", "005_history", "006_calendars"},
			Tables:     []store.Table{{Name: "runs", Columns: append(columns, numbers...)}},
		},
		Rows: func(store.Table) store.Rows {
			return func(yield func([]any, error) bool) {
				for _, row := range [][]any{queued(1, 30, false), queued(2, 20, true), queued(3, 10, true)} {
					if !yield(row, nil) {
						return
					}
				}
			}
		},
		Finish: func(*store.EngineTx) error { return nil },
	}
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		if err := load.Into(t.Context(), options); err != nil {
			t.Fatal(err)
		}
		work, err := storetest.Open(t, options).Read(t.Context()).NextWork(1, 100)
		want := []store.QueueHead{{Queue: "", At: 30}, {Queue: "commands", At: 10}}
		if err != nil || !slices.Equal(work.Queues, want) {
			t.Errorf("the queues are %v, want %v: %v", work.Queues, want, err)
		}
	})
}
