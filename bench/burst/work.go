package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/flow"
)

// works are the steps that each flow can have. The request to LAST is the one that is timed.
var works = map[string]string{
	"request": `[{id: last, http: {url: LAST}}]`,
	"steps": `
- {id: a, http: {url: STEP}, next: b}
- {id: b, http: {url: STEP}, next: c}
- {id: c, http: {url: STEP}, next: d}
- {id: d, http: {url: STEP}, next: last}
- {id: last, http: {url: LAST}}`,
	"branches": `
- {id: a, http: {url: STEP}, next: choose}
- {id: choose, condition: {cases: [{if: "$.steps.a.status == 200", next: [b, c, d]}]}}
- {id: b, http: {url: STEP}, next: last}
- {id: c, http: {url: STEP}, next: last}
- {id: d, http: {url: STEP}, next: last}
- {id: last, http: {url: LAST}}`,
	"command": `
- {id: a, command: {run: "true"}, next: last}
- {id: last, http: {url: LAST}}`,
}

func workNames() string { return strings.Join(slices.Sorted(maps.Keys(works)), ", ") }

// document is the flow with a number.
func (o options) document(number int, expr, target string) (flow.Document, error) {
	steps, known := works[o.work]
	if !known {
		return flow.Document{}, fmt.Errorf("-work is one of %s", workNames())
	}
	addresses := strings.NewReplacer("LAST", fmt.Sprintf(`"%s/?flow=%d"`, target, number), "STEP", fmt.Sprintf(`"%s/step"`, target))
	source := fmt.Sprintf("name: Flow %d\ntriggers: [{id: t, rules: [{kind: cron, expr: %q}]}]\nsteps: %s", number, expr, addresses.Replace(steps))
	document, err := flow.Parse([]byte(source))
	if o.soak > 0 {
		document.Keep = "2m"
	}
	return document, err
}
