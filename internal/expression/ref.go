package expression

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// A Ref is a path that an expression reads, as far as it is spelled out: $.steps.fetch.body[0].id
// gives steps, fetch, body.
type Ref struct {
	Path []string
	// Optional is set where ?? or ?. lets the path be absent.
	Optional bool
}

// Touches reports whether reading r reads any of what lies at path.
func (r Ref) Touches(path ...string) bool {
	n := min(len(path), len(r.Path))
	return slices.Equal(r.Path[:n], path[:n])
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Path spells a path below $, as in $.planned["Day of week"].
func Path(names ...string) string {
	var path strings.Builder
	path.WriteString("$")
	for _, name := range names {
		if identifier.MatchString(name) {
			path.WriteString("." + name)
		} else {
			path.WriteString("[" + strconv.Quote(name) + "]")
		}
	}
	return path.String()
}

// literalPath returns the names of a path that leads from $ with nothing computed on the way.
func literalPath(node ast.Node) ([]string, bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return nil, n.Value == "$"
	case *ast.ChainNode:
		return literalPath(n.Node)
	case *ast.MemberNode:
		if property, ok := n.Property.(*ast.StringNode); ok && !n.Method {
			if path, ok := literalPath(n.Node); ok {
				return append(path, property.Value), true
			}
		}
	}
	return nil, false
}

type visitor func(ast.Node)

func (v visitor) Visit(node *ast.Node) { v(*node) }

// findings is what an expression reads, learned before it is rewritten.
type findings struct {
	refs  []Ref
	paths map[*ast.MemberNode]string
	// spelled has the names of each map that is written out, the outermost first.
	spelled [][]string
	// calendars has those that are named in so many words.
	calendars []string
	err       error
}

func (f *findings) noteMap(n *ast.MapNode) {
	var names []string
	for _, pair := range n.Pairs {
		if name, ok := pair.(*ast.PairNode).Key.(*ast.StringNode); ok {
			names = append(names, name.Value)
		}
	}
	f.spelled = slices.Insert(f.spelled, 0, names)
}

func (f *findings) noteCall(n *ast.CallNode) {
	if len(n.Arguments) < 2 {
		return
	}
	switch last := n.Arguments[len(n.Arguments)-1].(type) {
	case *ast.MapNode:
		// The map that was noted last holds options, and is no row.
		if slices.Contains([]string{"toCSV", "fromCSV"}, n.Callee.String()) {
			f.spelled = f.spelled[1:]
		}
	case *ast.StringNode:
		if n.Callee.String() == "addBusinessDays" && len(n.Arguments) == 3 {
			f.calendars = append(f.calendars, last.Value)
		}
	}
}

func survey(root ast.Node) findings {
	found := findings{paths: map[*ast.MemberNode]string{}}
	var starts []ast.Node
	extended := map[ast.Node]bool{}
	optional := map[ast.Node]bool{}
	ast.Walk(&root, visitor(func(node ast.Node) {
		if _, ok := literalPath(node); ok {
			starts = append(starts, node)
		}
		switch n := node.(type) {
		case *ast.IdentifierNode:
			if n.Value != "$" && strings.HasPrefix(n.Value, "$") {
				found.err = fmt.Errorf("%s is not known; paths start with $ and a dot, as in $.trigger or $.steps.fetch", n.Value)
			}
		case *ast.MemberNode:
			found.paths[n] = fmt.Sprintf("%.200s", n)
			_, extended[n.Node] = literalPath(n)
		case *ast.ChainNode:
			_, extended[n.Node] = literalPath(n)
			markOptional(n, optional)
		case *ast.BinaryNode:
			if n.Operator == "??" {
				markOptional(n.Left, optional)
			}
		case *ast.MapNode:
			found.noteMap(n)
		case *ast.CallNode:
			found.noteCall(n)
		}
	}))
	for _, node := range starts {
		if !extended[node] {
			path, _ := literalPath(node)
			found.refs = append(found.refs, Ref{Path: path, Optional: optional[node]})
		}
	}
	return found
}

func markOptional(node ast.Node, optional map[ast.Node]bool) {
	optional[node] = true
	switch n := node.(type) {
	case *ast.MemberNode:
		markOptional(n.Node, optional)
	case *ast.ChainNode:
		markOptional(n.Node, optional)
	case *ast.BinaryNode:
		if n.Operator == "??" {
			markOptional(n.Right, optional)
		}
	}
}

// RenameStep rewrites the references to a step in a bare expression, and nothing else in it.
// One that cannot be read is returned as it is.
func RenameStep(source, from, to string) string {
	start, end := bare(source)
	return source[:start] + rename(source[start:end], from, to) + source[end:]
}

// RenameStepInTemplate is RenameStep for text with {{ }} in it.
func RenameStepInTemplate(source, from, to string) string {
	spans, _ := split(source)
	for _, s := range slices.Backward(spans) {
		source = source[:s.from] + rename(source[s.from:s.to], from, to) + source[s.to:]
	}
	return source
}

func rename(source, from, to string) string {
	tree, err := parser.Parse(source)
	if err != nil {
		return source
	}
	var names []ast.Node
	ast.Walk(&tree.Node, visitor(func(node ast.Node) {
		if member, ok := node.(*ast.MemberNode); ok {
			if path, _ := literalPath(member); slices.Equal(path, []string{"steps", from}) && !slices.Contains(names, member.Property) {
				names = append(names, member.Property)
			}
		}
	}))
	slices.SortFunc(names, func(a, b ast.Node) int { return b.Location().From - a.Location().From })
	text := []rune(source)
	for _, name := range names {
		start := name.Location().From
		end := name.Location().To
		spelling := to
		if string(text[start:end]) != from {
			spelling = strconv.Quote(to)
		} else if !identifier.MatchString(to) {
			spelling = "[" + strconv.Quote(to) + "]"
			if before := strings.TrimSpace(string(text[:start])); !strings.HasSuffix(before, "?.") {
				start = len([]rune(strings.TrimRight(string(text[:start]), ". \t\r\n")))
			}
		}
		text = slices.Replace(text, start, end, []rune(spelling)...)
	}
	return string(text)
}
