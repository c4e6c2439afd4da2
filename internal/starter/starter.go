// Package starter holds the flows that a new one can begin as.
package starter

import (
	"embed"
	"fmt"

	"belfry/internal/flow"
)

//go:embed flows/*.yaml
var files embed.FS

// Keys names the starters, in the order in which they are offered.
var Keys = []string{"blank", "hello", "backup", "payroll", "sync", "cursor", "watcher", "report", "query", "form", "monitor"}

// Load returns a starter with its triggers in a zone. What only its user can know, such as an
// address or a channel, is left empty, so that the editor points at it.
func Load(key, timezone string) (flow.Document, error) {
	source, err := files.ReadFile("flows/" + key + ".yaml")
	if err != nil {
		return flow.Document{}, fmt.Errorf("starter %q: %w", key, err)
	}
	doc, err := flow.Parse(source)
	for i := range doc.Triggers {
		doc.Triggers[i].Timezone = timezone
	}
	return doc, err
}
