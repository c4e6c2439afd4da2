// Package expression evaluates what stands between {{ and }} and after if: expr-lang over the
// value $, changed so that a missing path is an error and no expression can run away.
package expression

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/internal/calendar"
)

const (
	maxSource = 16 << 10
	// maxBuilt is expr-lang's budget for one evaluation, in list items and bytes of new text.
	maxBuilt = 4 << 20
)

// A Scope is what an expression sees.
type Scope struct {
	// Root is $. Secrets are kept apart from it, so that sending all of $ somewhere does not send them.
	Root    map[string]any
	Secrets map[string]any
	// Now is what now() gives. Its zone is the one in which date() reads a time without an offset.
	Now time.Time
	// MayBeAbsent, if set, says which paths below $.steps are null where they do not exist.
	MayBeAbsent func(step, field string) bool
	// Lenient makes every path null where it does not exist.
	Lenient bool
	// Columns has the order of the columns in the rows that steps have given.
	Columns []ColumnOrder
	// Calendar finds one by its name, and the trigger's for "". Without it there are only the built-in ones.
	Calendar func(name string) (*calendar.Calendar, error)
	// ErrorMayBeAbsent makes any field named error null where it does not exist, so that a list's failed items can be picked out.
	ErrorMayBeAbsent bool
}

// An Expression is compiled and safe for concurrent use.
type Expression struct {
	program *vm.Program
	refs    []Ref
	// spelled and calendars are those of its findings.
	spelled   [][]string
	calendars []string
}

// compiled spares the editor from compiling a whole flow at each keystroke, and lets flows share programs.
var compiled, _ = lru.New[string, *Expression](4096)

// Compile reads a bare expression, as in if and for_each. Braces around the whole are forgiven.
func Compile(source string) (*Expression, error) {
	from, to := bare(source)
	return compile(source[from:to])
}

// bare finds the expression within source, without any {{ }} around it.
func bare(source string) (from, to int) {
	spans, err := split(source)
	if err == nil && len(spans) == 1 && strings.TrimSpace(source[:spans[0].from]+source[spans[0].to:]) == "{{}}" {
		return spans[0].from, spans[0].to
	}
	return 0, len(source)
}

func compile(source string) (*Expression, error) {
	source = strings.TrimSpace(source)
	if e, ok := compiled.Get(source); ok {
		return e, nil
	}
	if source == "" {
		return nil, errors.New("the expression is empty")
	}
	if len(source) > maxSource {
		return nil, errors.New("the expression is longer than the limit of 16 KiB")
	}
	config := newConfig()
	tree, err := parse(source, config)
	if err != nil {
		return nil, explain(err, source)
	}
	found := survey(tree.Node)
	if found.err != nil {
		return nil, found.err
	}
	r := rewriter{paths: found.paths}
	rewritten := r.table(tree.Node)
	if r.err != nil {
		return nil, explain(r.err, source)
	}
	if err := checkTypes(source, config); err != nil {
		return nil, err
	}
	tree.Node = rewritten
	// The compiler goes by what the checker notes on each node.
	if _, err := checker.Check(tree, config); err != nil {
		return nil, explainTypes(err, source)
	}
	program, err := compiler.Compile(tree, config)
	if err != nil {
		return nil, explain(err, source)
	}
	e := &Expression{program: program, refs: found.refs, spelled: found.spelled, calendars: found.calendars}
	compiled.Add(strings.Clone(source), e)
	return e, nil
}

// parse takes null, as JSON and Belfry's own messages spell it, for expr-lang's nil.
func parse(source string, config *conf.Config) (*parser.Tree, error) {
	tree, err := parser.ParseWithConfig(source, config)
	if err == nil {
		ast.Walk(&tree.Node, nullReader{})
	}
	return tree, err
}

type nullReader struct{}

func (nullReader) Visit(node *ast.Node) {
	if name, ok := (*node).(*ast.IdentifierNode); ok && name.Value == "null" {
		ast.Patch(node, &ast.NilNode{})
	}
}

