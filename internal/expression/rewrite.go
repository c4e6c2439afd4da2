package expression

import "github.com/expr-lang/expr/ast"

// A rewriter sends paths, the clock and costly operations through this package's functions.
// It meets a node after the node's children.
type rewriter struct {
	// paths holds each member's spelling from before the rewrite.
	paths map[*ast.MemberNode]string
}

func (r rewriter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.MemberNode:
		if path, _ := literalPath(n); len(path) == 1 && path[0] == "secrets" {
			ast.Patch(node, name("$secrets"))
		} else if !n.Method {
			ast.Patch(node, call("$get", n.Node, n.Property, &ast.StringNode{Value: r.paths[n]}, &ast.BoolNode{}))
		}
	case *ast.ChainNode:
		forgive(n.Node)
	case *ast.BinaryNode:
		switch n.Operator {
		case "??":
			forgive(n.Left)
		case "+":
			ast.Patch(node, counted(n))
		case "==", "!=", "in":
			// A comparison ends with the smaller side, and in compares the left with each item.
			if !isLiteral(n.Right) {
				n.Left = walked(n.Left)
			}
		}
	case *ast.PredicateNode:
		n.Node = &ast.SequenceNode{Nodes: []ast.Node{counted(&ast.NilNode{}), n.Node}}
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok && (callee.Value == "fromJSON" || callee.Value == "urlEncode") {
			// What these build is in proportion to what they are given.
			n.Arguments[0] = counted(n.Arguments[0])
		}
		if method, ok := n.Callee.(*ast.MemberNode); ok && !method.Optional && method.Property.String() == `"Format"` {
			ast.Patch(node, counted(n))
		}
		// expr-lang would pass a zone by value to a method of something whose type it does not know.
		if method, ok := n.Callee.(*ast.MemberNode); ok && method.Property.String() == `"In"` && len(n.Arguments) == 1 {
			ast.Patch(node, call("$in", method.Node, n.Arguments[0]))
		}
	case *ast.BuiltinNode:
		ast.Patch(node, builtin(n))
	}
}

func builtin(n *ast.BuiltinNode) ast.Node {
	switch args := n.Arguments; {
	case n.Name == "now" && len(args) == 0:
		return name("$now")
	case n.Name == "now":
		return call("$in", name("$now"), args[0])
	case n.Name == "date":
		// The host's zone and its zone data never matter.
		switch {
		case args[0].Type().String() == "*time.Location":
		case len(args) == 3:
			n.Arguments = []ast.Node{call("timezone", args[2]), args[0], args[1]}
		default:
			n.Arguments = append([]ast.Node{name("$zone")}, args...)
		}
		return n
	case n.Name == "concat":
		// expr-lang charges for the result only once it is built.
		for i, arg := range args {
			args[i] = counted(arg)
		}
	case n.Name == "uniq", n.Name == "min", n.Name == "max", n.Name == "mean", n.Name == "median":
		for i, arg := range args {
			args[i] = walked(arg)
		}
	case n.Name == "duration", n.Name == "len", n.Name == "get", n.Name == "first", n.Name == "last":
		return n
	}
	return counted(n)
}

// forgive makes a path give null where it does not exist.
func forgive(node ast.Node) {
	switch n := node.(type) {
	case *ast.BinaryNode:
		if n.Operator == "??" {
			forgive(n.Right)
		}
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok && callee.Value == "$get" {
			n.Arguments[3] = &ast.BoolNode{Value: true}
			forgive(n.Arguments[0])
		}
	}
}

func name(value string) ast.Node { return &ast.IdentifierNode{Value: value} }

func call(function string, args ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: name(function), Arguments: args}
}

func counted(node ast.Node) ast.Node { return call("$count", name("$meter"), node) }

func walked(node ast.Node) ast.Node { return call("$walk", node) }

func isLiteral(node ast.Node) bool {
	switch node.(type) {
	case *ast.NilNode, *ast.BoolNode, *ast.IntegerNode, *ast.FloatNode, *ast.StringNode:
		return true
	}
	return false
}
