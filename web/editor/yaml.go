package editor

import (
	"reflect"

	"github.com/a-h/templ"

	"belfry/internal/flow"
	"belfry/internal/flow/diff"
	"belfry/internal/flow/edit"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/templates"
	"belfry/web/site"
)

// readYAML returns the document that the YAML tab's text says, or the one that it last said if it cannot be read.
func (r *flowRequest) readYAML(p *panel) flow.Document {
	doc, err := flow.Parse([]byte(p.Form.Get("yaml")))
	p.Unsaved, _ = site.ProblemsIn(err)
	if err != nil {
		return p.Doc
	}
	if r.flow.Live == nil {
		return doc
	}
	for i, node := range edit.Triggers(&doc) {
		typed := doc.Triggers[i]
		live := node.Trigger(r.flow.Live)
		saved := node.Trigger(&p.Doc)
		// Rules that are as saved may have had their start date removed on purpose.
		if live < 0 || saved >= 0 && reflect.DeepEqual(typed.Rules, p.Doc.Triggers[saved].Rules) && typed.Timezone == p.Doc.Triggers[saved].Timezone {
			continue
		}
		// The text does not gain the from while it is typed, so each save is an edit of what is live.
		doc.Triggers[i].Schedule = schedule.KeepPhase(r.flow.Live.Triggers[live].Schedule, typed.Schedule, r.flow.Triggers[typed.ID].Rules)
		for j, rule := range doc.Triggers[i].Rules {
			if rule.From != "" && typed.Rules[j].From == "" {
				p.Pinned = append(p.Pinned, templates.PinnedRule{Trigger: typed.Title(), Index: j, From: rule.From})
			}
		}
	}
	return doc
}

func (r *flowRequest) yamlPanel(problems problem.List) templ.Component {
	view := templates.YAMLPanel{Source: r.panel.Form.Get("yaml"), Problems: r.panel.Unsaved, Pinned: r.panel.Pinned, ReadOnly: r.readOnly()}
	if r.panel.Form == nil {
		view.Source = string(r.flow.Draft.YAML())
	}
	view.Unreadable = len(view.Problems) > 0
	view.Missing = diff.Between(r.shown(), r.flow.Draft)
	if !view.Unreadable && len(problems) > 0 {
		view.Problems = problems
		// Problems name steps by their places in the draft, which a text that lacks some changes may not share.
		if len(view.Missing) == 0 {
			view.Problems = flow.Locate([]byte(view.Source), problems)
		}
	}
	return templates.FlowYAML(view)
}