// checkTypes works on a tree of its own, because the check leaves its marks on one.
func checkTypes(source string, config *conf.Config) error {
	tree, err := parse(source, config)
	if err != nil {
		return explain(err, source)
	}
	ast.Walk(&tree.Node, untyper{})
	if _, err := checker.Check(tree, config); err != nil {
		return explainTypes(err, source)
	}
	return nil
}

// explainTypes is explain for the checker and the machine, whose messages name Go's types.
func explainTypes(err error, source string) error {
	if located, ok := errors.AsType[*file.Error](err); ok && !errors.As(located.Prev, new(ownError)) {
		located.Message = withoutGoTypes(located.Message)
	}
	return explain(err, source)
}

// An ownError comes from an operation. It may quote the flow's data, and so is never reworded.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

// explain words an error on one line.
func explain(err error, source string) error {
	if own, ok := errors.AsType[plainError](err); ok {
		return own
	}
	message := err.Error()
	if located, ok := errors.AsType[*file.Error](err); ok {
		message = located.Message
	}
	switch {
	case message == "unexpected token EOF":
		message = "the expression ends too soon"
	case message == `unexpected token Operator(":")` && strings.Contains(source, "{"):
		message += "; as the value for each item, a map goes in brackets, as in map(rows, ({name: .name}))"
	case message == "memory budget exceeded":
		return errTooBig
	case strings.HasPrefix(message, "unknown name"):
		message += `; paths start with $, text goes in quotes, and a name with a dash is written ["my-name"]`
	}
	return fmt.Errorf("%s (in %.200s)", message, strings.Join(strings.Fields(source), " "))
}

// A plainError is already worded for the flow's author.
type plainError string

func (e plainError) Error() string { return string(e) }

// Refs lists the paths that the expression reads.
func (e *Expression) Refs() []Ref { return e.refs }

// Calendars lists the calendars that the expression names in so many words.
func (e *Expression) Calendars() []string { return e.calendars }

// An evaluation is one working out of an expression.
type evaluation struct {
	*Expression
	scope *Scope
	// read has the columns of each file that fromCSV has read.
	read [][]string
	meter
}

// rehearsal stands in for a run while an expression is compiled.
func rehearsal() *evaluation { return new(Expression).begin(&Scope{Now: time.Unix(0, 0).UTC()}) }

func (e *Expression) begin(scope *Scope) *evaluation { return &evaluation{Expression: e, scope: scope} }

// work gives the expression's value before it is made plain.
func (e *Expression) work(run *evaluation) (any, error) {
	machine := vm.VM{MemoryBudget: maxBuilt}
	value, err := machine.Run(e.program, environment{Root: run.scope.Root, Secrets: run.scope.Secrets, Run: run})
	if err != nil {
		return nil, explainTypes(err, e.program.Source().String())
	}
	return value, nil
}

// Eval returns the expression's value in the forms that Plain gives.
func (e *Expression) Eval(scope *Scope) (any, error) {
	value, err := e.work(e.begin(scope))
	if err != nil {
		return nil, err
	}
	value, _, err = Plain(value)
	return value, err
}

// Bool evaluates a condition. Nothing but true and false counts, so "false" is never taken for true.
func (e *Expression) Bool(scope *Scope) (bool, error) {
	value, err := e.Eval(scope)
	truth, ok := value.(bool)
	if err == nil && !ok {
		err = fmt.Errorf("%s gives %s, not true or false; compare it with something", e.program.Source(), describe(value))
	}
	return truth, err
}

// List evaluates an expression that must give a list.
func (e *Expression) List(scope *Scope) ([]any, error) {
	value, err := e.Eval(scope)
	items, ok := value.([]any)
	if err == nil && !ok {
		err = fmt.Errorf("%s gives %s, not a list", e.program.Source(), describe(value))
	}
	return items, err
}
