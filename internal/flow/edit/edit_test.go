package edit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/schedule"
	conditionstep "belfry/internal/step/condition"
	setstep "belfry/internal/step/set"
)

const (
	chain    = `{triggers: [{id: t}], steps: [{id: a, set: {}, next: [b]}, {id: b, set: {}, next: [c]}, {id: c, set: {}}]}`
	branched = `{triggers: [{id: t}], steps: [{id: a, set: {}, next: [q]},
		{id: q, condition: {cases: [{if: x, next: [b]}], else: [c]}}, {id: b, set: {}}, {id: c, set: {}, next: [RESOLVE_ERROR]}]}`
	manual  = `{steps: [{id: a, set: {}, next: [b]}, {id: b, set: {}}]}`
	guarded = `{triggers: [{id: t}], steps: [{id: a, set: {}, on_error: [h]}, {id: h, set: {}}]}`
	shared  = `{triggers: [{id: t}, {id: u}], steps: [{id: a, set: {}}]}`
)

func parse(t *testing.T, source string) *flow.Document {
	t.Helper()
	doc, err := flow.Parse([]byte(strings.ReplaceAll(source, "\t", " ")))
	if err != nil {
		t.Fatal(err)
	}
	return &doc
}

// shape spells a flow's arrows, such as "a>b t>a".
func shape(doc *flow.Document) string {
	marks := map[edit.Port]string{"condition.cases[0].next": "?", "condition.else": ":", edit.OnError: "!"}
	var arrows []string
	for _, a := range edit.Arrows(doc) {
		if from := string(a.From); a.To != "" {
			arrows = append(arrows, from[strings.Index(from, ":")+1:]+marks[a.Port]+">"+a.To)
		}
	}
	slices.Sort(arrows)
	return strings.Join(arrows, " ")
}

type change func(*flow.Document) error

func next(from edit.Node, to string) edit.Arrow {
	return edit.Arrow{From: from, Port: edit.Next, To: to}
}

func insert(arrow edit.Arrow) change {
	return func(doc *flow.Document) error {
		_, err := edit.Insert(doc, arrow, flow.Step{ID: "n", Spec: &setstep.Set{}})
		return err
	}
}

func with[T any](do func(*flow.Document, T) error, argument T) change {
	return func(doc *flow.Document) error { return do(doc, argument) }
}

func move(node edit.Node, arrow edit.Arrow) change {
	return func(doc *flow.Document) error { return edit.Move(doc, node, arrow) }
}

func duplicate(node edit.Node) change {
	return func(doc *flow.Document) error {
		_, err := edit.Duplicate(doc, node)
		return err
	}
}

