// Package placeholderstep is the kind of step that an import leaves where Belfry has no equivalent.
package placeholderstep

import (
	"fmt"

	"belfry/internal/step"
	"belfry/internal/stepform"
)

var Kind = &step.Kind{
	Name:   "placeholder",
	Label:  "Placeholder",
	Icon:   "puzzle",
	Doc:    "Stands for an imported step with no equivalent, and blocks publishing.",
	New:    func() step.Spec { return &Placeholder{} },
	Traits: step.Traits{Pure: true, OpenToEditors: true, StandIn: true},
}

// A Placeholder stands for an imported step. It blocks publishing.
type Placeholder struct {
	Was  string `json:"was" doc:"What kind of step it was."`
	Note string `json:"note,omitempty" doc:"Why it was not carried over."`
}

func (p *Placeholder) Summary() string { return "" }

func (p *Placeholder) Form() []stepform.Control {
	return []stepform.Control{
		stepform.Note{Path: "placeholder", Before: "This stands for", Subject: p.Was, After: ", which has no equivalent here. " + p.Note},
		stepform.Replace{},
	}
}

func (p *Placeholder) Templates(step.Visitor) {}

func (p *Placeholder) Outputs() []string { return nil }

func (p *Placeholder) Check(check *step.Checker) {
	check.Add("placeholder", "this stands for %s, which has no equivalent here; replace or delete it", p.Was)
}

func (p *Placeholder) Compile(compile *step.Compiler) step.Action {
	compile.Fail(fmt.Errorf("it stands for %s, which Belfry cannot run; replace or delete it", p.Was))
	return nil
}
