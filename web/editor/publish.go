package editor

import (
	"errors"
	"fmt"
	"strconv"

	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/templates"
	"belfry/web/site"
)

// placeProblems ties each problem to the node at which it is put right.
func placeProblems(doc *flow.Document, problems problem.List) []templates.FlowProblem {
	cast := castOf(doc)
	var placed []templates.FlowProblem
	for _, p := range problems {
		node, field := cast.locate(p)
		entry := templates.FlowProblem{Node: string(node), Title: cast.boxes[node].Title, Field: field, Message: p.Message}
		var rule int
		if p.Path == "steps" {
			entry.Node = ""
			entry.Title = "Steps"
			entry.Field = ""
		} else if node == settingsNode {
			entry.Title = "Flow settings"
		} else if _, err := fmt.Sscanf(field, "rules[%d]", &rule); err == nil {
			entry.Rule = strconv.Itoa(rule)
			entry.Field = fmt.Sprint("rule ", rule+1)
		}
		placed = append(placed, entry)
	}
	return placed
}

func (r *flowRequest) answerProblems(title string, problems problem.List) error {
	if len(problems) > 0 {
		r.dialog = templates.ProblemsDialog(title, placeProblems(&r.flow.Draft, problems), r.readOnly())
	}
	return r.answer()
}

func (r *flowRequest) showProblems() error {
	return r.answerProblems("Errors in the draft", r.problems())
}

// disableRule lets the other rules go live, and goes on to the review.
func (r *flowRequest) disableRule() error {
	err := r.changeDraft(func(doc *flow.Document) error {
		trigger := r.target().Trigger(doc)
		rule, err := strconv.Atoi(r.argument("rule"))
		if trigger < 0 || err != nil || rule < 0 || rule >= len(doc.Triggers[trigger].Rules) {
			return edit.ErrGone
		}
		doc.Triggers[trigger].Rules[rule].Disabled = true
		return nil
	})
	if err != nil {
		return err
	}
	return r.review()
}

func (r *flowRequest) review() error { return r.answerReview(nil, "") }

func (r *flowRequest) answerReview(problems problem.List, warning string) error {
	review, err := r.App.Flows.Review(r.ctx, r.who, r.flow.Slug, r.flow.Draft)
	if err != nil {
		return err
	}
	if len(review.Problems) > 0 {
		return r.answerProblems("Fix this to publish", review.Problems)
	}
	r.dialog = templates.PublishDialog(review, warning, r.typed(problems, "note"))
	return r.answer()
}

// publish makes live only the draft that was reviewed.
func (r *flowRequest) publish() error {
	if r.stale {
		return r.answerReview(nil, r.flow.SavedBy+" has changed the draft since you began this review. This is what would be published now.")
	}
	live, err := r.App.Flows.Publish(r.ctx, r.who, r.flow.Slug, r.argument("note"), r.flow.Revision)
	if problems, refused := site.ProblemsIn(err); refused {
		return r.answerReview(problems, "")
	}
	if errors.Is(err, refusal.ErrConflict) {
		return errRaced
	}
	if err == nil {
		site.Toast(r.c, "Published. v%d is live.%s", live.Number, warningsOf(live))
	}
	if r.tab == versionsTab {
		r.node = ""
	}
	return r.answerAfter(err)
}

// warningsOf continues a toast with the first thing that going live has to tell.
func warningsOf(live authoring.Publication) string {
	switch more := len(live.Warnings) - 1; {
	case more < 0:
		return ""
	case more == 0:
		return " " + live.Warnings[0]
	default:
		return fmt.Sprintf(" %s The Runs list has %d more.", live.Warnings[0], more)
	}
}

func (r *flowRequest) askDiscard() error {
	text := fmt.Sprintf("The draft goes back to v%d, which is live. What it holds now can be restored under Versions.", r.flow.LiveNumber)
	r.dialog = templates.ConfirmDialog("Discard the draft's changes?", text, "Discard", "discard")
	return r.answer()
}

func (r *flowRequest) discard() error {
	if r.flow.Live == nil {
		return problem.New("", "Nothing is published, so there is nothing to go back to.")
	}
	return r.replaceDraft(*r.flow.Live, fmt.Sprintf("The draft is now v%d.", r.flow.LiveNumber))
}

func (r *flowRequest) duplicateFlow() error {
	doc := r.flow.Draft.Clone()
	doc.Name = r.title() + " copy"
	for i, trigger := range doc.Triggers {
		doc.Triggers[i].Schedule = r.copyOf(trigger.Schedule)
	}
	created, err := r.App.Flows.CreateFlow(r.ctx, r.who, doc)
	if err != nil {
		return err
	}
	site.Toast(r.c, "This is the copy. It fires nothing until you publish it.")
	return site.Redirect(r.c, "/flows/"+created.Slug)
}

func (r *flowRequest) askDelete() error {
	followers, err := r.followersWarning()
	if err != nil {
		return err
	}
	r.dialog = templates.ConfirmDialog("Delete "+r.title()+"?",
		"Its schedules stop, its unfinished runs are canceled, and its draft and versions go. This cannot be undone."+followers, "Delete", "delete-flow")
	return r.answer()
}

func (r *flowRequest) deleteFlow() error {
	if err := r.App.Flows.DeleteFlow(r.ctx, r.who, r.flow.Slug); err != nil {
		return err
	}
	site.Toast(r.c, "Deleted %s", format.Excerpt(r.title(), 60))
	return site.Redirect(r.c, "/flows")
}
