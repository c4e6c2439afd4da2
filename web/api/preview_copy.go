package api

import "belfry/internal/schedule"

// A Copy is a trigger in one other notation.
type Copy struct {
	Expressions []string `json:"expressions" doc:"Together they name exactly the times to come. There are none if the notation cannot say them."`
	Notes       []string `json:"notes,omitempty" doc:"What to mind when using them."`
	WhyNot      string   `json:"why_not,omitempty"`
}

func copiesOf(exports []schedule.Export) map[string]Copy {
	copies := map[string]Copy{}
	for _, e := range exports {
		copies[e.Notation] = Copy{Expressions: append([]string{}, e.Expressions...), Notes: e.Notes, WhyNot: e.WhyNot}
	}
	return copies
}
