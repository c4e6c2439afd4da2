package flowform

import (
	"net/url"
	"slices"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/stepform"
)

// AlertColumns are the fields of one row of a flow's alerts.
var AlertColumns = []string{"alert.when", "alert.after", "alert.channel"}

// Settings returns the form that shows a flow's own settings.
func Settings(doc flow.Document) url.Values {
	form := url.Values{
		"name": {doc.Name}, "description": {doc.Description}, "tags": {strings.Join(doc.Tags, ", ")}, "keep": {doc.Keep},
	}
	writeLock(form, doc.Lock)
	if doc.Operators {
		form.Set("operators", "on")
	}
	for _, field := range doc.Inputs {
		rowOf(field).addTo(form)
	}
	switch {
	case doc.Alerts == nil:
		form.Set("alerts", "default")
	case len(doc.Alerts) == 0:
		form.Set("alerts", "none")
	default:
		form.Set("alerts", "own")
	}
	for _, alert := range doc.Alerts {
		addAlert(form, alert)
	}
	return form
}

func addAlert(form url.Values, alert flow.Alert) {
	for i, value := range []string{alert.When, alert.After, alert.Channel} {
		form.Add(AlertColumns[i], value)
	}
}

// ReadSettings applies a form and its action to a flow's own settings. It returns what was typed and cannot be stored.
func ReadSettings(form url.Values, action string, doc *flow.Document) problem.List {
	posted := &stepform.Posted{Form: form, Action: action}
	doc.Name = posted.Trimmed("name")
	doc.Description = form.Get("description")
	doc.Operators = form.Get("operators") != ""
	doc.Keep = posted.Trimmed("keep")
	readLock(posted, doc)
	if form.Get("tags") != strings.Join(doc.Tags, ", ") {
		doc.Tags = readTags(form.Get("tags"))
	}
	own := form.Get("alerts") == "own"
	if action == "add-alert" || own && !form.Has(AlertColumns[0]) {
		addAlert(form, flow.Alert{When: "failed"})
	}
	rows := posted.Table("alert", AlertColumns...)
	doc.Alerts = nil
	if form.Get("alerts") == "none" || own && len(rows) == 0 {
		form.Set("alerts", "none")
		doc.Alerts = []flow.Alert{}
	} else if own {
		for _, row := range rows {
			doc.Alerts = append(doc.Alerts, flow.Alert{When: row[0], After: strings.TrimSpace(row[1]), Channel: row[2]})
		}
	}
	return posted.Unsaved
}

func readTags(text string) []string {
	var tags []string
	for tag := range strings.SplitSeq(text, ",") {
		tag = strings.TrimSpace(tag)
		if tag != "" && !slices.ContainsFunc(tags, func(other string) bool { return strings.EqualFold(other, tag) }) {
			tags = append(tags, tag)
		}
	}
	return tags
}
