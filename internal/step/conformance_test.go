// These tests hold every kind in flow.Kinds to what the rest of Belfry assumes. A kind takes part
// by being listed, with the steps in its testdata/examples.yaml.
package step_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/flow/flowform"
	"belfry/internal/problem"
	"belfry/internal/runner"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

func TestAKindDescribesItself(t *testing.T) {
	icons, err := os.ReadFile("../../static/dist/icons.svg")
	if err != nil {
		t.Fatal(err)
	}
	eachKind(t, func(w *world, kind *step.Kind) {
		if !regexp.MustCompile(`^[a-z][a-z0-9_]*$`).MatchString(kind.Name) {
			w.Errorf("the name %q is not one word in lower case", kind.Name)
		}
		if kind.Label == "" || kind.Doc == "" || kind.About == "" && !kind.StandIn {
			w.Error("it needs a Label, an About and a Doc")
		}
		if !bytes.Contains(icons, []byte(`id="`+kind.Icon+`"`)) {
			w.Errorf("the icon %q is not among the assets; run npm run build", kind.Icon)
		}
		blank := flow.Step{Spec: kind.New()}
		if limit, err := blank.TimeLimit(); err != nil || limit == 0 {
			w.Errorf("its timeout is %v, %v", limit, err)
		}
		eachField(reflect.TypeOf(blank.Spec), func(field reflect.StructField) {
			if !field.IsExported() || field.Tag.Get("json") == "" || field.Tag.Get("doc") == "" {
				w.Errorf("the field %s must be exported, and have a json tag and a doc tag", field.Name)
			}
		})
	})
}

func eachField(t reflect.Type, visit func(reflect.StructField)) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		eachField(t.Elem(), visit)
	case reflect.Struct:
		for field := range t.Fields() {
			visit(field)
			eachField(field.Type, visit)
		}
	}
}

func TestTheExamplesUseEveryField(t *testing.T) {
	eachKind(t, func(w *world, kind *step.Kind) {
		written := flowOf(w.examples(kind)...).JSON()
		eachField(reflect.TypeOf(kind.New()), func(field reflect.StructField) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !bytes.Contains(written, []byte(`"`+name+`":`)) {
				w.Errorf("no example has the field %s", name)
			}
		})
	})
}

func TestANewStepCanBeStoredShownAndChecked(t *testing.T) {
	eachKind(t, func(w *world, kind *step.Kind) {
		blank := flowOf(flow.Step{ID: "a", Spec: kind.New()}).Clone()
		s := blank.Steps[0]
		if s.Kind() != kind || s.Summary() == "" || len(s.Form()) == 0 {
			w.Errorf("it is read back as %s, with the summary %q", blank.JSON(), s.Summary())
		}
		shown := append(flowform.Fieldless(s), controlPaths(s)...)
		for _, p := range flow.Validate(blank, flow.Env{Now: start}).Within("steps[0]") {
			if !slices.Contains(shown, p.Path) {
				w.Errorf("no control of its form shows the problem %q", p)
			}
		}
	})
}

// controlPaths lists the paths whose problems the step's controls show.
func controlPaths(s flow.Step) []string {
	var paths []string
	for _, control := range stepform.Flatten(s.Form()) {
		if path := reflect.ValueOf(control).FieldByName("Path"); path.IsValid() {
			paths = append(paths, path.String())
		}
		if list, ok := control.(stepform.Branches); ok {
			for _, row := range list.Rows {
				paths = append(paths, row.TestPath)
			}
		}
	}
	return paths
}

func TestAStepIsReadBackAsItWasWritten(t *testing.T) {
	eachExample(t, flow.Kinds, func(w *world, example flow.Step) {
		doc := flowOf(example)
		fromYAML, err := flow.Parse(doc.YAML())
		w.must(err)
		var fromAPI flow.Document
		w.must(json.Unmarshal(doc.JSON(), &fromAPI))
		for _, other := range []flow.Document{doc.Clone(), fromYAML, fromAPI} {
			if !other.Equal(doc) {
				w.Errorf("got  %s\nwant %s", other.JSON(), doc.JSON())
			}
		}
	})
}

func TestTheFormCarriesEveryField(t *testing.T) {
	eachExample(t, flow.OfferedKinds(), func(w *world, example flow.Step) {
		// Arrows are drawn on the canvas, and are no part of the form.
		for _, outcome := range example.Outcomes() {
			*outcome.Targets = nil
		}
		typed := flow.Step{ID: example.ID, Spec: example.Kind().New()}
		w.must(flowform.ReadStep(flowform.Step(example), "", &typed).Err())
		if !flowOf(typed).Equal(flowOf(example)) {
			w.Errorf("typing the example into a new step\ngives %s\nwant  %s", flowOf(typed).JSON(), flowOf(example).JSON())
		}
		kindName := example.Kind().Name
		for _, path := range controlPaths(example) {
			if path != kindName && !strings.HasPrefix(path, kindName+".") {
				w.Errorf("the path %q does not begin with %q", path, kindName)
			}
		}
	})
}

