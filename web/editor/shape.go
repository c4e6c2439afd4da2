package editor

import (
	"cmp"
	"fmt"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/flow/flowform"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/templates"
	"belfry/web/site"
)

func (r *flowRequest) arrow() edit.Arrow {
	return edit.Arrow{From: edit.Node(r.argument("from")), Port: edit.Port(r.argument("port")), To: r.argument("to")}
}

func (r *flowRequest) target() edit.Node { return edit.Node(r.argument("node")) }

func onArrow(change func(*flow.Document, edit.Arrow) error) func(*flowRequest) error {
	return func(r *flowRequest) error {
		return r.answerChange(func(doc *flow.Document) error { return change(doc, r.arrow()) })
	}
}

func onNode(change func(*flow.Document, edit.Node) error) func(*flowRequest) error {
	return func(r *flowRequest) error {
		return r.answerChange(func(doc *flow.Document) error { return change(doc, r.target()) })
	}
}

func (r *flowRequest) askInsert() error {
	doc := &r.flow.Draft
	arrow := r.arrow()
	cast := castOf(doc)
	from := arrow.From.Step(doc)
	choice := templates.InsertChoice{Arrow: arrow, Place: cast.place(arrow), To: cmp.Or(cast.titles[arrow.To], arrow.To)}
	var named []string
	for _, each := range edit.Arrows(doc) {
		if each.From == arrow.From && each.Port == arrow.Port && each.To != "" && !edit.Ends(each.To) {
			named = append(named, each.To)
		}
	}
	choice.CanEnd = from >= 0 && len(named) == 0
	earlier := make([]bool, len(doc.Steps))
	if from >= 0 {
		earlier = doc.Graph().Before(from)
	}
	for i, node := range edit.Steps(doc) {
		id := doc.Steps[i].ID
		title := cast.boxes[node].Title
		if i == from || id == arrow.To {
			continue
		}
		choice.Movable = append(choice.Movable, templates.Option{Value: string(node), Label: title})
		if !earlier[i] && arrow.From != edit.Start && !slices.Contains(named, id) {
			choice.Targets = append(choice.Targets, templates.Option{Value: id, Label: title})
		}
	}
	r.dialog = templates.InsertDialog(choice)
	return r.answer()
}

// newStep returns the step that the request asks for, as this person may have it. Saving refuses one that they may not.
func (r *flowRequest) newStep() (flow.Step, error) {
	step, err := flowform.NewStep(r.argument("kind"))
	if err == nil {
		_ = r.App.Flows.Rights(r.ctx, r.who).Prepare(&step)
	}
	return step, err
}

func (r *flowRequest) insert() error {
	step, err := r.newStep()
	if err != nil {
		return err
	}
	return r.answerChange(func(doc *flow.Document) (err error) {
		arrow := r.arrow()
		if r.argument("parallel") != "" {
			arrow.To = ""
		}
		r.node, err = edit.Insert(doc, arrow, step)
		r.fresh = true
		return err
	})
}

// replaceStep gives a placeholder something to do, and keeps its place in the flow.
func (r *flowRequest) replaceStep() error {
	step, err := r.newStep()
	if err != nil {
		return err
	}
	return r.answerChange(func(doc *flow.Document) error { return edit.Replace(doc, r.target(), step) })
}

func (r *flowRequest) move() error {
	return r.answerChange(func(doc *flow.Document) error { return edit.Move(doc, r.target(), r.arrow()) })
}

func (r *flowRequest) duplicate() error {
	return r.answerChange(func(doc *flow.Document) (err error) {
		original := r.target().Trigger(doc)
		r.node, err = edit.Duplicate(doc, r.target())
		if err == nil && original >= 0 {
			doc.Triggers[r.node.Trigger(doc)].Rules = r.copyOf(doc.Triggers[original].Schedule).Rules
		}
		return err
	})
}

// deleteNode selects what led to the node, so that the user stays in that part of the flow.
func (r *flowRequest) deleteNode() error {
	return r.answerChange(func(doc *flow.Document) error {
		node := r.target()
		arrows := edit.Arrows(doc)
		title := castOf(doc).boxes[node].Title
		if err := edit.Delete(doc, node); err != nil {
			return err
		}
		if i := slices.IndexFunc(arrows, func(a edit.Arrow) bool { return edit.StepNode(a.To) == node }); i >= 0 {
			r.node = arrows[i].From
		}
		site.Toast(r.c, "Deleted %s. Undo brings it back.", format.Excerpt(title, 60))
		return nil
	})
}

func (r *flowRequest) addTrigger() error {
	return r.answerChange(func(doc *flow.Document) error {
		trigger, err := r.newTrigger(r.argument("kind"))
		if len(doc.Triggers) > 0 {
			trigger.Name += fmt.Sprint(" ", len(doc.Triggers)+1)
		}
		r.node = edit.AddTrigger(doc, trigger)
		return err
	})
}

// newTrigger is a schedule, unless another kind is named.
func (r *flowRequest) newTrigger(kindName string) (flow.Trigger, error) {
	timezone, err := r.newTriggerZone(r.c)
	for _, kind := range flow.TriggerKinds() {
		if kind.Name == kindName {
			added := flow.Trigger{Schedule: flow.Schedule{ID: kind.Name, Name: kind.Label}, Spec: kind.New()}
			if kind.Zoned {
				added.Timezone = timezone
			}
			return added, err
		}
	}
	daily := []schedule.Rule{{Kind: "days", Time: "09:00"}}
	return flow.Trigger{Schedule: flow.Schedule{ID: "schedule", Name: "Schedule", Timezone: timezone, Rules: daily}}, err
}

func (r *flowRequest) askRename() error {
	i := r.target().Step(&r.flow.Draft)
	if i < 0 {
		return edit.ErrGone
	}
	input := r.typed(nil, "node")
	input.Values.Set("id", r.flow.Draft.Steps[i].ID)
	r.dialog = templates.RenameDialog(input)
	return r.answer()
}

func (r *flowRequest) rename() error {
	err := r.changeDraft(func(doc *flow.Document) error {
		node, err := edit.Rename(doc, r.target(), r.argument("id"))
		r.node = cmp.Or(node, r.node)
		return err
	})
	return r.answerDialog(err, func(problems problem.List) { r.dialog = templates.RenameDialog(r.typed(problems, "node", "id")) }, "id")
}
