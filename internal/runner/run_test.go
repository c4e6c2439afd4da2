package runner_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/notify"
	"belfry/internal/runner"
)

func TestARunReceivesItsTriggerAndTimes(t *testing.T) {
	r := newRig(t, `
triggers: [{id: t, timezone: Asia/Kolkata, rules: [{kind: days}], input: {type: json, value: '{"id": 9007199254740993}'}}]
steps: [{id: a, set: {all: "{{ toJSON([$.trigger, $.fire, $.planned]) | fromJSON() }}"}}]`)
	r.job.Fire.Previous = start.AddDate(0, 0, -1)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(string(r.records()[0].Output)[:260], (`{"all":[{"id":9007199254740993},{"lastSuccessAt":null,"previousScheduledAt":"2026-03-09T09:00:00+05:30",` +
		`"scheduledAt":"2026-03-10T09:00:00+05:30","source":"schedule","timezone":"Asia/Kolkata","trigger":"t"},{"Day of month":"10","Day of week":"Tuesday","Hour":"09",`)[:260])
	r.same(r.value("planned"), "map[Day of month:10 Day of week:Tuesday Hour:09 Minute:00 Month:March Readable date:March 10th 2026, 9:00:00 am "+
		"Readable time:9:00:00 am Second:00 Timezone:Asia/Kolkata (UTC+05:30) Year:2026 timestamp:2026-03-10T09:00:00.000+05:30]")
	for root, fields := range map[string][]string{"fire": flow.FireFields, "planned": flow.PlannedFields} {
		given := runner.Values(r.doc, r.job.Fire, nil)[root].(map[string]any)
		for _, field := range fields {
			if _, ok := given[field]; !ok || len(given) != len(fields) {
				t.Errorf("validation and runs disagree on $.%s: %s", root, field)
			}
		}
	}
}

func TestAJoinRunsOnceAfterAllThatWillRun(t *testing.T) {
	r := newRig(t, `
- {id: split, set: {}, next: [left, right, maybe]}
- {id: join, http: {url: "URL/join?{{ $.steps.left.status + $.steps.right.status }}-{{ $.steps.never.status ?? 0 }}"}}
- {id: left, http: {url: URL/left}, next: join}
- {id: right, http: {url: URL/right}, next: join}
- {id: maybe, condition: {cases: [{if: "false", next: never}]}}
- {id: never, http: {url: URL/never}, next: join}`)
	// Neither answers until both have been asked.
	meet := make(chan struct{})
	r.routes["/left"] = func(http.ResponseWriter, *http.Request) { meet <- struct{}{} }
	r.routes["/right"] = func(http.ResponseWriter, *http.Request) { <-meet }
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.hits[2:], "[join?400-0]")
}

func TestATriggerChoosesWhereItsRunsBegin(t *testing.T) {
	r := newRig(t, `
triggers: [{id: other, rules: [{kind: days}]}, {id: t, rules: [{kind: days}], next: b}]
steps: [{id: a, http: {url: URL/a}, next: b}, {id: b, http: {url: URL/b}}]`)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.asked(), "b")
	r.same(r.syncs, 0)
}

func TestAFailureCancelsOtherBranches(t *testing.T) {
	r := newRig(t, `
- {id: split, set: {}, next: [slow, pause, bad]}
- {id: slow, http: {url: URL/slow}}
- {id: pause, wait: {for: 1h}}
- {id: bad, name: Upload, http: {url: URL/bad}, retry: {attempts: 3}}`)
	asked := r.hang("/slow")
	r.routes["/bad"] = func(w http.ResponseWriter, _ *http.Request) { <-asked; w.WriteHeader(http.StatusNotFound) }
	r.expect(r.run(runner.Orderly), runner.Failed, "Upload: 404 Not Found")
	r.same(r.trace(), "split:succeeded slow:canceled pause:canceled bad:failed")
}

