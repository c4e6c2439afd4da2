package schedule_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"belfry/internal/schedule"
)

func TestRuleVectors(t *testing.T) {
	data, err := os.ReadFile("testdata/rules.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	rows := 0
	for line := range bytes.Lines(data) {
		rows++
		var row struct {
			Trigger schedule.Trigger
			After   time.Time
			Next    []time.Time
		}
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		p := compile(t, row.Trigger, schedule.Env{Now: row.After})
		var got []time.Time
		for _, next := range take(p.Runs(row.After), len(row.Next)) {
			got = append(got, next.At.UTC())
		}
		if !slices.EqualFunc(got, row.Next, time.Time.Equal) {
			t.Errorf("row %d: got %v for %s", rows, got, line)
		}
	}
	if rows < 100 {
		t.Errorf("read only %d rows", rows)
	}
}
