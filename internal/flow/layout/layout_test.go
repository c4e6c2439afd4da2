package layout_test

import (
	"fmt"
	"image"
	"testing"

	"pgregory.net/rapid"

	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/flow/layout"
	conditionstep "belfry/internal/step/condition"
)

func draw(t *testing.T, source string) (layout.Drawing, map[string]image.Point) {
	t.Helper()
	doc, err := flow.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	drawing := layout.Draw(&doc)
	centres := map[string]image.Point{}
	for _, box := range drawing.Boxes {
		centres[string(box.Node)+box.End] = image.Pt(box.X+box.Width/2, box.Y)
	}
	return drawing, centres
}

func TestBranchesSpreadEvenlyAndJoinInTheMiddle(t *testing.T) {
	drawing, at := draw(t, `{steps: [{id: q, condition: {cases: [{if: x, next: [a]}], else: [b]}},
  {id: a, next: [j]}, {id: b, next: [j]}, {id: j}]}`)
	q, a, b, j := at["step:q"], at["step:a"], at["step:b"], at["step:j"]
	if a.Y != b.Y || a.X >= b.X || q.X != (a.X+b.X)/2 || j.X != q.X || at["start"].X != q.X {
		t.Errorf("got %v", at)
	}
	if drawing.Width > 384 {
		t.Errorf("two branches take %d pixels, more than the canvas has", drawing.Width)
	}
}

func TestErrorHandlersKeepOutOfTheMainLine(t *testing.T) {
	_, at := draw(t, `{steps: [{id: a, next: [b], on_error: [h]}, {id: b, next: [c], on_error: [h]}, {id: c}, {id: h}]}`)
	if x := at["step:a"].X; at["step:b"].X != x || at["step:c"].X != x || at["step:h"].X <= x {
		t.Errorf("got %v", at)
	}
}

func anyFlow(t *rapid.T) *flow.Document {
	count := rapid.IntRange(0, 30).Draw(t, "steps")
	targets := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, count), func(n int) string { return fmt.Sprint("s", n) }), 0, 2)
	doc := &flow.Document{}
	for i := range count {
		step := flow.Step{ID: fmt.Sprint("s", i), OnError: targets.Draw(t, "on_error")}
		if rapid.Bool().Draw(t, "condition") {
			step.Spec = &conditionstep.Condition{Cases: []conditionstep.Case{{Next: targets.Draw(t, "case")}}, Else: targets.Draw(t, "else")}
		} else {
			step.Next = targets.Draw(t, "next")
		}
		doc.Steps = append(doc.Steps, step)
	}
	return doc
}

func TestAnyFlowIsDrawnWholeAndNothingOverlaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := anyFlow(t)
		drawing := layout.Draw(doc)
		var things []image.Rectangle
		top := map[edit.Node]int{}
		for _, box := range drawing.Boxes {
			things = append(things, image.Rect(box.X, box.Y, box.X+box.Width, box.Y+layout.BoxHeight))
			top[box.Node] = box.Y
		}
		for _, node := range edit.Steps(doc) {
			if top[node] == 0 {
				t.Fatalf("%s is not drawn", node)
			}
		}
		if len(drawing.Links) != len(edit.Arrows(doc)) {
			t.Fatalf("%d links for %d arrows", len(drawing.Links), len(edit.Arrows(doc)))
		}
		for _, link := range drawing.Links {
			half := layout.PlusSize / 2
			things = append(things, image.Rect(link.X-half, link.Y-half, link.X+half, link.Y+half))
			if link.Labelled {
				things = append(things, image.Rect(link.X-layout.LabelWidth/2, link.Y-half-layout.LabelHeight, link.X+layout.LabelWidth/2, link.Y-half))
			}
			if to, isStep := top[edit.StepNode(link.To)]; isStep && !link.Loops && to <= top[link.From] {
				t.Fatalf("%v does not lead down", link.Arrow)
			}
		}
		for i, thing := range things {
			if !thing.In(image.Rect(0, 0, drawing.Width, drawing.Height)) {
				t.Fatalf("%v is off the canvas", thing)
			}
			for _, other := range things[:i] {
				if thing.Overlaps(other) {
					t.Fatalf("%v overlaps %v", thing, other)
				}
			}
		}
	})
}

func BenchmarkDraw200StepsWithOneErrorHandler(b *testing.B) {
	doc := &flow.Document{Steps: make([]flow.Step, flow.MaxSteps)}
	for i := range doc.Steps {
		doc.Steps[i].ID = fmt.Sprint("s", i)
		if i < flow.MaxSteps-1 {
			doc.Steps[i].Next, doc.Steps[i].OnError = []string{fmt.Sprint("s", i+1)}, []string{"s199"}
		}
	}
	for b.Loop() {
		layout.Draw(doc)
	}
}
