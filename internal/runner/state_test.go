package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"belfry/internal/flowstate"
	"belfry/internal/runner"
)

// withState gives the rig's flow a state, which the test may change.
func (r *rig) withState(state *flowstate.State) *rig {
	r.config.State = func(context.Context, int64) (flowstate.State, error) { return *state, nil }
	return r
}

func stateOf(revision int64, name, value string) flowstate.State {
	entry := flowstate.Entry{Value: flowstate.Value{Shown: json.RawMessage(value)}}
	return flowstate.State{Revision: revision, Entries: map[string]flowstate.Entry{name: entry}}
}

func (r *rig) kept(result runner.Result) flowstate.State {
	r.Helper()
	r.expect(result, runner.Succeeded, "")
	state, err := flowstate.State{}.Keep(*result.Remembered, flowstate.Run{}, 0)
	if err != nil {
		r.Fatal(err)
	}
	return state
}

func TestARunSeesOneStateThroughAWaitAndACrash(t *testing.T) {
	state := stateOf(3, "n", "12345678901234567890")
	r := newRig(t, `
- {id: first, remember: {n: "{{ $.state.n + 1 }}", was: "{{ $.state.was }}", price: "{{ 19.5 }}"}}
- {id: nap, wait: {for: 1h}}
- {id: last, set: {n: "{{ $.state.n }}"}}`).withState(&state)
	r.expect(r.run(runner.Orderly), runner.Waiting, "")
	state = stateOf(4, "n", "0")
	r.elapsed.Store(int64(time.Hour))
	result := r.run(runner.Orderly)
	r.same(r.value("steps", "last", "n"), "12345678901234567890")
	r.same(string(r.kept(result).Shown()), `{"n":12345678901234567891,"price":19.5,"was":null}`)
	r.same(result.Remembered.Seen, 3)

	// Recovery lets no step begin, and must still find what is to be stored.
	stopped := make(chan struct{})
	close(stopped)
	r.job.Stop = stopped
	r.same(r.kept(r.run(runner.Recovered)).Shown(), r.kept(result).Shown())
}

func TestAResumeReadsVariablesAgainAndStateIfNothingRestsOnIt(t *testing.T) {
	for before, want := range map[string]string{
		`{id: other, set: {}}`:                     "wrong?1 right?2",
		`{id: other, set: {n: "{{ $.state.n }}"}}`: "wrong?1 right?1",
	} {
		state := stateOf(1, "n", "1")
		variables := map[string]string{"PATH": `"wrong"`}
		r := newRig(t, ` [`+before+`, {id: get, http: {url: "URL/{{ $.vars.PATH }}?{{ $.state.n }}"}}]`).withState(&state)
		r.config.Variables = func(context.Context, []string) (map[string]string, error) { return variables, nil }
		r.answer("/wrong", 404)
		r.expect(r.run(runner.Orderly), runner.Failed, "404")
		state = stateOf(2, "n", "2")
		variables["PATH"] = `"right"`
		r.expect(r.run(runner.Resumed), runner.Succeeded, "")
		r.same(r.asked(), want)
	}
}

func TestAMissingVariableIsNamed(t *testing.T) {
	r := newRig(t, ` [{id: a, set: {x: "{{ $.vars.MAYBE ?? 1 }}"}}, {id: b, set: {x: "{{ $.vars.SHOP.url }}"}}]`)
	r.expect(r.run(runner.Orderly), runner.Failed, "b: there is no variable named SHOP")
}

func TestAFailedRunRemembersNothingAndTooMuchFailsItsStep(t *testing.T) {
	r := newRig(t, ` [{id: a, remember: {n: 1}, next: RESOLVE_ERROR}]`)
	r.same(r.run(runner.Orderly).Remembered, "<nil>")

	state := stateOf(1, "old", `"`+strings.Repeat("x", 600_000)+`"`)
	r = newRig(t, ` [{id: a, remember: {more: "{{ repeat('y', 600000) }}"}}]`).withState(&state)
	r.expect(r.run(runner.Orderly), runner.Failed, "limit of 1 MiB")
}

func TestWhatARunMasksStaysMaskedInTheStateAndInTheNextRun(t *testing.T) {
	writer := newRig(t, `
- {id: hush, sensitive: true, set: {code: quiet-words-here, short: z!q}}
- {id: keep, remember: {link: to/swordfish/x, loud: "{{ upper($.secrets.KEY) }}", code: "{{ $.steps.hush.code }}", short: ["{{ $.steps.hush.short }}"], refresh_token: abc123def456, page: 2}}
- {id: whole, sensitive: true, remember: {pin: 1234}}`)
	writer.secrets["KEY"] = "swordfish"
	state := writer.kept(writer.run(runner.Orderly))
	writer.same(string(state.Shown()), `{"code":"***","link":"to/***/x","loud":"***","page":2,"pin":"***","refresh_token":"***","short":"***"}`)

	const reading = `
- {id: a, http: {url: "URL/{{ split($.state.link, '/')[1] }}/{{ $.state.code }}/{{ $.state.refresh_token }}"}}
- {id: again, remember: {short: "{{ $.state.short }}"}}
- {id: nap, wait: {for: 1h}}
- {id: b, http: {url: "URL/swordfish/{{ 'quiet' + '-words-here' }}"}}`
	reader := newRig(t, reading).withState(&state)
	reader.expect(reader.finish(runner.Orderly), runner.Succeeded, "")
	reader.same(reader.hits[0], "swordfish/quiet-words-here/abc123def456")
	stored := string(state.Encode())
	for _, r := range []*rig{writer, reader} {
		for _, record := range r.snapshot() {
			stored += string(record)
		}
	}
	for _, hidden := range []string{"swordfish", "SWORDFISH", "z!q", "quiet-words", "abc123def456"} {
		if strings.Contains(stored, hidden) {
			t.Errorf("%s is stored readable", hidden)
		}
	}

	byAnEditor := newRig(t, reading).withState(&state)
	byAnEditor.config.Secrets = func(context.Context, int64, []string) (map[string]string, error) {
		return nil, errors.New("KEY is not open to editors")
	}
	byAnEditor.expect(byAnEditor.run(runner.Orderly), runner.Failed, "KEY is not open to editors")
	byAnEditor.same(byAnEditor.asked(), "")
}

func TestARunIsTimelessOnlyIfNothingTellsItFromAnother(t *testing.T) {
	for work, want := range map[string]bool{
		`set: {x: "{{ $.run.id }}"}`:           true,
		`set: {x: "{{ $.fire.scheduledAt }}"}`: false,
		`set: {x: "{{ $.inputs }}"}`:           false,
		`command: {run: "true"}`:               false,
	} {
		r := newRig(t, ` [{id: a, `+work+`}, {id: b, remember: {x: 1}}]`)
		if result := r.run(runner.Orderly); result.Remembered == nil || result.Remembered.Timeless != want {
			t.Errorf("%s: got %+v", work, result)
		}
	}
}
