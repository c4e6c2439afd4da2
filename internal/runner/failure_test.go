package runner_test

import (
	"testing"

	"belfry/internal/runner"
)

func TestAnErrorBranchReadsNullForWhatAFailureLeftOut(t *testing.T) {
	for name, c := range map[string]struct{ step, reads, want string }{
		"a timeout":              {`http: {url: URL/hang}, timeout: 10ms`, `[$.steps.a.status, $.steps.a.headers, $.steps.a.body]`, `[null,null,null]`},
		"below a missing body":   {`http: {url: URL/hang}, timeout: 10ms`, `[$.steps.a.body.errors[0].text, $.steps.a.headers.server]`, `[null,null]`},
		"another kind of body":   {`http: {url: URL/fail}`, `[$.steps.a.status, $.steps.a.body.message]`, `[500,null]`},
		"an unstarted command":   {`command: {run: "true", dir: /no/such/folder}`, `[$.steps.a.exit_code, $.steps.a.stdout, $.steps.a.stderr]`, `[null,null,null]`},
		"a value not worked out": {`set: {n: "{{ 1 / 0 }}"}`, `[keys($.steps.a) | sort(), $.steps.a.n]`, `[["error","n"],null]`},
		"an item":                {`for_each: "['ok', 'fail']", http: {url: "URL/{{ $.item }}"}`, `[$.steps.a.status, $.steps.a.error]`, `[500,"500 Internal Server Error"]`},
		"a list that is none":    {`for_each: "1", http: {url: URL/ok}`, `[$.steps.a.status]`, `[null]`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "\n- {id: a, "+c.step+", on_error: alarm}\n- {id: alarm, set: {saw: 'saw {{ "+c.reads+" }}'}}")
			r.hang("/hang")
			r.answer("/fail", 500)
			r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
			r.same(r.value("steps", "alarm", "saw"), "saw "+c.want)
		})
	}
}

func TestOneAlarmServesSeveralStepsEvenAfterARestart(t *testing.T) {
	for failing, want := range map[string]string{"/a": "500/ true/false", "/b": "200/500 false/true"} {
		r := newRig(t, `
- {id: a, http: {url: URL/a}, next: b, on_error: pause}
- {id: b, http: {url: URL/b}, on_error: pause}
- {id: pause, wait: {for: 1h}, next: alarm}
- {id: alarm, set: {saw: "{{ $.steps.a.status }}/{{ $.steps.b.status }} {{ $.steps.a.error != nil }}/{{ $.steps.b.error != nil }}"}}`)
		r.answer(failing, 500)
		r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
		r.same(r.value("steps", "alarm", "saw"), want)
	}
}

func TestAMissingPathIsStillAnErrorAfterASuccess(t *testing.T) {
	r := newRig(t, `
- {id: a, http: {url: URL/a}, next: b, on_error: b}
- {id: b, set: {saw: "{{ $.steps.a.body.nope }}"}}`)
	r.expect(r.finish(runner.Orderly), runner.Failed, "$.steps.a.body.nope does not exist")
}
