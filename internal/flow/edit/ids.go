package edit

import (
	"strconv"
	"strings"

	"belfry/internal/flow"
)

const longestDerivedID = 40

// FreeStepID returns id, numbered if a step has it already.
func FreeStepID(doc *flow.Document, id string) string {
	return freeID(id, func(id string) bool { return doc.StepIndex(id) >= 0 })
}

func freeID(id string, taken func(string) bool) string {
	if id != "" && !taken(id) {
		return id
	}
	for n := 2; ; n++ {
		if numbered := stem(id) + "_" + strconv.Itoa(n); !taken(numbered) {
			return numbered
		}
	}
}

// stem is an id without the number that freeID gave it.
func stem(id string) string {
	if bare := strings.TrimRight(id, "0123456789"); bare != id && strings.HasSuffix(bare, "_") {
		return strings.TrimSuffix(bare, "_")
	}
	return id
}

// idFor makes an id from a step's name, such that $.steps.ID needs no brackets.
func idFor(step flow.Step) string {
	slug := flow.Slug(step.Name)
	if slug == flow.Slug("") {
		return step.Kind().Name
	}
	if slug[0] <= '9' {
		slug = "step-" + slug
	}
	return strings.ReplaceAll(strings.TrimRight(slug[:min(len(slug), longestDerivedID)], "-"), "-", "_")
}
