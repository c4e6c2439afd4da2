package flow_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"belfry/internal/flow"
	commandstep "belfry/internal/step/command"
)

var server = flow.Env{
	Now:         time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC),
	Secrets:     func(name string) bool { return name == "KEY" },
	Channels:    func(name string) bool { return name == "ops" },
	MinInterval: time.Minute,
}

func withSteps(steps string) string {
	return `{name: Test, triggers: [{id: t, rules: [{kind: days}], input: {type: json, value: '{"a": {"b": 1}}'}}], steps: [` + steps + `]}`
}

func TestSoundFlowsPass(t *testing.T) {
	for _, source := range []string{
		orderSync,
		withSteps(`{id: a, http: {method: " post", url: " HTTPS://{{ $.trigger.a.b }}.example/x", json: [{k: "{{ $.secrets.KEY }}"}]}, timeout: None}`),
		withSteps(`{id: a, set: {x: "{{ $.trigger.z ?? $.secrets.OPTIONAL ?? $.planned['Day of week'] }}"}}`),
		withSteps(`{id: a, command: {run: "docker ps --format '{{.Names}}'"}, on_error: b-2}, {id: b-2, notify: {channel: ops, message: "{{ $.steps.a.error }}"}}`),
		withSteps(`{id: a, for_each: "{{ 1..3 }}", set: {x: "{{ $.item }}"}, next: b}, {id: b, wait: {for: "{{ $.steps.a[0].x }}s"}}`),
		withSteps(`{id: a, remember: {last_id: "{{ $.state.last_id ?? $.state.lastId }}"}}`),
		`{name: Manual, alerts: [{when: no_success, after: 26h}, {when: Failed, after: 3, channel: ops}], steps: [{id: a, set: {}}]}`,
	} {
		if problems := flow.Validate(parse(t, source), server); problems != nil {
			t.Errorf("%s\n%v", source, problems)
		}
	}
}