func TestResolveSuccessFinishesWhatHasBegunAndStartsNoMore(t *testing.T) {
	r := newRig(t, `
- {id: split, set: {}, next: [done, each, pause]}
- {id: done, set: {}, next: RESOLVE_SUCCESS}
- {id: each, for_each: "[1, 2]", http: {url: "URL/{{ $.item }}"}, next: after}
- {id: pause, wait: {for: 1h}}
- {id: after, http: {url: URL/after}}`)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.asked(), "1 2")
	r.same(r.trace(), "split:succeeded done:succeeded each:succeeded pause:canceled each[0]:succeeded each[1]:succeeded")
}

func TestOnErrorSeesTheFailure(t *testing.T) {
	r := newRig(t, `
- {id: a, http: {url: URL/a}, next: b, on_error: c}
- {id: b, set: {}}
- {id: c, set: {saw: "{{ $.steps.a.status }}: {{ $.steps.a.error }}"}}`)
	r.answer("/a", 500)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.trace(), "a:failed c:succeeded")
	r.same(r.value("steps", "c", "saw"), "500: 500 Internal Server Error")
}

func TestRetriesDoubleAndHonourRetryAfter(t *testing.T) {
	r := newRig(t, ` [{id: a, http: {url: URL/a}, retry: {attempts: 4, delay: 2s}}]`)
	var keys []string
	r.routes["/a"] = func(w http.ResponseWriter, request *http.Request) {
		if keys = append(keys, request.Header.Get("Idempotency-Key")); len(keys) == 3 {
			w.Header().Set("Retry-After", "60")
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	for _, want := range []time.Duration{2 * time.Second, 6 * time.Second, 66 * time.Second} {
		r.run(runner.Orderly)
		early := r.run(runner.Recovered)
		r.expect(early, runner.Waiting, "")
		r.same(early.WakeAt.Sub(start), want)
		r.elapsed.Store(int64(want))
	}
	r.expect(r.run(runner.Orderly), runner.Failed, "a: 503 Service Unavailable after 4 attempts")
	r.same(keys, "[run/a run/a run/a run/a]")
}

func TestWaitsEndInTheTriggersZone(t *testing.T) {
	for wait, want := range map[string]time.Duration{
		"for: 90m": 90 * time.Minute, `for: "{{ 2 }}s"`: 2 * time.Second, "until: 08:00": 23 * time.Hour,
		"until: 2026-03-10 10:00": time.Hour, "until: 2020-01-01": 0, `until: "{{ now() + duration('5m') }}"`: 5 * time.Minute,
	} {
		r := newRig(t, "triggers: [{id: t, timezone: Asia/Kolkata, rules: [{kind: days}]}]\nsteps:\n- id: a\n  wait:\n    "+wait)
		r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
		r.same(r.records()[0].FinishedAt.Sub(start), want)
	}
}

func TestAWaitEndsWhileAnotherBranchIsInFlight(t *testing.T) {
	r := newRig(t, `
- {id: split, set: {}, next: [slow, pause]}
- {id: slow, http: {url: URL/slow}}
- {id: pause, wait: {for: 5ms}, next: RESOLVE_ERROR}`)
	r.config.Now = time.Now
	r.hang("/slow")
	r.expect(r.run(runner.Orderly), runner.Failed, "pause ended the run with RESOLVE_ERROR")
}

func TestForEach(t *testing.T) {
	r := newRig(t, `
- {id: none, for_each: "[]", http: {url: URL/none}, next: each}
- {id: each, for_each: "[1, 2]", http: {url: "URL/{{ $.item }}"}, next: naps}
- {id: naps, for_each: "[1, 2]", wait: {for: "{{ $.item }}h"}, next: sum}
- {id: sum, set: {keys: "{{ map($.steps.each, .body.headers['Idempotency-Key'][0]) }}", none: "{{ $.steps.none }}"}}`)
	r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
	r.same(r.value("steps", "sum"), "map[keys:[run/each/0 run/each/1] none:[]]")
	r.same(time.Duration(r.elapsed.Load()), 3*time.Hour)
}

func TestBadDataFailsTheStepAndSaysWhy(t *testing.T) {
	for step, want := range map[string]string{
		`for_each: "1..10001", set: {}`:                             "limit of 10,000",
		`for_each: "$.trigger", set: {}`:                            "gives text, not a list",
		`for_each: "[{a: 1}, {}]", set: {a: "{{ $.item.a }}"}`:      "a (item 2 of 2): $.item.a does not exist",
		`condition: {cases: [{if: "$.trigger"}]}`:                   "not true or false",
		`wait: {for: "{{ 5 }}"}`:                                    "needs a unit",
		`http: {url: "{{ $.trigger }}"}`:                            "give an address",
		`http: {url: "{{ 'file:///x' }}"}`:                          "must start with http",
		`http: {url: URL, headers: {X-A: "{{ 'a\\r\\nX-B: b' }}"}}`: "X-A has a line break",
		`set: {a: "{{ $.secrets.GONE }}"}`:                          "$.secrets.GONE does not exist",
		`for_each: "1..200", set: {a: "{{ repeat('x', 1000000) }}"}, next: b}, {id: b, set: {n: "{{ len($.steps.a) }}"}`: "128 MiB",
	} {
		r := newRig(t, " [{id: a, retry: {}, "+step+"}]")
		if strings.Contains(want, "MiB") {
			program, _ := runner.Compile(r.doc)
			r.expect(runner.New(r.config).Run(r.ctx, program, r.job, discard{}), runner.Failed, want)
			continue
		}
		r.expect(r.run(runner.Orderly), runner.Failed, want)
		r.same(r.asked(), "")
	}
}

func TestCancellingGivesTheCause(t *testing.T) {
	r := newRig(t, ` [{id: a, http: {url: URL/a}, retry: {}, on_error: b}, {id: b, set: {}}]`)
	asked := r.hang("/a")
	go func() { <-asked; r.cancel(errors.New("Canceled by admin")) }()
	r.expect(r.run(runner.Orderly), runner.Canceled, "Canceled by admin")
	r.same(r.trace(), "a:canceled")
}

func TestAPanicFailsOnlyItsRun(t *testing.T) {
	r := newRig(t, ` [{id: s, set: {}, next: [a, b]}, {id: a, notify: {channel: ops, message: hi}}, {id: b, wait: {for: 1h}}]`)
	r.config.Notify = func(context.Context, string, notify.Message) error { panic("boom") }
	r.expect(r.run(runner.Orderly), runner.Failed, "boom")
}

func TestSecretsAreMaskedInRecordsButNotInData(t *testing.T) {
	r := newRig(t, `
- id: a
  http: {url: "URL/a?k={{ $.secrets.K }}", headers: {Authorization: "Basic {{ toBase64('me:' + $.secrets.K) }}"}, json: {k: "{{ $.secrets.K }}"}}
  next: each
- {id: each, for_each: "[1, $.secrets.K]", wait: {for: 1h}, next: b}
- {id: b, for_each: $.steps.a.body.query.k, http: {url: "URL/b?k={{ $.item }}"}, retry: {}, next: tell}
- {id: tell, notify: {channel: ops, message: "{{ $.steps.a.body.query.k[0] }}"}, next: bad}
- {id: bad, wait: {for: "{{ $.steps.a.body.query.k[0] }}"}}`)
	r.answer("/b", 500, 200)
	var sent string
	r.config.Notify = func(_ context.Context, _ string, m notify.Message) error { sent = m.Text; return nil }
	r.secrets["K"] = `hunter2 "&/<`
	r.expect(r.run(runner.Orderly), runner.Waiting, "")
	r.secrets["K"] = "rotated"
	result := r.finish(runner.Orderly)
	r.expect(result, runner.Failed, `"***" is not a length of time`)
	r.same(r.hits[2], "b?k=hunter2%20%22%26%2F%3C")
	r.same(sent, "***")
	for _, stored := range r.snapshot() {
		if text := string(stored); strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVyMi") {
			t.Errorf("stored %s", text)
		}
	}
}
