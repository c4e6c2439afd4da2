package expression

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// An operation is Go code that a rewritten expression calls.
type operation func(run *evaluation, args []any) (any, error)

// A rewriter makes a tree in which paths, operators and functions go through this package, and
// expr-lang is left with the order of evaluation. It keeps the first mistake that it meets.
type rewriter struct {
	// paths holds each member's spelling.
	paths map[*ast.MemberNode]string
	// variables holds the names that let has declared, which may be those of functions that came later.
	variables []string
	err       error
}

func (r *rewriter) fail(err error) ast.Node {
	if r.err == nil {
		r.err = err
	}
	return &ast.NilNode{}
}

func (r *rewriter) each(nodes []ast.Node) []ast.Node {
	rewritten := make([]ast.Node, len(nodes))
	for i, node := range nodes {
		rewritten[i] = r.value(node)
	}
	return rewritten
}

func (r *rewriter) value(node ast.Node) ast.Node { return r.rewrite(node, absence{}) }

// table is value for a reader that takes a Table too.
func (r *rewriter) table(node ast.Node) ast.Node {
	if path, ok := node.(*ast.MemberNode); ok {
		return r.member(path, absence{keepsTable: true})
	}
	return r.value(node)
}

// rewrite leaves the node as it is, because 1 < x < 9 holds x twice.
func (r *rewriter) rewrite(node ast.Node, absent absence) ast.Node {
	switch n := node.(type) {
	case nil:
		return &ast.NilNode{}
	case *ast.IdentifierNode:
		if _, isFunction := functions[n.Value]; isFunction && !slices.Contains(r.variables, n.Value) {
			return r.fail(fmt.Errorf("%s is a function; write %[1]s(…)", n.Value))
		}
	case *ast.BytesNode:
		return &ast.StringNode{Value: string(n.Value)}
	case *ast.FloatNode:
		return &ast.ConstantNode{Value: wholeOrFloat(n.Value)}
	case *ast.ChainNode:
		return r.rewrite(n.Node, absence{forgiven: true})
	case *ast.MemberNode:
		return r.member(n, absent)
	case *ast.SliceNode:
		return do(absent.passNull(slice), r.rewrite(n.Node, absent), r.value(n.From), r.value(n.To))
	case *ast.UnaryNode:
		return r.unary(n)
	case *ast.BinaryNode:
		return r.binary(n, absent)
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			return r.method(method, n.Arguments, absent)
		}
		return r.function(n.Callee.String(), n.Arguments)
	case *ast.BuiltinNode:
		return r.function(n.Name, n.Arguments)
	case *ast.PredicateNode:
		return predicate(r.value(n.Node))
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Cond: check("a condition", aTruth, r.value(n.Cond)), Exp1: r.value(n.Exp1), Exp2: r.value(n.Exp2)}
	case *ast.VariableDeclaratorNode:
		r.variables = append(r.variables, n.Name)
		return &ast.VariableDeclaratorNode{Name: n.Name, Value: r.value(n.Value), Expr: r.value(n.Expr)}
	case *ast.SequenceNode:
		return &ast.SequenceNode{Nodes: r.each(n.Nodes)}
	case *ast.ArrayNode:
		return &ast.ArrayNode{Nodes: r.each(n.Nodes)}
	case *ast.MapNode:
		return &ast.MapNode{Pairs: r.each(n.Pairs)}
	case *ast.PairNode:
		return &ast.PairNode{Key: check("a map", aName, r.value(n.Key)), Value: r.value(n.Value)}
	}
	return node
}

func (r *rewriter) member(n *ast.MemberNode, absent absence) ast.Node {
	path, _ := literalPath(n)
	if slices.Equal(path, []string{"secrets"}) {
		return name("$secrets")
	}
	absent = absent.along(n)
	if len(path) == 2 && path[0] == "vars" {
		absent.variable = path[1]
	}
	get := absent.get(r.paths[n])
	absent.keepsTable = false
	return do(get, r.rewrite(n.Node, absent), r.value(n.Property))
}

func (r *rewriter) unary(n *ast.UnaryNode) ast.Node {
	operand := r.value(n.Node)
	switch n.Operator {
	case "-":
		return do(negate, operand)
	case "+":
		return check("+", aNumber, operand)
	}
	return &ast.UnaryNode{Operator: n.Operator, Node: check(n.Operator, aTruth, operand)}
}

