package editor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belfry/internal/app/history"
	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/flow/layout"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/internal/runner"
	"belfry/internal/zone"
	"belfry/templates"
)

// A canvasCast is what each node of a draft shows, before it has a place.
type canvasCast struct {
	doc    *flow.Document
	boxes  map[edit.Node]templates.CanvasBox
	titles map[string]string
	steps  map[edit.Node]*flow.Step
	// nodes has the node of each path such as "steps[2]".
	nodes map[string]edit.Node
}

func castOf(doc *flow.Document) canvasCast {
	cast := canvasCast{
		doc: doc, titles: targetTitles(doc), steps: map[edit.Node]*flow.Step{}, nodes: map[string]edit.Node{},
		boxes: map[edit.Node]templates.CanvasBox{edit.Start: {ID: "node-start", Icon: "mouse-pointer-click", Title: "Start", Detail: "By hand or through the API"}},
	}
	for i, node := range edit.Triggers(doc) {
		trigger := doc.Triggers[i]
		cast.nodes[fmt.Sprintf("triggers[%d]", i)] = node
		cast.boxes[node] = templates.CanvasBox{ID: fmt.Sprint("node-t", i), Icon: trigger.Kind().Icon, Title: trigger.Title(), Detail: triggerDetail(trigger)}
	}
	for i, node := range edit.Steps(doc) {
		step := &doc.Steps[i]
		cast.nodes[fmt.Sprintf("steps[%d]", i)] = node
		cast.steps[node] = step
		cast.boxes[node] = templates.CanvasBox{ID: fmt.Sprint("node-s", i), Icon: step.Kind().Icon, Title: stepTitle(step), Detail: StepDetail(step), IsStep: true}
	}
	return cast
}

// locate returns the node that a problem belongs to, and the rest of its path.
func (c canvasCast) locate(p problem.Problem) (edit.Node, string) {
	head, rest, _ := strings.Cut(p.Path, ".")
	if node, found := c.nodes[head]; found {
		return node, rest
	}
	return settingsNode, p.Path
}

func (r *flowRequest) canvas(problems problem.List, run *history.Run) templates.Canvas {
	doc := &r.flow.Draft
	drawing := layout.Draw(doc)
	cast := castOf(doc)
	canvas := templates.Canvas{Width: drawing.Width, Height: drawing.Height, ReadOnly: r.readOnly(), Empty: len(doc.Steps) == 0 && !doc.OnlyMonitors()}
	faults := map[edit.Node]string{}
	for _, p := range slices.Backward(problems) {
		node, _ := cast.locate(p)
		faults[node] = p.Message
	}
	records := map[edit.Node]runner.Record{}
	if run != nil {
		for _, record := range run.Records {
			records[edit.StepNode(record.Step)] = record
		}
	}
	links := map[edit.Node][]templates.CanvasLink{}
	for _, drawn := range drawing.Links {
		link := templates.CanvasLink{Link: drawn, Label: cast.label(drawn.Arrow), Place: cast.place(drawn.Arrow)}
		from := records[drawn.From]
		link.Taken = slices.Contains(from.Next, drawn.To) && (drawn.Port == edit.OnError) == (from.Status == runner.Failed) ||
			run != nil && (drawn.From == edit.Start || drawn.From == edit.TriggerNode(run.TriggerName))
		links[drawn.From] = append(links[drawn.From], link)
		canvas.Links = append(canvas.Links, link)
	}
	for i, placed := range drawing.Boxes {
		box := cast.boxes[placed.Node]
		switch placed.Node {
		case "":
			box = endBox(placed.End, i)
		case edit.Start:
			box.Opens = settingsNode
			box.URL = templates.FlowURL(r.flow.Slug, editorTab, string(settingsNode))
		default:
			box.Opens = placed.Node
			box.URL = templates.FlowURL(r.flow.Slug, editorTab, string(placed.Node))
			box.Problem = faults[placed.Node]
			box.Status = string(records[placed.Node].Status)
			box.Detail = cmp.Or(records[placed.Node].Note, box.Detail)
			box.Selected = placed.Node == r.node
		}
		box.Box = placed
		box.Links = links[placed.Node]
		canvas.Boxes = append(canvas.Boxes, box)
		if box.Selected {
			canvas.Selected = &box
		}
	}
	canvas.MovesUp = r.couldChange(edit.MoveUp)
	canvas.MovesDown = r.couldChange(edit.MoveDown)
	return canvas
}

// couldChange tries a change to the selected step on a copy of the draft.
func (r *flowRequest) couldChange(change func(*flow.Document, edit.Node) error) bool {
	if r.node.Step(&r.flow.Draft) < 0 {
		return false
	}
	doc := r.flow.Draft.Clone()
	return change(&doc, r.node) == nil
}

func endBox(end string, position int) templates.CanvasBox {
	box := templates.CanvasBox{ID: fmt.Sprint("node-end", position), Title: "End"}
	switch end {
	case flow.ResolveSuccess:
		box.Icon = "circle-check"
		box.Detail = "Success"
	case flow.ResolveError:
		box.Icon = "circle-x"
		box.Detail = "Failure"
	default:
		box.Title = end
		box.Problem = "No such step"
	}
	return box
}

func (c canvasCast) label(arrow edit.Arrow) string {
	step := c.steps[arrow.From]
	if step == nil {
		return ""
	}
	for _, outcome := range step.Outcomes() {
		if edit.Port(outcome.Path) == arrow.Port {
			return outcome.Label
		}
	}
	return ""
}

// place reads as "after Any orders? (yes)".
func (c canvasCast) place(arrow edit.Arrow) string {
	place := "after " + c.boxes[arrow.From].Title
	if label := c.label(arrow); label != "" {
		place += " (" + label + ")"
	}
	if arrow.To != "" && !edit.Ends(arrow.To) {
		place += ", before " + cmp.Or(c.titles[arrow.To], arrow.To)
	}
	return place
}

func triggerDetail(trigger flow.Trigger) string {
	if !trigger.IsSchedule() {
		return format.Excerpt(trigger.Summary(), 80)
	}
	rules := format.Plural(len(trigger.Rules), "rule")
	if len(trigger.Rules) == 1 {
		rules = trigger.Summary()
	}
	return rules + " · " + zone.City(cmp.Or(trigger.Timezone, "UTC"))
}

func StepDetail(step *flow.Step) string { return format.Excerpt(step.Summary(), 80) }
