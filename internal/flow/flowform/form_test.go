package flowform_test

import (
	"encoding/json"
	"maps"
	"net/url"
	"strings"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/flow/flowform"
	httpstep "belfry/internal/step/http"
)

const everything = `
name: All
description: "Two\nlines"
tags: ["a, b", c]
keep: 7d
alerts: [{when: failed, after: "2", channel: ops}]
steps:
  - {id: a, name: A, http: {url: u, query: {q: " x "}, headers: {H: v}, json: {big: 12345678901234567890, s: "<"}}, retry: {attempts: 3}, next: [b]}
  - {id: b, http: {method: put, url: u, body: "text\n"}, timeout: 5s, idempotent: true, for_each: $.trigger, on_error: [c]}
  - {id: c, command: {run: "ls\npwd\n", shell: bash, dir: /tmp, env: {A: "1\n2", B: ""}, stdin: in, user: www-data, leave_running: true}, sensitive: true}
  - {id: d, condition: {cases: [{if: x, next: [a]}, {if: z, next: [b]}], else: [c]}}
  - {id: e, set: {text: hi, digits: "5", number: 5, quoted: '"q"', empty: "", nothing: null, list: [1, {a: true}], expr: "{{ 1 }}"}}
  - {id: f, wait: {until: "2030-01-01"}}
  - {id: g, wait: {for: 1m}}
  - {id: h, notify: {channel: ops, subject: s, message: m}}
  - {id: i, placeholder: {was: Slack}}
`

func document(t *testing.T) flow.Document {
	t.Helper()
	doc, err := flow.Parse([]byte(everything))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestAnUntouchedFormChangesNothing(t *testing.T) {
	doc := document(t)
	for i := range doc.Steps {
		if unsaved := flowform.ReadStep(flowform.Step(doc.Steps[i]), "", &doc.Steps[i]); unsaved != nil {
			t.Error(unsaved)
		}
	}
	readSettings(t, flowform.Settings(doc), "", &doc)
	if got, want := string(doc.JSON()), string(document(t).JSON()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAFormChangesItsStepOrSaysWhatItCannotHold(t *testing.T) {
	for _, c := range []struct {
		step          int
		typed, action string
		want, unsaved string
	}{
		{0, "send=none", "", `"headers":{"H":"v"},"query":{"q":" x "}},`, ""},
		{0, "http.json=%7B%0A1", "", `"big":12345678901234567890`, "line 2"},
		{0, "retry.attempts=many", "", `"attempts":3`, "whole number"},
		{0, "http.query.name=a&http.query.name=+a&http.query.value=1&http.query.value=2", "", `"query":{"a":"1"}`, "twice"},
		{0, "http.query.name=&http.query.value=1", "", `"H":"v"},"json"`, "give this value a name"},
		{2, "", "remove-command.env:0", `"env":{"B":""}`, ""},
		{2, "", "remove-command.env:9", `"A":"1\n2"`, ""},
		{3, "", "raise-case:1", `[{"if":"z","next":["b"]},{"if":"x","next":["a"]}]`, ""},
		{3, "", "remove-case:0", `"cases":[{"if":"z","next":["b"]}]`, ""},
		{3, "", "add-case", `{"if":""}],"else":["c"]`, ""},
		{5, "hold=for&wait.for=+2h+", "", `"wait":{"for":"2h"}`, ""},
	} {
		step := document(t).Steps[c.step]
		form := flowform.Step(step)
		typed, _ := url.ParseQuery(c.typed)
		maps.Copy(form, typed)
		unsaved := flowform.ReadStep(form, c.action, &step).Error()
		got, _ := json.Marshal(step)
		if !strings.Contains(string(got), c.want) || !strings.Contains(unsaved, c.unsaved) || (unsaved == "") != (c.unsaved == "") {
			t.Errorf("%s %s: got %s and %q", c.typed, c.action, got, unsaved)
		}
	}
}

func TestSettingsTellDefaultAlertsFromNone(t *testing.T) {
	doc := document(t)
	form := flowform.Settings(doc)
	form.Set("tags", " Ops,, ops ,nightly")
	if readSettings(t, form, "remove-alert:0", &doc); !strings.Contains(string(doc.JSON()), `"tags":["Ops","nightly"],"keep":"7d","alerts":[]`) {
		t.Errorf("got %s", doc.JSON())
	}
	form.Set("alerts", "default")
	if readSettings(t, form, "", &doc); doc.Alerts != nil {
		t.Errorf("got %v", doc.Alerts)
	}
}

func TestTheFormKeepsTheNumberOfAttempts(t *testing.T) {
	step := flow.Step{ID: "a", Spec: &httpstep.HTTP{}, Retry: &flow.Retry{}}
	form := flowform.Step(step)
	if err := flowform.ReadStep(form, "", &step); err != nil {
		t.Fatal(err)
	}
	if attempts, _, _ := step.Retry.Policy(); attempts != 3 {
		t.Errorf("an untouched form leaves %d attempts", attempts)
	}
	form.Set("retry.attempts", "0")
	form.Set("retry.delay", "5s")
	if unsaved := flowform.ReadStep(form, "", &step); unsaved.At("retry.attempts") == "" {
		t.Errorf("0 attempts are saved as %+v", step.Retry)
	}
}

func readSettings(t *testing.T, form url.Values, action string, doc *flow.Document) {
	t.Helper()
	if unsaved := flowform.ReadSettings(form, action, doc); unsaved != nil {
		t.Error(unsaved)
	}
}
