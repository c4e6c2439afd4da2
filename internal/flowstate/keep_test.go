package flowstate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func values(name, value string) map[string]Value {
	return map[string]Value{name: {Shown: json.RawMessage(value)}}
}

func TestARunCannotPutAValueBack(t *testing.T) {
	const now = 1_000_000
	byRun, _ := State{}.Keep(Write{Values: values("n", "5")}, Run{ID: 10, ActsFor: 500}, 600)
	edited, _, _ := byRun.Edit(values("n", "50"), "Ann", 700)
	removed, _, _ := byRun.Edit(map[string]Value{"n": {}}, "Ann", 700)
	besides, _, _ := byRun.Edit(values("other", "1"), "Ann", 700)
	onAWrongClock, _ := State{}.Keep(Write{Values: values("n", "5")}, Run{ID: 10, ActsFor: 9 * now}, 9*now)
	read := func(seen int64) Write { return Write{Values: values("n", "6"), Read: []string{"n"}, Seen: seen} }
	blind := Write{Values: values("n", "6")}
	timeless := Write{Values: values("n", "6"), Timeless: true}
	for name, c := range map[string]struct {
		state State
		write Write
		run   Run
		want  string
	}{
		"the next run":                  {byRun, read(1), Run{ID: 11, ActsFor: 550}, ""},
		"a concurrent run":              {byRun, read(0), Run{ID: 11, ActsFor: 550}, "run 10 changed n after this run read it"},
		"a later one that only sets":    {byRun, blind, Run{ID: 11, ActsFor: 550}, ""},
		"an earlier one that is slow":   {byRun, blind, Run{ID: 9, ActsFor: 450}, "later time"},
		"one that was held up":          {byRun, timeless, Run{ID: 9, ActsFor: 450, StartedAt: 650}, ""},
		"such a one that uses its time": {byRun, blind, Run{ID: 9, ActsFor: 450, StartedAt: 650}, "later time"},
		"such a one that had begun":     {byRun, timeless, Run{ID: 9, ActsFor: 450, StartedAt: 550}, "later time"},
		"a rerun of an old failure":     {byRun, timeless, Run{ID: 11, ActsFor: 450, StartedAt: 650, Occasion: StandIn}, "later time"},
		"one of the same moment":        {byRun, blind, Run{ID: 9, ActsFor: 500, Occasion: Immediate}, "later time"},
		"one from a slow clock":         {byRun, read(1), Run{ID: 11, ActsFor: 499, Occasion: Immediate}, ""},
		"a backfill":                    {byRun, read(1), Run{ID: 11, ActsFor: 100, Occasion: Past}, "later time"},
		"a backfill of a later gap":     {byRun, read(1), Run{ID: 11, ActsFor: 550, Occasion: Past}, ""},
		"a rerun after an edit":         {edited, read(2), Run{ID: 11, ActsFor: 500, Occasion: Past}, "Ann changed n after the time"},
		"a run queued before an edit":   {edited, read(2), Run{ID: 11, ActsFor: 650, StartedAt: 800}, ""},
		"a run during an edit":          {edited, blind, Run{ID: 11, ActsFor: 650, StartedAt: 650}, "Ann changed n after this run began"},
		"a run during a removal":        {removed, read(1), Run{ID: 11, ActsFor: 650}, "Ann changed n after this run read it"},
		"an edit of another name":       {besides, read(1), Run{ID: 11, ActsFor: 650}, ""},
		"a clock that was put right":    {onAWrongClock, read(1), Run{ID: 11, ActsFor: 650}, ""},
	} {
		after, err := c.state.Keep(c.write, c.run, now)
		kept := string(after.Entries["n"].Shown) == "6"
		if kept != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %s and %v, want %q", name, after.Shown(), err, c.want)
		}
	}
}

func TestTheSameValueIsRefusedOnlyIfItComesFromAStaleReading(t *testing.T) {
	state, _ := State{}.Keep(Write{Values: values("n", "5")}, Run{ID: 10, ActsFor: 500}, 600)
	old := Run{ID: 11, ActsFor: 100, Occasion: Past}
	after, err := state.Keep(Write{Values: values("n", "5"), Read: []string{"n"}, Seen: 1}, old, 700)
	if err != nil || string(after.Encode()) != string(state.Encode()) {
		t.Errorf("an old run with the same value gives %s and %v", after.Encode(), err)
	}
	if _, err := state.Keep(Write{Values: values("n", "5"), Read: []string{"n"}}, Run{ID: 11, ActsFor: 550}, 700); err == nil {
		t.Error("two runs counted from 4 to 5, and neither was refused")
	}
}

func TestTheLimitIsThatOfTheJSONObject(t *testing.T) {
	state, _, _ := State{}.Edit(values("<a>", `"&"`), "Ann", 1)
	room := MaxBytes - len(`{"<a>":"&","b":""}`)
	full, _, err := state.Edit(values("b", `"`+strings.Repeat("x", room)+`"`), "Ann", 1)
	stored, _ := Decode(full.Encode())
	if err != nil || len(stored.Shown()) != MaxBytes || stored.Size() != MaxBytes {
		t.Errorf("got %d bytes, counted as %d, and %v", len(stored.Shown()), stored.Size(), err)
	}
	if _, err := full.Keep(Write{Values: values("c", "1")}, Run{}, 2); !errors.Is(err, ErrTooLarge) {
		t.Errorf("one more value gives %v", err)
	}
}