// A field that is compiled but not visited would run without its secrets, and unchecked.
func TestExpressionsAreCheckedExactlyWhereTheyAreRun(t *testing.T) {
	const broken = "{{ 1 + }}"
	eachExample(t, flow.OfferedKinds(), func(w *world, example flow.Step) {
		tree := w.tree(example)
		kindName := example.Kind().Name
		eachString(kindName, tree[kindName], nil, func(path, text string, replace func(string)) {
			replace(broken)
			defer replace(text)
			encoded, err := json.Marshal(tree)
			w.must(err)
			var changed flow.Step
			w.must(json.Unmarshal(encoded, &changed))
			visited := slices.ContainsFunc(changed.Sources(), func(source step.Source) bool { return source.Path == path && source.Text == broken })
			_, err = runner.Compile(flowOf(changed))
			compiled := err != nil && strings.Contains(err.Error(), "ends too soon")
			if visited != compiled {
				w.Errorf("%s: Templates visits it under that path: %t; Compile compiles it: %t", path, visited, compiled)
			}
		})
	})
}

func eachString(path string, value any, replace func(string), visit func(path, text string, replace func(string))) {
	switch value := value.(type) {
	case string:
		visit(path, value, replace)
	case []any:
		for i, item := range value {
			eachString(problem.Item(path, i), item, func(text string) { value[i] = text }, visit)
		}
	case map[string]any:
		for name, field := range value {
			eachString(problem.Field(path, name), field, func(text string) { value[name] = text }, visit)
		}
	}
}

func TestOnlyAStandInBlocksPublishingAndRunning(t *testing.T) {
	eachExample(t, flow.Kinds, func(w *world, example flow.Step) {
		problems := flow.Validate(flowOf(example), flow.Env{Now: start, OnServer: true})
		_, err := runner.Compile(flowOf(example))
		blocks := example.Kind().StandIn
		if (problems != nil) != blocks || (err != nil) != blocks {
			w.Errorf("checking gives %v, and compiling %v", problems, err)
		}
	})
}

func TestARunGivesTheDeclaredOutputsAndShowsNoSecret(t *testing.T) {
	eachExample(t, flow.OfferedKinds(), func(w *world, example flow.Step) {
		doc := flowOf(example)
		before := doc.Clone()
		end := w.run(doc, disk{}, runner.Orderly)
		w.expect(end, runner.Succeeded)
		if !doc.Equal(before) {
			w.Errorf("running changed the document to %s", doc.JSON())
		}
		files, err := os.ReadDir(w.dir)
		w.must(err)
		if example.Kind().Pure && (w.effects.Load() > 0 || len(files) > 0) {
			w.Error("it says that it is pure, and has a side effect")
		}
		record := w.records(end.disk())[0]
		got := slices.Sorted(maps.Keys(step.JSONFields(record.Output)))
		if want := slices.Sorted(slices.Values(example.OutputFields())); !slices.Equal(got, want) {
			w.Errorf("its output has %v, and Outputs names %v", got, want)
		}
		for _, state := range end.states {
			if bytes.Contains(state[0], []byte(secretValue)) {
				w.Errorf("a secret shows in %s", state[0])
			}
		}
		if presenter, ok := example.Spec.(step.Presenter); ok && presenter.Present(record.Input, record.Output)[0].Text == "" {
			w.Error("Present shows nothing of the input")
		}
	})
}

func TestAStepThatGetsNoAnswerTimesOut(t *testing.T) {
	eachExample(t, flow.OfferedKinds(), func(w *world, example flow.Step) {
		w.expect(w.run(flowOf(example), disk{}, runner.Orderly), runner.Succeeded)
		if w.effects.Load() == 0 {
			w.Skip("it asks nobody")
		}
		w.hangs.Store(true)
		example.Timeout = "1s"
		end := w.run(flowOf(example), disk{}, runner.Orderly)
		if end.Status != runner.Failed || !strings.Contains(end.Reason, "timed out") {
			w.Errorf("the run ended %s (%s)", end.Status, end.Reason)
		}
	})
}

func TestACrashRepeatsOnlyWhatIsSafeToRepeat(t *testing.T) {
	eachExample(t, flow.OfferedKinds(), func(w *world, example flow.Step) {
		if example.Traits().Outlives {
			w.Skip("it is rejoined and never repeated, which the runner's tests check against its host")
		}
		w.crashEverywhere(example)
		example.Idempotent = true
		w.crashEverywhere(example)
	})
}

// crashEverywhere has a new server take over the step's run from each state that it went through.
func (w *world) crashEverywhere(example flow.Step) {
	doc := flowOf(example)
	repeatable := example.Kind().Pure || example.Idempotent
	for _, state := range w.run(doc, disk{}, runner.Orderly).states {
		records := w.records(state)
		finished := len(records) > 0 && records[0].Status == runner.Succeeded
		effects := w.effects.Load()
		end := w.run(doc, state, runner.Recovered)
		repeated := w.effects.Load() > effects || len(end.disk()) > 1
		if repeated && (finished || !repeatable) {
			w.Errorf("it was done again after a crash at %s", state[0])
		}
		if !finished && !repeatable {
			w.expect(end, runner.Interrupted)
			end = w.run(doc, end.disk(), runner.Resumed)
		}
		w.expect(end, runner.Succeeded)
	}
}

func TestAKindThatDeclaresNothingIsTreatedAsDangerous(t *testing.T) {
	eachExample(t, flow.OfferedKinds(), func(w *world, example flow.Step) {
		kind := example.Kind()
		if !kind.Pure {
			w.Skip("it has side effects already")
		}
		declared := kind.Traits
		defer func() { kind.Traits = declared }()
		kind.Traits = step.Traits{}

		doc := flowOf(example)
		if doc.AdminKind() != kind {
			w.Error("it is open to editors")
		}
		if got := example.Limits(); got != "30s · no retries" {
			w.Errorf("its limits are %q", got)
		}
		w.expect(w.run(doc, disk{}, runner.Recovered), runner.Interrupted)
	})
}
