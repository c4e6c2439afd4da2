package importer

import (
	"slices"
	"time"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/schedule"
)

// An Outlook is what someone should see of a flow before storing it.
type Outlook struct {
	Document flow.Document
	// Words has a line for each trigger.
	Words []string
	// Next holds the first few runs, were it published now, each in its trigger's zone.
	Next []time.Time
	// Problems would keep it from being published.
	Problems problem.List
}

// Outlook describes the flow as of env.Now.
func (f Flow) Outlook(env flow.Env) Outlook {
	const runs = 3
	doc := f.Document()
	outlook := Outlook{Document: doc, Problems: flow.Validate(doc, env)}
	for _, trigger := range flow.SchedulesIn(doc.Triggers) {
		plan, _ := schedule.CompileDraft(trigger, schedule.Env{Now: env.Now})
		if plan == nil {
			continue
		}
		if words := schedule.Summary(trigger); words != "" {
			outlook.Words = append(outlook.Words, words+" ("+plan.Location().String()+")")
		}
		for _, entry := range plan.Preview(runs).Entries {
			if entry.Skip == "" {
				outlook.Next = append(outlook.Next, entry.At.In(plan.Location()))
			}
		}
	}
	slices.SortFunc(outlook.Next, time.Time.Compare)
	outlook.Next = outlook.Next[:min(len(outlook.Next), runs)]
	return outlook
}
