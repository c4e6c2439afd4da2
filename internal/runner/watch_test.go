package runner_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"belfry/internal/flowstate"
	"belfry/internal/notify"
	"belfry/internal/runner"
)

// watchEach runs a watcher once for each of the expressions, on one state, and returns the numbers of the runs that sent a message.
func watchEach(t *testing.T, state *flowstate.State, values ...string) (sent string) {
	for i, value := range values {
		r := newRig(t, ` [{id: tell, notify: {channel: ops, message: changed, on_change: "`+value+`"}}]`).withState(state)
		r.secrets["KEY"] = "swordfish"
		r.config.Notify = func(context.Context, string, notify.Message) error {
			sent += string(rune('0' + i))
			return nil
		}
		result := r.run(runner.Orderly)
		r.expect(result, runner.Succeeded, "")
		if note := r.records()[0].Note; strings.HasPrefix(note, "not sent") == strings.HasSuffix(sent, string(rune('0'+i))) {
			t.Errorf("the runs %q sent a message, and run %d notes %q", sent, i, note)
		}
		if result.Remembered != nil {
			*state = r.kept(result)
		}
	}
	return sent
}

func TestAWatcherSendsOnlyOnAChange(t *testing.T) {
	for _, pair := range [][2]string{
		{"1", "2"}, {"nil", "0"}, {"''", "nil"}, {"1", "'1'"}, {"19.5", "19.51"}, {"9007199254740993", "9007199254740992"},
		{"{b: [1], a: date('2027-01-01')}", "{b: [1], a: date('2027-01-02')}"},
		{"repeat('x', 500000)", "repeat('x', 500000) + 'y'"},
		{"$.secrets.KEY + 'a'", "$.secrets.KEY + 'b'"},
	} {
		var state flowstate.State
		if got := watchEach(t, &state, pair[0], pair[0], pair[1], pair[1], pair[0]); got != "24" {
			t.Errorf("%v: the runs %q sent a message", pair, got)
		}
		if stored := string(state.Encode()); strings.Contains(stored, "swordfish") || len(stored) > 1000 {
			t.Errorf("%v: the state is %.1000s", pair, stored)
		}
	}
}

func TestAChangeThatCouldNotBeToldIsNotNoted(t *testing.T) {
	state := stateOf(1, "seen_by_tell", "1")
	r := newRig(t, `
- {id: tell, notify: {channel: ops, message: "was {{ $.state.seen_by_tell }}", on_change: "2"}, on_error: other}
- {id: other, set: {}}`).withState(&state)
	r.config.Notify = func(_ context.Context, _ string, m notify.Message) error { return errors.New(m.Text) }
	result := r.run(runner.Orderly)
	r.expect(result, runner.Succeeded, "")
	r.same(result.Remembered, "<nil>")
	r.same(r.records()[0].Error, "was 1")
}

func TestAWatcherThatSeesNoChangeStoresTheSameValueAsItsOwn(t *testing.T) {
	for _, value := range []string{"1", "$.secrets.KEY"} {
		var state flowstate.State
		watchEach(t, &state, value)
		entry := state.Entries["seen_by_tell"]
		entry.SavedAt = -1
		state.Entries["seen_by_tell"] = entry
		watchEach(t, &state, value)
		if after := state.Entries["seen_by_tell"]; after.SavedAt == -1 || !reflect.DeepEqual(after.Value, entry.Value) {
			t.Errorf("%s: the state is %s", value, state.Encode())
		}
	}
}
