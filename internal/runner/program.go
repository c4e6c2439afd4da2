package runner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/schedule"
	"belfry/internal/step"
)

// A Program is a flow compiled for running. It is immutable.
type Program struct {
	name string
	// steps are ordered so that each comes after all that name it.
	steps    []compiledStep
	triggers []trigger
	// first is where a run begins whose trigger does not say.
	first []string
	// refs is everything that the flow's expressions read; only that is made for a run.
	refs    []expression.Ref
	secrets []string
	// variables lists those that it names.
	variables []string
	state     stateUse
	// continues is set if any step goes on after an item's failure.
	continues bool
	// makesTables is set if any step may need the order of some columns.
	makesTables bool
}

type trigger struct {
	id, timezone string
	input        *schedule.Input
	next         []string
	calendar     string
	// inputs is what $.inputs is for a run that brings none.
	inputs flow.InputValues
}

// A compiledStep is all that the runner knows of a step. Its kind shows only in Traits and action.
type compiledStep struct {
	id, title string
	step.Traits
	action  step.Action
	forEach *expression.Expression
	// width is how many attempts it may have under way, and continues says that a failed item does not fail it.
	width     int
	continues bool
	// failsAtEnd says that a failed item fails it only once the others have been tried.
	failsAtEnd bool

	next, onError []string
	// branches is set if its result, and not next, says where the run goes on.
	branches bool
	// successors are the positions of the steps that any of its outcomes names.
	successors []int
	// predecessors counts the steps that name it.
	predecessors int
	// failureFields are the fields that its on_error branch may read.
	failureFields []string

	timeout    time.Duration
	attempts   int
	retryDelay time.Duration
	idempotent bool

	// needsScope is set if it needs $.
	needsScope bool
	readsState bool
	// watch is set for a step that acts only on a change.
	watch *watch
	// origins has, for a step that remembers, the paths that each of its values is made from.
	origins map[string][]expression.Ref
	// outputRead is set if a later step reads its output.
	outputRead bool
	// readers are the positions of those steps.
	readers []int

	// spelled has the names of each map that its expressions write out.
	spelled [][]string

	sensitive bool
	// confidential is from confidentialPaths.
	confidential [][]string
}

// repeatable reports whether an attempt that was cut off may be made again without asking.
func (s *compiledStep) repeatable() bool { return s.Pure || s.idempotent }

// Compile prepares a document, which must not be changed afterwards. It refuses only what cannot
// be run at all; flow.Validate finds more.
func Compile(doc flow.Document) (*Program, error) {
	graph := doc.Graph()
	order := graph.Order()
	if len(order) < len(doc.Steps) {
		return nil, errors.New("its steps form a cycle")
	}
	p := &Program{
		name:     doc.Name,
		steps:    make([]compiledStep, len(order)),
		triggers: triggersOf(doc),
		first:    flow.Document{Steps: doc.Steps}.Entry(""),
	}
	refsOf := make([][]expression.Ref, len(doc.Steps))
	for i := range doc.Steps {
		refsOf[i] = doc.Steps[i].Refs()
		p.refs = append(p.refs, refsOf[i]...)
	}
	p.secrets = flow.NamesUnder("secrets", p.refs)
	p.variables = flow.NamesUnder("vars", p.refs)
	p.state = stateUseOf(doc, p.refs)
	credentialRefs := doc.CredentialRefs()
	for position, i := range order {
		source := &doc.Steps[i]
		compiled, err := p.compileStep(source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.Title(), err)
		}
		compiled.confidential = confidentialPaths(source, p.refs, credentialRefs)
		compiled.spelled = spelledIn(source)
		p.makesTables = p.makesTables || makesTables(source)
		compiled.readsState = flow.ReadsState(refsOf[i])
		p.continues = p.continues || compiled.continues
		compiled.predecessors = len(graph.Previous[i])
		for _, next := range graph.Next[i] {
			compiled.successors = append(compiled.successors, slices.Index(order, next))
		}
		for reader, j := range order {
			if touches(refsOf[j], "steps", source.ID) {
				compiled.readers = append(compiled.readers, reader)
			}
		}
		p.steps[position] = compiled
	}
	return p, nil
}

func triggersOf(doc flow.Document) []trigger {
	triggers := make([]trigger, len(doc.Triggers))
	for i, t := range doc.Triggers {
		triggers[i] = trigger{id: t.ID, timezone: t.Timezone, calendar: t.Calendar, input: t.Input, next: t.Next, inputs: doc.Inputs.Presets(t.Inputs)}
	}
	if len(doc.Inputs) > 0 {
		// A run without a trigger has the defaults.
		triggers = append(triggers, trigger{inputs: doc.Inputs.Presets(nil)})
	}
	return triggers
}

func (p *Program) compileStep(source *flow.Step) (compiled compiledStep, err error) {
	compiled = compiledStep{
		id:         source.ID,
		title:      source.Title(),
		Traits:     source.Traits(),
		next:       source.Next,
		onError:    source.OnError,
		branches:   source.Branches(),
		idempotent: source.Idempotent,
		outputRead: p.reads("steps", source.ID),
		sensitive:  source.Sensitive,
		width:      source.ItemsAtOnce(),
		continues:  source.ContinuesAfterItemError(),
		failsAtEnd: source.FailsAfterAllItems(),
	}
	if len(source.OnError) > 0 || compiled.continues {
		compiled.failureFields = source.FailureFields()
	}
	if source.Watched() != "" {
		compiled.watch, err = watchOf(source)
		if err != nil {
			return compiled, err
		}
	}
	if compiled.Remembers || compiled.watch != nil {
		compiled.origins = source.Origins()
	}
	compiled.timeout, err = source.TimeLimit()
	if err != nil {
		return compiled, err
	}
	compiled.attempts, compiled.retryDelay, err = source.Retry.Policy()
	if err != nil {
		return compiled, err
	}
	if source.ForEach != "" {
		compiled.forEach, err = expression.Compile(source.ForEach)
		if err != nil {
			return compiled, err
		}
	}
	compiler := step.Compiler{
		Idempotent: source.Idempotent,
		IsRead:     func(field string) bool { return p.reads("steps", source.ID, field) },
	}
	compiled.action, err = source.Compile(&compiler)
	compiled.needsScope = compiler.NeedsScope || compiled.forEach != nil || compiled.watch != nil
	return compiled, err
}

// reads reports whether any expression reads a path below $, or something within or around it.
func (p *Program) reads(path ...string) bool { return touches(p.refs, path...) }

func touches(refs []expression.Ref, path ...string) bool {
	return slices.ContainsFunc(refs, func(ref expression.Ref) bool { return ref.Touches(path...) })
}

// index returns the position of the step with that id, or -1.
func (p *Program) index(id string) int {
	for i := range p.steps {
		if p.steps[i].id == id {
			return i
		}
	}
	return -1
}

// trigger returns the trigger with that id, or one without input in UTC.
func (p *Program) trigger(id string) trigger {
	for _, t := range p.triggers {
		if t.id == id {
			return t
		}
	}
	return trigger{}
}
