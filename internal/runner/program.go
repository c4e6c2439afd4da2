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
	// nodes are ordered so that each comes after all that name it.
	nodes    []node
	triggers []trigger
	// first is where a run begins whose trigger does not say.
	first []string
	// refs is everything that the flow's expressions read; only that is made for a run.
	refs    []expression.Ref
	secrets []string
}

type trigger struct {
	id, timezone string
	input        *schedule.Input
	next         []string
}

type node struct {
	id, title string
	step.Traits
	// branches is set if its result, and not next, says where the run goes on.
	branches      bool
	action        step.Action
	forEach       *expression.Expression
	next, onError []string
	failureFields []string
	// followers are the nodes that any of its outcomes names, and leaders counts those that name it.
	followers []int
	leaders   int

	timeout, delay time.Duration
	attempts       int

	idempotent bool
	// scoped is set if it needs $, and read if a later step reads its output.
	scoped, read bool

	sensitive bool
	// confidential is from confidentialPaths.
	confidential [][]string
}

// repeatable reports whether an attempt that was cut off may be made again without asking.
func (n *node) repeatable() bool { return n.Pure || n.idempotent }

// Compile prepares a document, which must not be changed afterwards. It refuses only what cannot
// be run at all; flow.Validate finds more.
func Compile(doc flow.Document) (*Program, error) {
	graph := doc.Graph()
	order := graph.Order()
	if len(order) < len(doc.Steps) {
		return nil, errors.New("its steps form a cycle")
	}
	p := &Program{nodes: make([]node, len(order)), triggers: triggersOf(doc), first: flow.Document{Steps: doc.Steps}.Entry("")}
	for _, i := range order {
		p.refs = append(p.refs, doc.Steps[i].Refs()...)
	}
	p.secrets = doc.Secrets()
	credentialRefs := doc.CredentialRefs()
	for at, i := range order {
		n := &p.nodes[at]
		n.sensitive = doc.Steps[i].Sensitive
		n.confidential = confidentialPaths(&doc.Steps[i], p.refs, credentialRefs)
		if err := p.compileStep(n, &doc.Steps[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", doc.Steps[i].Title(), err)
		}
		n.leaders = len(graph.Previous[i])
		for _, next := range graph.Next[i] {
			n.followers = append(n.followers, slices.Index(order, next))
		}
	}
	return p, nil
}

func triggersOf(doc flow.Document) []trigger {
	triggers := make([]trigger, len(doc.Triggers))
	for i, t := range doc.Triggers {
		triggers[i] = trigger{t.ID, t.Timezone, t.Input, t.Next}
	}
	return triggers
}

func (p *Program) compileStep(n *node, s *flow.Step) (err error) {
	n.id, n.title, n.Traits, n.next, n.onError = s.ID, s.Title(), s.Kind().Traits, s.Next, s.OnError
	n.branches, n.idempotent, n.read = s.Branches(), s.Idempotent, p.reads("steps", s.ID)
	if len(s.OnError) > 0 {
		n.failureFields = s.FailureFields()
	}
	if n.timeout, err = s.TimeLimit(); err != nil {
		return err
	}
	if n.attempts, n.delay, err = s.Retry.Policy(); err != nil {
		return err
	}
	if s.ForEach != "" {
		if n.forEach, err = expression.Compile(s.ForEach); err != nil {
			return err
		}
	}
	compiler := step.Compiler{
		Idempotent: s.Idempotent,
		IsRead:     func(field string) bool { return p.reads("steps", s.ID, field) },
	}
	n.action, err = s.Compile(&compiler)
	n.scoped = compiler.NeedsScope || n.forEach != nil
	return err
}

func (p *Program) reads(path ...string) bool {
	return slices.ContainsFunc(p.refs, func(ref expression.Ref) bool { return ref.Touches(path...) })
}

func (p *Program) index(id string) int {
	for i := range p.nodes {
		if p.nodes[i].id == id {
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