func TestEditsKeepTheFlowConnected(t *testing.T) {
	for _, c := range []struct {
		name, source string
		change       change
		want         string
	}{
		{"insert between steps", chain, insert(next("step:a", "b")), "a>n b>c n>b t>a"},
		{"insert first", chain, insert(next("trigger:t", "a")), "a>b b>c n>a t>n"},
		{"insert first for one trigger of two", shared, insert(next("trigger:t", "a")), "n>a t>n u>a"},
		{"insert first without a trigger", manual, insert(next(edit.Start, "a")), "a>b n>a start>n"},
		{"insert into an empty flow", `{triggers: [{id: t}]}`, insert(next("trigger:t", "")), "t>n"},
		{"insert a parallel branch", chain, insert(next("step:a", "")), "a>b a>n b>c t>a"},
		{"insert an error handler", manual, insert(edit.Arrow{From: "step:a", Port: edit.OnError}), "a!>n a>b start>a"},
		{"insert before an end", branched, insert(next("step:c", flow.ResolveError)), "a>q c>n n>RESOLVE_ERROR q:>c q?>b t>a"},
		{"connect in place of an end", branched, with(edit.Connect, next("step:c", "b")), "a>q c>b q:>c q?>b t>a"},
		{"disconnect", chain, with(edit.Disconnect, next("step:b", "c")), "a>b t>a"},
		{"delete in the middle", chain, with(edit.Delete, "step:b"), "a>c t>a"},
		{"delete the first", chain, with(edit.Delete, "step:a"), "b>c t>b"},
		{"delete the first, listed before its error branch", `{triggers: [{id: t}], steps: [{id: a, next: [b], on_error: [h]}, {id: h}, {id: b}]}`, with(edit.Delete, "step:a"), "t>b"},
		{"delete the first of a fork", `{triggers: [{id: t}], steps: [{id: a, next: [b, c], on_error: [h]}, {id: h}, {id: b}, {id: c}]}`, with(edit.Delete, "step:a"), "t>b t>c"},
		{"delete the first of a fork without a trigger", `{steps: [{id: a, next: [b, c], on_error: [h]}, {id: h}, {id: b}, {id: c}]}`, with(edit.Delete, "step:a"), "start>b"},
		{"delete the last trigger of a fork", `{triggers: [{id: t, next: [b, c]}], steps: [{id: h}, {id: b, on_error: [h]}, {id: c}]}`, with(edit.Delete, "trigger:t"), "b!>h start>b"},
		{"delete a later step with an error branch", `{steps: [{id: a, next: [b]}, {id: b, on_error: [h]}, {id: h}]}`, with(edit.Delete, "step:b"), "start>a"},
		{"delete an error branch", guarded, with(edit.Delete, "step:h"), "t>a"},
		{"delete the only step", shared, with(edit.Delete, "step:a"), ""},
		{"delete a condition", branched, with(edit.Delete, "step:q"), "a>b c>RESOLVE_ERROR t>a"},
		{"delete the last trigger", `{triggers: [{id: t, next: [b]}], steps: [{id: a}, {id: b, next: [a]}]}`, with(edit.Delete, "trigger:t"), "b>a start>b"},
		{"delete one of two with one id", `{steps: [{id: a, next: [b]}, {id: b}, {id: b}]}`, with(edit.Delete, "step#2"), "a>b start>a"},
		{"move to the front", chain, move("step:c", next("trigger:t", "a")), "a>b c>a t>c"},
		{"move to the end", chain, move("step:a", next("step:c", "")), "b>c c>a t>b"},
		{"move onto its own arrow", chain, move("step:b", next("step:a", "b")), "a>b b>c t>a"},
		{"move up", chain, with(edit.MoveUp, "step:b"), "a>c b>a t>b"},
		{"move down", chain, with(edit.MoveDown, "step:b"), "a>c c>b t>a"},
		{"duplicate a step", chain, duplicate("step:b"), "a>b b>b_2 b_2>c t>a"},
		{"duplicate a trigger", shared, duplicate("trigger:t"), "t>a t_2>a u>a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			doc := parse(t, c.source)
			if err := c.change(doc); err != nil {
				t.Fatal(err)
			}
			if got := shape(doc); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestRefusalsSayWhyAndChangeNothing(t *testing.T) {
	for _, c := range []struct {
		source string
		change change
		want   string
	}{
		{chain, with(edit.Connect, next("step:c", "a")), "loop"},
		{chain, with(edit.Connect, next("step:a", "a")), "loop"},
		{chain, with(edit.Connect, next("step:a", flow.ResolveSuccess)), "leads to no step"},
		{chain, with(edit.Connect, next("step:a", "nobody")), "no longer there"},
		{chain, with(edit.Disconnect, next("trigger:t", "a")), "begin somewhere"},
		{guarded, with(edit.Delete, "step:a"), "no step follows it"},
		{`{steps: [{id: a, next: [RESOLVE_SUCCESS], on_error: [h]}, {id: h}]}`, with(edit.Delete, "step:a"), "no step follows it"},
		{`{steps: [{id: q, condition: {cases: [{if: x}], else: [b]}}, {id: b}]}`, with(edit.Delete, "step:q"), "no step follows it"},
		{`{triggers: [{id: t}, {id: u, next: [b]}], steps: [{id: a}, {id: b}]}`, with(edit.Delete, "step:b"), "no step follows it"},
		{`{triggers: [{id: t}, {id: u, next: [b]}], steps: [{id: a}, {id: b}]}`, move("step:b", next("step:a", "")), "no step follows it"},
		{chain, with(edit.MoveUp, "step:a"), "no single step before"},
		{chain, with(edit.MoveDown, "step:c"), "no single step after"},
		{chain, insert(next("step:a", "c")), "no longer there"},
		{branched, move("step:q", next("step:c", flow.ResolveError)), "loop"},
	} {
		doc := parse(t, c.source)
		before := string(doc.JSON())
		if err := c.change(doc); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if after := string(doc.JSON()); after != before {
			t.Errorf("a refusal (%s) changed the flow to %s", c.want, after)
		}
	}
}

func TestInsertingFirstLeavesTheTriggerAsItWasWritten(t *testing.T) {
	doc := parse(t, chain)
	if err := insert(next("trigger:t", "a"))(doc); err != nil || doc.Triggers[0].Next != nil {
		t.Errorf("got next %v, error %v", doc.Triggers[0].Next, err)
	}
}

func TestNoSequenceOfEditsMakesACycleOrADanglingArrow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := &flow.Document{Triggers: flow.Schedules(schedule.Trigger{ID: "t"})}
		for range 25 {
			arrow := rapid.SampledFrom(edit.Arrows(doc)).Draw(t, "arrow")
			node := rapid.SampledFrom(slices.Concat(edit.Steps(doc), edit.Triggers(doc), []edit.Node{edit.Start})).Draw(t, "node")
			id := strings.TrimPrefix(string(node), "step:")
			changes := []change{
				insert(arrow), insert(next(node, "")), move(node, arrow), duplicate(node),
				with(edit.Delete, node), with(edit.MoveUp, node), with(edit.MoveDown, node), with(edit.Disconnect, arrow),
				with(edit.Connect, next(arrow.From, id)), with(edit.Connect, next(node, flow.ResolveSuccess)),
				with(edit.Connect, edit.Arrow{From: arrow.From, Port: edit.OnError, To: id}),
				func(doc *flow.Document) error {
					_, err := edit.Insert(doc, arrow, flow.Step{ID: "q", Spec: &conditionstep.Condition{Cases: make([]conditionstep.Case, 2)}})
					return err
				},
			}
			_ = changes[rapid.IntRange(0, len(changes)-1).Draw(t, "change")](doc)
			if fault := firstFault(doc); fault != "" {
				t.Fatalf("%s in %s", fault, doc.JSON())
			}
		}
	})
}

func firstFault(doc *flow.Document) string {
	if len(doc.Graph().Order()) != len(doc.Steps) {
		return "a cycle"
	}
	for _, a := range edit.Arrows(doc) {
		if strings.Contains(string(a.From), "#") || a.To != "" && !edit.Ends(a.To) && doc.StepIndex(a.To) < 0 {
			return fmt.Sprint("the arrow ", a)
		}
	}
	for _, step := range doc.Steps {
		for _, outcome := range step.Outcomes() {
			if len(*outcome.Targets) > 1 && slices.ContainsFunc(*outcome.Targets, edit.Ends) {
				return "an end that does not stand alone"
			}
		}
	}
	return ""
}
