package typed_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/typed"
	"belfry/internal/typed/reading"
)

// nextRuns lists a trigger's first runs in UTC, as far as max_runs allows.
func nextRuns(tb testing.TB, trigger schedule.Trigger, setting reading.Setting, count int) (runs []string) {
	tb.Helper()
	plan, problems := schedule.Compile(trigger, setting.Env())
	if problems != nil {
		tb.Fatal(problems)
	}
	for _, entry := range plan.Preview(count).Entries {
		if entry.Skip == "" {
			runs = append(runs, entry.At.UTC().Format(time.RFC3339Nano))
		}
	}
	return runs
}

func TestEnglishVectorsAreReadOrRefused(t *testing.T) {
	content, err := os.ReadFile("testdata/typed.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(content)) {
		var row struct {
			Text, Notation, Timezone, Refuse string
			After                            time.Time
			Next                             []string
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		if row.Notation != "english" {
			continue
		}
		checked++
		setting := reading.Setting{Timezone: row.Timezone, Now: row.After}
		read, err := typed.Read(row.Text, setting)
		_, refused := errors.AsType[*reading.Refusal](err)
		if refused != (row.Refuse != "") {
			t.Errorf("%q reads as %q, with the error %v; want the refusal %q", row.Text, read.Words, err, row.Refuse)
		} else if !refused && !slices.Equal(nextRuns(t, read.Trigger, setting, 6), row.Next) {
			t.Errorf("%q reads as %q:\n got %v\nwant %v", row.Text, read.Words, nextRuns(t, read.Trigger, setting, 6), row.Next)
		}
	}
	if checked < 90 {
		t.Errorf("only %d vectors are English", checked)
	}
}
