package expression

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// An absence says what becomes of a path that does not exist.
type absence struct {
	// forgiven is set before ?? and around ?., where the path is null.
	forgiven bool
	// step and field are set for a path through $.steps.STEP.FIELD, about which the Scope is asked.
	step, field string
	// keepsTable is set for the last member of a path whose reader takes a Table as it is.
	keepsTable bool
	// variable is set for the path of one.
	variable string
}

// NoVariable is the error of reading a variable that does not exist.
func NoVariable(name string) error {
	return plainError(fmt.Sprintf("there is no variable named %s; add it under Settings, Variables", name))
}

// along notes the step whose output a member lies in.
func (a absence) along(n *ast.MemberNode) absence {
	for node, ok := n, true; ok && a.step == ""; node, ok = node.Node.(*ast.MemberNode) {
		if path, _ := literalPath(node); len(path) >= 2 && path[0] == "steps" {
			a.step = path[1]
			a.field = append(path, "")[2]
		}
	}
	return a
}

func (a absence) allowed(run *evaluation) bool {
	return a.forgiven || run.scope.Lenient || a.step != "" && run.scope.MayBeAbsent != nil && run.scope.MayBeAbsent(a.step, a.field)
}

// get reads the last member of a path.
func (a absence) get(path string) operation {
	header := strings.Contains(path, ".headers[") || strings.Contains(path, ".headers.")
	return func(run *evaluation, args []any) (any, error) {
		value, found := member(args[0], args[1])
		if name, ok := args[1].(string); ok && !found && header {
			value, found = member(args[0], strings.ToLower(name))
		}
		switch {
		case found || a.allowed(run) || run.scope.ErrorMayBeAbsent && args[1] == "error":
		case a.variable != "":
			return nil, NoVariable(a.variable)
		default:
			return nil, missing(args[0], path)
		}
		if table, ok := value.(Table); ok && !a.keepsTable {
			return table.List(), nil
		}
		return value, nil
	}
}

// passNull makes a slice or a method of null give null, where a path would.
func (a absence) passNull(op operation) operation {
	return func(run *evaluation, args []any) (any, error) {
		if args[0] == nil && a.forgiven {
			return nil, nil
		}
		return op(run, args)
	}
}

// member reads one field, item or character. Unlike expr-lang's own, it tells null from absent.
func member(from, key any) (any, bool) {
	switch from := from.(type) {
	case map[string]any:
		name, ok := asName(key)
		value, found := from[name]
		if ok && found {
			return normalize(value), true
		}
	case []any:
		if i, ok := position(key, len(from)); ok && i >= 0 && i < len(from) {
			return normalize(from[i]), true
		}
	case string:
		if _, isPosition := position(key, 0); !isPosition {
			break
		}
		characters := []rune(from)
		if i, _ := position(key, len(characters)); i >= 0 && i < len(characters) {
			return string(characters[i]), true
		}
	}
	return nil, false
}

// position counts a negative index from the end, and drops a fraction, as in list[len(list) / 2].
func position(index any, length int) (int, bool) {
	index = bareNumber(index)
	if is[float64](index) || is[Decimal](index) {
		index = int(toFloat(index))
	}
	i, ok := index.(int)
	if i < 0 {
		i += length
	}
	return i, ok
}

// slice is value[from:to]. Text is counted in characters, as len() counts it.
func slice(_ *evaluation, args []any) (any, error) {
	switch whole := args[0].(type) {
	case []any:
		return between(whole, args[1], args[2])
	case string:
		part, err := between([]rune(whole), args[1], args[2])
		return string(part), err
	}
	return nil, fmt.Errorf("only a list or text can be cut with [:], not %s", describe(args[0]))
}

func between[T any](items []T, from, to any) ([]T, error) {
	bounds := [2]int{0, len(items)}
	for side, bound := range [2]any{from, to} {
		if bound == nil {
			continue
		}
		i, ok := position(bound, len(items))
		if !ok {
			return nil, fmt.Errorf("[:] needs numbers, not %s", describe(bound))
		}
		bounds[side] = min(max(i, 0), len(items))
	}
	return items[min(bounds[0], bounds[1]):bounds[1]], nil
}

var fieldOfTrigger = regexp.MustCompile(`^\$\.trigger(\.\w+|\[[^\]]*\])$`)

func missing(from any, path string) error {
	if from == "" && fieldOfTrigger.MatchString(path) {
		return plainError(path + " does not exist, as this run was given no body or input; give the trigger an input, or add ?? and a default")
	}
	found := "what holds it is " + describe(from)
	fields, isMap := from.(map[string]any)
	if from == "" || isMap && len(fields) == 0 {
		found = "what holds it is empty"
	} else if isMap {
		names := slices.Sorted(maps.Keys(fields))
		if len(names) > 8 {
			names = append(names[:8], "…")
		}
		found = "beside it are " + strings.Join(names, ", ")
	}
	return plainError(fmt.Sprintf("%s does not exist (%s); add ?? and a default if it may be absent", path, found))
}