func TestEachMistakeIsNamedAtItsField(t *testing.T) {
	const step = `steps: [{id: a, set: {}}]`
	for source, want := range map[string]string{
		`{` + step + `}`:                    "name: give the flow a name",
		`{name: x}`:                         "steps: add a step",
		`{name: x, keep: 30, ` + step + `}`: `keep: "30" needs a unit`,
		`{name: x, alerts: [{when: late}], ` + step + `}`:                                                     `alerts[0].when: "late" is not one of`,
		`{name: x, alerts: [{when: running_over, after: 3}], ` + step + `}`:                                   `alerts[0].after: "3" needs a unit`,
		`{name: x, alerts: [{when: failed, after: 0}], ` + step + `}`:                                         "alerts[0].after: must be more than zero",
		`{name: x, alerts: [{when: failed, channel: dev}], ` + step + `}`:                                     `alerts[0].channel: there is no channel named "dev"`,
		`{name: x, triggers: [{id: t, rules: [{kind: seconds, every: 30}]}], ` + step + `}`:                   "triggers[0].rules[0]: fires as little as 30 seconds apart",
		`{name: x, triggers: [{id: t, rules: [{kind: cron, expr: x}]}], ` + step + `}`:                        "triggers[0].rules[0].expr: Invalid cron",
		`{name: x, triggers: [{id: t, rules: [{kind: days}]}, {id: t, rules: [{kind: days}]}], ` + step + `}`: "triggers[1].id: another trigger",
		withSteps(`{id: a}`):                                                                              "steps[0]: say what the step does",
		withSteps(`{id: a b, set: {}}`):                                                                   `steps[0].id: "a b" cannot be an id`,
		withSteps(`{id: a, set: {}}, {id: a, set: {}}`):                                                   "steps[1].id: another step",
		withSteps(`{id: a, set: {}, wait: {for: 1s}}`):                                                    "steps[0]: a step does one thing, and this one has set and wait",
		withSteps(`{id: a, set: {}, parallel: 2}`):                                                        "steps[0].parallel: applies only",
		withSteps(`{id: a, set: {}, for_each: "[1]", parallel: 501}`):                                     "steps[0].parallel: must be from 1 to 500",
		withSteps(`{id: a, set: {}, for_each: "[1]", on_item_error: skip}`):                               "steps[0].on_item_error: must be stop, continue or fail_at_end",
		withSteps(`{id: a, remember: {cursor: "{{ $.state.curser ?? 0 }}"}}`):                             "steps[0].remember.cursor: no step remembers $.state.curser; did you mean $.state.cursor?",
		withSteps(`{id: a, remember: {"": 1}}`):                                                           "steps[0].remember: give the value a name",
		withSteps(`{id: a, remember: {"n ": 1}}`):                                                         "steps[0].remember: the name \"n \" has spaces",
		withSteps(`{id: a, notify: {channel: ops, message: m, on_change: true}}`):                         "steps[0].notify.on_change: true never changes",
		withSteps(`{id: a, notify: {channel: ops, message: m, on_change: $.item}, for_each: "[1]"}`):      "steps[0].notify.on_change: each item would replace",
		withSteps(`{id: a, remember: {x: 1}, for_each: "[1]"}`):                                           "steps[0].for_each: each item would replace",
		withSteps(`{id: a, set: {x: "{{ $.vars }}"}}`):                                                    "steps[0].set.x: name the variable",
		withSteps(`{id: a, set: {}, next: []}, {id: b, set: {}}`):                                         "steps[1]: b is unreachable",
		withSteps(`{id: a, set: {}, next: b}, {id: b, set: {}, on_error: a}`):                             "steps[1].on_error: going from b back to a makes a cycle",
		withSteps(`{id: a, set: {}, next: a}`):                                                            "steps[0].next: going from a back to a",
		withSteps(`{id: a, condition: {cases: [{if: "true", next: z}]}}`):                                 `steps[0].condition.cases[0].next: there is no step "z"`,
		withSteps(`{id: a, set: {}, next: [b, RESOLVE_ERROR]}, {id: b, set: {}}`):                         "steps[0].next: RESOLVE_ERROR ends the run",
		withSteps(`{id: a, condition: {cases: [{if: "1 +"}]}}`):                                           "steps[0].condition.cases[0].if: the expression ends too soon",
		withSteps(`{id: a, http: {url: example.com}}`):                                                    "steps[0].http.url: the address must start with http",
		withSteps(`{id: a, http: {url: "ftp://{{ 1 }}"}}`):                                                "steps[0].http.url: the address must start with http",
		withSteps(`{id: a, http: {url: "http://h", headers: {"A:": b}}}`):                                 `steps[0].http.headers.A:: "A:" is not a header name`,
		withSteps(`{id: a, http: {url: "http://h", body: a, json: 1}}`):                                   "steps[0].http.body: give body or json",
		withSteps(`{id: a, http: {url: "http://h", json: {a: ["{{ $.secrets.NO }}"]}}}`):                  "steps[0].http.json.a[0]: there is no secret named NO",
		withSteps(`{id: a, set: {x: "{{ $.secrets[$.trigger] }}"}}`):                                      "steps[0].set.x: name the secret",
		withSteps(`{id: a, set: {x: "{{ $.fire.scheduledat }}"}}`):                                        "steps[0].set.x: $.fire.scheduledat does not exist; $.fire has scheduledAt",
		withSteps(`{id: a, set: {x: "{{ $.trigger.a.c }}"}}`):                                             "steps[0].set.x: $.trigger.a.c does not exist; $.trigger.a has b",
		withSteps(`{id: a, set: {x: "{{ $.step.a }}"}}`):                                                  "steps[0].set.x: $.step does not exist",
		withSteps(`{id: a, set: {x: "{{ $.item }}"}}`):                                                    "steps[0].set.x: $.item exists only",
		withSteps(`{id: a, set: {x: "{{ $.steps.b }}"}, next: b}, {id: b, set: {}}`):                      "steps[0].set.x: $.steps.b is not there yet",
		withSteps(`{id: a, http: {url: "http://h"}, next: b}, {id: b, set: {x: "{{ $.steps.a.json }}"}}`): "steps[1].set.x: $.steps.a.json does not exist; $.steps.a has status",
		withSteps(`{id: a, command: {run: "ls ${A:?}", env: {A: ""}}}`):                                   `steps[0].command.env.A: give it a value`,
		withSteps(`{id: a, command: {run: x, env: {"A=B": c}}}`):                                          `steps[0].command.env.A=B: "A=B" is not a variable name`,
		withSteps(`{id: a, wait: {until: soon}}`):                                                         "steps[0].wait.until: ",
		withSteps(`{id: a, set: {}, retry: {attempts: -1}}`):                                              "steps[0].retry.attempts: must be from 1",
		withSteps(`{id: a, set: {}, timeout: 0s}`):                                                        "steps[0].timeout: must be longer than zero",
		withSteps(`{id: a, placeholder: {was: Slack}}`):                                                   "steps[0].placeholder: this stands for Slack",
	} {
		if problems := flow.Validate(parse(t, source), server); len(problems) != 1 || !strings.HasPrefix(problems[0].String(), want) {
			t.Errorf("%s\n got %v\nwant %s", source, problems, want)
		}
	}
}

