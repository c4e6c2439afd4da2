package importer

import (
	"belfry/internal/flow"
	commandstep "belfry/internal/step/command"
)

// placeCommands has a flow's commands run on Options.Host, if one is given, and reports whether that changed the flow.
func (c *conversion) placeCommands(doc flow.Document) (moved bool) {
	for _, s := range doc.Steps {
		if command, ok := s.Spec.(*commandstep.Command); ok {
			c.HasCommands = true
			command.Host = c.host
			moved = c.host != ""
		}
	}
	return moved
}
