package expression_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"belfry/internal/expression"
	"belfry/internal/zone"
)

func scope(t *testing.T) *expression.Scope {
	t.Helper()
	root, err := expression.FromJSON([]byte(`{"trigger": {"n": 7, "id": 9007199254740993, "huge": 123456789012345678901234, "none": null,
		"text": "a b&c/d", "dots": "..", "base": "http://h/x", "list": [{"v": 1}, {"v": 2.5}]}, "steps": {"get": {"headers": {"content-type": "t"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	root.(map[string]any)["big"] = strings.Repeat("x", 1<<20)
	newYork, _ := zone.Load("America/New_York")
	return &expression.Scope{Root: root.(map[string]any), Secrets: map[string]any{"KEY": "hush"}, Now: time.Date(2026, 3, 7, 9, 0, 0, 0, newYork)}
}

func fill(t *testing.T, source string) (string, error) {
	template, err := expression.ParseTemplate(source)
	if err != nil {
		return "", err
	}
	return template.Text(scope(t))
}

func TestTemplates(t *testing.T) {
	for source, want := range map[string]string{
		"{{ $.trigger.n % 2 }} {{ $.trigger.id }} {{ $.trigger.huge }} {{ 3000000 / 2 }}":                    "1 9007199254740993 123456789012345678901234 1500000",
		"[{{ $.trigger.none }}]{{ $.trigger.list[-1] }}":                                                     `[]{"v":2.5}`,
		`{{ $.trigger.a.b[3] ?? $.nope ?? "d" }}{{ $.trigger.a?.b }}{{ $.trigger.none ?? 1 }}`:               "d1",
		`{{ "{{" }}{{ {a: {b: "}}"}}.a.b }}`:                                                                 "{{}}",
		`{"a":{"b":{{ 1 }}}}`:                                                                                `{"a":{"b":1}}`,
		"{{ $.trigger.list | filter(.v > 1) | map(#.v + 1) | sum() }}":                                       "3.5",
		"{{ 1 < $.trigger.n < 9 }} {{ len($.trigger.list) > 0 }}":                                            "true true",
		`{{ $.steps.get.headers["Content-Type"] }}`:                                                          "t",
		`{{ $.secrets.KEY }} {{ "secrets" in $ }}`:                                                           "hush false",
		`{{ now() }} {{ now() + duration("24h") }} {{ now().AddDate(0, 0, 1) }}`:                             "2026-03-07T09:00:00-05:00 2026-03-08T10:00:00-04:00 2026-03-08T09:00:00-04:00",
		`{{ date("2026-07-01") }} {{ (now() + duration("1h")).In(timezone("asia/tokyo")).Format("15:04") }}`: "2026-07-01T00:00:00-04:00 00:00",
		`{{ now(timezone("UTC")) }} {{ date("1 2026", "1 2006", "Asia/Kolkata") }}`:                          "2026-03-07T14:00:00Z 2026-01-01T00:00:00+05:30",
		`{{ fromJSON("[9007199254740993]")[0] }} {{ urlEncode($.trigger.text) }}`:                            "9007199254740993 a%20b%26c%2Fd",
		`{{ groupBy(1..4, # % 2)[1] }} {{ split("a,b", ",")[1] }} {{ $.trigger.text[0:1] }}`:                 "[1,3] b a",
	} {
		if got, err := fill(t, source); got != want || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", source, got, err, want)
		}
	}
}

func TestAFieldOfNothingSaysWhatIsEmpty(t *testing.T) {
	for _, c := range []struct {
		trigger      any
		source, want string
	}{
		{"", "$.trigger.ref", "given no body or input"},
		{"", `$.trigger["a b"].c`, "given no body or input"},
		{map[string]any{"ref": ""}, "$.trigger.ref.name", "what holds it is empty"},
		{map[string]any{"runs": map[string]any{}}, "$.trigger.runs.dump", "what holds it is empty"},
	} {
		compiled, err := expression.Compile(c.source)
		if err == nil {
			_, err = compiled.Eval(&expression.Scope{Root: map[string]any{"trigger": c.trigger}})
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", c.source, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"{{ $.trigger.lst[0] }}":  "$.trigger.lst does not exist (beside it are base,",
		"{{ $.trigger.list[2] }}": "$.trigger.list[2] does not exist (what holds it is a list of 2)",
		"{{ $.trigger.none.a }}":  "is null",
		"{{ len($.nope) ?? 0 }}":  "$.nope does not exist",
		"{{ $.steps.my-step }}":   "unknown name step",
		"{{ $json.a }}":           "$json is not known",
		"{{ $env }}":              "$env is not known",
		"{{ 1 + }}":               "ends too soon",
		`{{ 1 + "a" }}`:           "mismatched types",
		"{{ }}":                   "empty",
		"a {{ 1":                  "no closing",
		"{{ 1 / 0 }}":             "not a number",
		"{{ fromJSON() }}":        "not enough arguments",
		`{{ len(reduce(1..24, #acc + #acc, "x")) }}`:    "more data",
		"{{ 1..100000000 }}":                            "more data",
		`{{ len(map(1..100000, [$.big + "x"])) }}`:      "more data",
		`{{ map(1..1000, $.big) }}`:                     "16 MiB",
		"{{ let a = 1..100000; all(a, all(a, true)) }}": "5 million operations",
		strings.Repeat("{{ $.big }}", 17):               "16 MiB",
	} {
		if _, err := fill(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", source, err, want)
		}
	}
}

func TestWhatOneOperationCannotBeStoppedInIsRefusedBeforehand(t *testing.T) {
	const wide, deep = "reduce(1..60, [#acc, #acc], 0)", "reduce(1..100000, [#acc], 0)"
	for source, want := range map[string]string{
		wide + " == " + wide:                                              "5 million operations",
		wide + " not in [" + wide + "]":                                   "5 million operations",
		"uniq([" + wide + ", " + wide + "])":                              "5 million operations",
		"max(" + wide + ")":                                               "5 million operations",
		deep + " != " + deep:                                              "1,000 levels",
		`len(map(1..1000, now().Format($.big)))`:                          "1,000 characters",
		"let a = 1..1000000; concat(a" + strings.Repeat(", a", 500) + ")": "more data",
	} {
		if _, err := fill(t, "{{ "+source+" }}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", source, err, want)
		}
	}
	const ordinary = `{{ [[1] == [1], 7 in [$.trigger.n], now() == now(), max(1, 2), mean([1, 3]), uniq(concat([1], 1..2)), now().Format("2006") + "!"] }}`
	if got, err := fill(t, ordinary); got != `[true,true,true,2,2,[1,2],"2026!"]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestValuesAreEncodedInAURLUnlessItStartsWithThem(t *testing.T) {
	template, _ := expression.ParseTemplate("{{ $.trigger.base }}/{{ $.trigger.text }}?q={{ $.trigger.base }}")
	if got, _ := template.URL(scope(t)); got != "http://h/x/a%20b%26c%2Fd?q=http%3A%2F%2Fh%2Fx" {
		t.Errorf("got %s", got)
	}
	template, _ = expression.ParseTemplate("http://h/users/{{ $.trigger.dots }}/x")
	if got, err := template.URL(scope(t)); err == nil {
		t.Errorf("got %s", got)
	}
}

func TestRefs(t *testing.T) {
	e, err := expression.Compile(`{{ $.steps["a-b"].body[0].id + ($.trigger.x ?? $.item) + $.fire?.y + $.steps[$.k].z }}`)
	if err != nil {
		t.Fatal(err)
	}
	want := "[{[steps a-b body] false} {[trigger x] true} {[item] false} {[fire y] true} {[steps] false} {[k] false}]"
	if got := fmt.Sprint(e.Refs()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestRenamingTouchesOnlyReferences(t *testing.T) {
	source := `é $.steps.a {{ "é $.steps.a" + $.steps.a.a + $.steps.ab + $.steps['a'].x }} {{ $.steps?.a }} {{ $.steps.a +`
	for to, want := range map[string]string{
		"b":   `é $.steps.a {{ "é $.steps.a" + $.steps.b.a + $.steps.ab + $.steps["b"].x }} {{ $.steps?.b }} {{ $.steps.a +`,
		"b-c": `é $.steps.a {{ "é $.steps.a" + $.steps["b-c"].a + $.steps.ab + $.steps["b-c"].x }} {{ $.steps?.["b-c"] }} {{ $.steps.a +`,
	} {
		if got := expression.RenameStepInTemplate(source, "a", to); got != want {
			t.Errorf("got %s", got)
		}
	}
	if got := expression.RenameStep("0 < $.steps.a.n < 2", "a", "b"); got != "0 < $.steps.b.n < 2" {
		t.Errorf("got %s", got)
	}
}
