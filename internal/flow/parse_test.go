package flow_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belfry/internal/flow"
	"belfry/internal/problem"
	setstep "belfry/internal/step/set"
)

const orderSync = `name: Order sync
triggers:
  - id: office
    timezone: America/New_York
    rules:
      - {kind: weeks, every: 2, weekdays: [mon, wed], time: "08:15"}
      - {kind: cron, expr: '30 2 * * 0,4'}
    next: [fetch]
steps:
  - id: fetch
    http:
      url: https://shop.example/orders?at={{ $.fire.scheduledAt }}
    retry: {attempts: 3, delay: 2s}
    next: [any]
  - id: any
    condition:
      cases:
        - if: len($.steps.fetch.body) > 0
          next: [load]
      else: [RESOLVE_SUCCESS]
  - id: load
    command:
      run: |
        cd /srv
        ./load.sh
`

func parse(t testing.TB, source string) flow.Document {
	t.Helper()
	doc, err := flow.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestADocumentReadsTheSameHoweverItWasSaved(t *testing.T) {
	doc := parse(t, orderSync)
	indented, _ := json.MarshalIndent(doc, "", "\t")
	for name, source := range map[string]string{
		"yaml":          string(doc.YAML()),
		"windows":       "\ufeff" + strings.ReplaceAll(orderSync, "\n", "\r\n"),
		"markers":       "# comment\n\n---\n" + orderSync + "---\n",
		"json":          string(doc.JSON()),
		"json, tabs":    "\ufeff" + string(indented),
		"unquoted time": strings.Replace(orderSync, `"08:15"`, "08:15", 1),
		"bare next":     strings.Replace(orderSync, "[any]", "any", 1),
		"quoted number": strings.Replace(orderSync, "every: 2", `every: "2"`, 1),
		"merge":         strings.Replace(orderSync, "{attempts: 3, delay: 2s}", "{<<: {attempts: 9, delay: 2s}, attempts: 3}", 1),
	} {
		if got := string(parse(t, source).YAML()); got != orderSync {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}

func TestValuesKeepTheirSpelling(t *testing.T) {
	doc := parse(t, "name: 1.10\nsteps: [{id: a, set: {id: 12345678901234567890123, zip: 01234, day: 2026-01-02, on: true, none: ~}}]")
	want := `{"name":"1.10","steps":[{"id":"a","set":{"day":"2026-01-02","id":12345678901234567890123,"none":null,"on":true,"zip":"01234"}}]}`
	if got := string(doc.Clone().JSON()); got != want {
		t.Errorf("got %s", got)
	}
	if got := parse(t, `{"name": "\ud83d\udd14 a\/b"}`).Name; got != "🔔 a/b" {
		t.Errorf("got %q", got)
	}
}

func TestParseNamesTheLineAndTheCause(t *testing.T) {
	bomb := "name: x\nsteps:\n- set:\n    a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("    a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for source, want := range map[string]string{
		"":   "empty",
		"[]": "expected fields",
		"name: a\nsteps:\n  - id: a\n    nxt: [b]":    `line 4: steps[0].nxt: unknown field "nxt"`,
		"{\n\"name\": \"a\",\n\"stepz\": []}":         `line 3: stepz: unknown field`,
		"name:\u00a0a\nsteps: []":                     "line 1 has a no-break space",
		"name: a\nname: b":                            "line 2: name: is given twice",
		"name: a\nsteps:\n\t- id: a":                  "not tabs",
		"steps:\n- http:\n    url: {{ $.trigger }}":   "line 3: steps[0].http.url: put quotes",
		"steps: [{retry: {attempts: many}}]":          "expected a whole number",
		"name: a\n---\nname: b":                       "second document",
		`{"name": "a\u0000"}`:                         "NUL",
		"steps: [{set: &a {b: *a}}]":                  "nested deeper",
		"name: " + strings.Repeat("x", flow.MaxBytes): "1 MiB",
		bomb: "1 MiB",
		"steps: [" + strings.Repeat("{id: a},", 201) + "]":   "limit of 200",
		"triggers: [" + strings.Repeat("{id: a},", 51) + "]": "limit of 50",
		"steps: [{set: {a: " + strings.Repeat("[", 500_000):  "not valid YAML",
	} {
		_, err := flow.Parse([]byte(source))
		if problems, ok := errors.AsType[problem.List](err); !ok || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.40q: got %.200v, want %q", source, err, want)
		}
	}
}

func TestAnyTextSurvivesYAML(t *testing.T) {
	pieces := rapid.SampledFrom([]string{" ", "\n", "\r", "\t", "a", "1", ":", "#", "-", "---", "'", `"`, "\\", "{{", "null", "~", "<<", "1e3", "é", "🔔", "\u0085", "\u2028", "\ufeff", "\x1b"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "text"), "")
		doc := flow.Document{Name: text, Tags: []string{text}, Steps: []flow.Step{{Spec: &setstep.Set{text: []any{text, map[string]any{"a": text}}}}}}
		again, err := flow.Parse(doc.YAML())
		if err != nil || string(again.JSON()) != string(doc.JSON()) {
			t.Fatalf("%s came back as %s, %v", doc.JSON(), again.JSON(), err)
		}
	})
}

func TestLocateFindsTheNearestLine(t *testing.T) {
	found := flow.Locate([]byte(orderSync), problem.List{{Path: "triggers[0].rules[1].expr"}, {Path: "steps[2].timeout"}})
	if found[0].Line != 7 || found[1].Line != 21 {
		t.Errorf("got %v", found)
	}
}

func TestSlugsAreAlwaysValid(t *testing.T) {
	for name, want := range map[string]string{" Café  sync! ": "cafe-sync", "Today's run": "todays-run", "日本": "flow", strings.Repeat("abc ", 50): strings.Repeat("abc-", 15) + "abc"} {
		if got := flow.Slug(name); got != want || flow.CheckSlug(got) != nil {
			t.Errorf("Slug(%q) = %q", name, got)
		}
	}
	for _, slug := range []string{"", "A", "-a", "a/b", "a b", "..", strings.Repeat("a", 81)} {
		if flow.CheckSlug(slug) == nil {
			t.Errorf("%q was accepted", slug)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(orderSync)
	f.Add(string(parse(f, orderSync).JSON()))
	f.Add("name: &n a\ntags: *n\nalerts: [{when: failed, after: 3}]\nsteps: [{<<: {id: a}, set: {b: [1.5, ~, {c: yes}]}, wait: {}}]")
	f.Fuzz(func(t *testing.T, source string) {
		doc, err := flow.Parse([]byte(source))
		if _, stated := errors.AsType[problem.List](err); stated {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		_ = flow.Locate([]byte(source), flow.Validate(doc, flow.Env{}))
		if again, err := flow.Parse(doc.YAML()); err != nil || string(again.JSON()) != string(doc.JSON()) {
			t.Fatalf("%s came back as %s, %v", doc.JSON(), again.JSON(), err)
		}
	})
}
