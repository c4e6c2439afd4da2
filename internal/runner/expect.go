package runner

import (
	"time"

	"belfry/internal/step"
)

// Expect lets the steps that a trigger's run begins with get ready for its time.
func (r *Runner) Expect(program *Program, trigger string, at time.Time) {
	for _, id := range program.entry(trigger) {
		position := program.index(id)
		if position < 0 {
			continue
		}
		if expecter, ok := program.steps[position].action.(step.Expecter); ok {
			expecter.Expect(&r.services, at)
		}
	}
}

// entry names the steps that a trigger's run begins with.
func (p *Program) entry(trigger string) []string {
	if own := p.trigger(trigger).next; len(own) > 0 {
		return own
	}
	return p.first
}
