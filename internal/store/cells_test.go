package store_test

import (
	"cmp"
	"fmt"
	"maps"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func TestCellsAgreeWithCountingEveryRow(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		err := s.WriteAsEngine(t.Context(), func(tx *store.EngineTx) (err error) {
			for i := 0; i < 3 && err == nil; i++ {
				err = tx.CreateFlow(fmt.Sprint("flow-", i))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		runs := addHistory(t, s, 6000, 40*time.Hour)
		grid := ledger.Grid{From: historyEnd.Add(-30 * time.Hour), To: historyEnd.Add(-time.Hour), Width: 150 * 60_000}
		type place struct {
			flowID int64
			status ledger.Status
			bar    ledger.Millis
		}
		want, got := map[place]store.Cell{}, map[place]store.Cell{}
		for _, run := range runs {
			if run.FlowID == 3 || run.PlannedAt < grid.From || run.PlannedAt >= grid.To {
				continue
			}
			at := place{run.FlowID, run.Status, (run.PlannedAt - grid.From) / grid.Width}
			want[at] = store.Cell{
				FlowID: run.FlowID, Status: run.Status, First: run.PlannedAt, Last: cmp.Or(want[at].Last, run.PlannedAt), Count: want[at].Count + 1,
			}
		}
		cells, err := s.Read(t.Context()).Cells([]int64{1, 2}, []int64{0}, grid, historyEnd)
		for _, cell := range cells {
			got[place{cell.FlowID, cell.Status, (cell.First - grid.From) / grid.Width}] = *cell
		}
		if err != nil || len(cells) < 100 || len(cells) != len(want) || !maps.Equal(got, want) {
			t.Errorf("%v\n got %v\nwant %v", err, got, want)
		}
	})
}