func TestWhatOnlyAServerKnowsIsNotHeldAgainstAFile(t *testing.T) {
	doc := parse(t, `{name: x, triggers: [{id: t, calendar: payroll, rules: [{kind: days}]}],
  steps: [{id: a, notify: {channel: dev, message: "{{ $.secrets.NO }}"}, next: b}, {id: b, command: {run: x}}]}`)
	if problems := flow.Validate(doc, flow.Env{Now: server.Now}); problems != nil {
		t.Error(problems)
	}
	if problems := flow.Validate(doc, flow.Env{Now: server.Now, NoCommands: true}); problems.At("steps[1].command") != commandstep.TurnedOff {
		t.Error(problems)
	}
}

func TestRenamingAStepFollowsEveryReference(t *testing.T) {
	const source = `{name: x, triggers: [{id: t, rules: [{kind: days}], next: ID}], steps: [
  {id: ID, set: {v: 1}, next: h},
  {id: h, for_each: "[$.steps.ID]", next: c, http: {url: "{{ $.steps.ID }}", headers: {A: "{{ $.steps.ID }}"}, query: {a: "{{ $.steps.ID }}"},
    body: "{{ $.steps.ID }}", json: [{a: "{{ $.steps.ID }}"}]}},
  {id: c, command: {run: "echo {{ $.steps.old }}", stdin: "{{ $.steps.ID }}", env: {A: "{{ $.steps.ID }}"}}, on_error: ID},
  {id: i, condition: {cases: [{if: "$.steps.ID.v > 0", next: ID}], else: ID}},
  {id: s, set: {a: "{{ $.steps.ID }}"}, wait: {for: "{{ $.steps.ID }}", until: "{{ $.steps.ID }}"}},
  {id: n, notify: {channel: old, subject: "{{ $.steps.ID }}", message: "old {{ $.steps.ID }}"}}]}`
	doc := parse(t, strings.ReplaceAll(source, "ID", "old"))
	doc.RenameStep("old", "fresh")
	if want := parse(t, strings.ReplaceAll(source, "ID", "fresh")); string(doc.JSON()) != string(want.JSON()) {
		t.Errorf("got %s", doc.YAML())
	}
}

// BenchmarkValidate checks a flow of 200 HTTP steps, as the editor does after each change.
func BenchmarkValidate(b *testing.B) {
	steps := `{id: s0, http: {url: "http://h"}`
	for i := 1; i < flow.MaxSteps; i++ {
		steps += fmt.Sprintf(`, next: s%d}, {id: s%[1]d, http: {url: "http://h/{{ $.steps.s%d.body.id }}", headers: {A: "{{ $.secrets.KEY }}"}}`, i, i-1)
	}
	doc := parse(b, withSteps(steps+"}"))
	for b.Loop() {
		if problems := flow.Validate(doc, server); problems != nil {
			b.Fatal(problems)
		}
	}
}

func TestAMissingNextIsNamedWithoutWhatFollowsFromIt(t *testing.T) {
	doc, err := flow.Parse([]byte(withSteps(`{id: q, set: {n: 1}},
		{id: any, condition: {cases: [{if: "$.steps.q.n > 0", next: [tell]}]}}, {id: tell, set: {n: "{{ $.steps.q.n }}"}}`)))
	if err != nil {
		t.Fatal(err)
	}
	problems := flow.Validate(doc, server)
	if len(problems) != 2 || !strings.Contains(problems[0].Message, "to run it after q, name it in that step's next") ||
		!strings.Contains(problems[1].Message, "any leads to it") {
		t.Error(problems)
	}
}