func (r *rewriter) binary(n *ast.BinaryNode, absent absence) ast.Node {
	if n.Operator == "??" {
		return &ast.BinaryNode{Operator: "??", Left: r.rewrite(n.Left, absence{forgiven: true}), Right: r.rewrite(n.Right, absent)}
	}
	left := r.value(n.Left)
	right := r.value(n.Right)
	switch n.Operator {
	case "&&", "and", "||", "or":
		return &ast.BinaryNode{Operator: n.Operator, Left: check(n.Operator, aTruth, left), Right: right}
	case "contains", "startsWith", "endsWith", "matches":
		// expr-lang compiles a pattern only once if it is written out.
		if !is[*ast.StringNode](right) {
			right = check(n.Operator, aText.orNull(), right)
		}
		return &ast.BinaryNode{Operator: n.Operator, Left: check(n.Operator, aText.orNull(), left), Right: right}
	case "..":
		return counted(&ast.BinaryNode{Operator: "..", Left: check("..", aWhole, left), Right: check("..", aWhole, right)})
	}
	return do(operator(n.Operator), left, right)
}

func (r *rewriter) function(name string, written []ast.Node) ast.Node {
	f, known := functions[name]
	if !known {
		return r.fail(fmt.Errorf("%s is not a function", name))
	}
	args := r.arguments(name+"()", f, written)
	switch {
	case r.err != nil:
		return &ast.NilNode{}
	case f.rewrite != nil:
		return counted(f.rewrite(args))
	case f.run == nil:
		return counted(&ast.BuiltinNode{Name: name, Arguments: args})
	case f.buildsNothing:
		return do(f.run, args...)
	}
	return counted(do(f.run, args...))
}

func (r *rewriter) method(callee *ast.MemberNode, written []ast.Node, absent absence) ast.Node {
	property, _ := callee.Property.(*ast.StringNode)
	if property == nil {
		return r.fail(fmt.Errorf("%s is not a function", r.paths[callee]))
	}
	m, err := findMethod(property.Value)
	if err != nil {
		return r.fail(err)
	}
	label := "." + property.Value + "()"
	args := append([]ast.Node{r.rewrite(callee.Node, absent)}, r.arguments(label, m.function, written)...)
	return counted(do(absent.passNull(func(run *evaluation, args []any) (_ any, err error) {
		if args[0], err = m.of.take(run, label, args[0]); err != nil {
			return nil, err
		}
		return m.run(run, args)
	}), args...))
}

// arguments rewrites a call's arguments, so that each arrives as the kind of value that f takes.
func (r *rewriter) arguments(label string, f function, written []ast.Node) []ast.Node {
	if err := f.checkCount(label, len(written)); err != nil {
		r.fail(err)
		return nil
	}
	args := make([]ast.Node, len(written))
	for i, node := range written {
		wanted := f.params[min(i, len(f.params)-1)]
		if each, ok := node.(*ast.PredicateNode); ok {
			args[i] = predicate(check(label, wanted, r.value(each.Node)))
			continue
		}
		// A mistake in a value that is written out is found before the flow is published.
		if value, ok := literal(node); ok {
			if _, err := wanted.take(rehearsal(), label, value); err != nil {
				r.fail(err)
			}
		}
		if i == 0 && f.readsTable {
			args[i] = check(label, wanted, r.table(node))
		} else {
			args[i] = check(label, wanted, r.value(node))
		}
	}
	return args
}

func literal(node ast.Node) (any, bool) {
	switch n := node.(type) {
	case *ast.StringNode:
		return n.Value, true
	case *ast.IntegerNode:
		return n.Value, true
	case *ast.NilNode:
		return nil, true
	}
	return nil, false
}

func name(value string) ast.Node { return &ast.IdentifierNode{Value: value} }

func do(op operation, args ...ast.Node) ast.Node {
	// expr-lang would take two closures of one function for the same constant, but not two pointers.
	first := []ast.Node{name("$run"), &ast.ConstantNode{Value: &op}}
	return &ast.CallNode{Callee: name("$do"), Arguments: append(first, args...)}
}

func check(label string, wanted param, node ast.Node) ast.Node {
	return do(func(run *evaluation, args []any) (any, error) { return wanted.take(run, label, args[0]) }, node)
}

func counted(node ast.Node) ast.Node {
	return do(func(run *evaluation, args []any) (any, error) {
		if err := run.count(args[0]); err != nil {
			return nil, err
		}
		return normalize(args[0]), nil
	}, node)
}

// predicate counts each turn of a loop.
func predicate(body ast.Node) ast.Node {
	return &ast.PredicateNode{Node: &ast.SequenceNode{Nodes: []ast.Node{counted(&ast.NilNode{}), body}}}
}
