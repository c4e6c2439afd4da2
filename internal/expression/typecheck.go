package expression

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
)

// environment holds the names that a rewritten expression uses. Authors may write only $.
type environment struct {
	Root    map[string]any `expr:"$"`
	Secrets map[string]any `expr:"$secrets"`
	Run     *evaluation    `expr:"$run"`
	// Now is only ever checked, never read.
	Now time.Time `expr:"$now"`
}

var languageOptions = []expr.Option{
	expr.Env(environment{}),
	expr.MaxNodes(2000),
	expr.Function("$do", func(args ...any) (any, error) {
		op := *args[1].(*operation)
		value, err := op(args[0].(*evaluation), args[2:])
		if err != nil {
			return nil, ownError{err}
		}
		return value, nil
	}),
}

func newConfig() *conf.Config {
	config := conf.CreateNew()
	for _, option := range languageOptions {
		option(config)
	}
	return config
}

// An untyper readies a tree for expr-lang's check of types, which finds mistakes such as 1 + "a" before a run.
// It hides calls, which take and give other types here than they do in expr-lang.
type untyper struct{}

func (untyper) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.CallNode:
		args := n.Arguments
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			args = append([]ast.Node{method.Node}, args...)
		}
		ast.Patch(node, do(nil, args...))
	case *ast.BuiltinNode:
		if slices.ContainsFunc(n.Arguments, isPredicate) && n.Name != "sum" {
			return
		}
		call := do(nil, n.Arguments...)
		switch {
		case n.Name == "sum":
			call = do(nil, n.Arguments[0])
		case n.Name == "now":
			call = &ast.SequenceNode{Nodes: []ast.Node{call, name("$now")}}
		case slices.Contains(numberFunctions, n.Name):
			call = &ast.SequenceNode{Nodes: []ast.Node{call, &ast.IntegerNode{}}}
		case slices.Contains(textFunctions, n.Name):
			call = &ast.SequenceNode{Nodes: []ast.Node{call, &ast.StringNode{}}}
		}
		ast.Patch(node, call)
	}
}

// The results of these keep a type, for mistakes such as "Orders: " + len(list).
var (
	numberFunctions = []string{"len", "count", "int", "float", "round", "ceil", "floor", "indexOf", "lastIndexOf"}
	textFunctions   = []string{"string", "join", "trim", "upper", "lower", "replace", "toJSON", "toBase64"}
)

func isPredicate(node ast.Node) bool { return is[*ast.PredicateNode](node) }

var (
	goType     = regexp.MustCompile(`(?:\[\]|map\[[^\]]*\]|\*)*(?:interface \{\}|\b(?:time|expression|json)\.\w+|\b(?:float64|u?int\d*|string|bool|nil|unknown)\b)`)
	plainTypes = map[string]string{
		"string": "text", "bool": "true or false", "nil": "null", "int": "a whole number", "float64": "a number",
		"json.Number": "a number", "time.Time": "a time", "expression.duration": "a duration",
	}
)

// withoutGoTypes rewords a message of expr-lang's about types.
func withoutGoTypes(message string) string {
	if strings.HasPrefix(message, "unknown ") || strings.HasPrefix(message, "error parsing regexp") {
		return message
	}
	if conversion, ok := strings.CutPrefix(message, "interface conversion: interface {} is "); ok {
		message = "the value is " + conversion
	}
	return goType.ReplaceAllStringFunc(strings.ReplaceAll(message, "(type ", "("), func(name string) string {
		switch {
		case strings.HasPrefix(name, "[]"):
			return "a list"
		case strings.HasPrefix(name, "map["):
			return "a map"
		}
		return cmp.Or(plainTypes[name], "a value")
	})
}
