package expression

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
)

// anOrder is the sign that comparisons get.
var anOrder = aText.then(func(_ *evaluation, value any) (any, error) {
	switch strings.ToLower(value.(string)) {
	case "asc":
		return +1, nil
	case "desc":
		return -1, nil
	}
	return nil, errors.New(`the order must be "asc" or "desc"`)
})

func length(_ *evaluation, args []any) (any, error) {
	switch whole := args[0].(type) {
	case Table:
		return whole.Len, nil
	case string:
		return utf8.RuneCountInString(whole), nil
	}
	return reflect.ValueOf(args[0]).Len(), nil
}

func itemAt(key any) operation {
	return func(_ *evaluation, args []any) (any, error) {
		value, _ := member(args[0], key)
		return value, nil
	}
}

// eachField goes by the order of names, so that keys() and values() agree with each other and between runs.
func eachField(item func(name string, value any) any) operation {
	return func(_ *evaluation, args []any) (any, error) {
		fields := args[0].(map[string]any)
		items := make([]any, 0, len(fields))
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			items = append(items, item(name, fields[name]))
		}
		return items, nil
	}
}

func fromPairs(run *evaluation, args []any) (any, error) {
	fields := map[string]any{}
	for _, item := range args[0].([]any) {
		pair, _ := item.([]any)
		if len(pair) != 2 {
			return nil, fmt.Errorf("fromPairs() needs a name and a value in each item, not %s", describe(item))
		}
		name, err := aName.take(run, "fromPairs()", pair[0])
		if err != nil {
			return nil, err
		}
		fields[name.(string)] = pair[1]
	}
	return fields, nil
}

// leaves appends the items of a list and of the lists in it.
func leaves(out, items []any) []any {
	for _, item := range items {
		if list, ok := item.([]any); ok {
			out = leaves(out, list)
		} else {
			out = append(out, item)
		}
	}
	return out
}

func mapped(list, each ast.Node) ast.Node {
	return &ast.BuiltinNode{Name: "map", Arguments: []ast.Node{list, each}}
}

func sumOfMapped(args []ast.Node) ast.Node {
	list := args[0]
	if len(args) == 2 {
		list = mapped(list, args[1])
	}
	return do(func(run *evaluation, args []any) (any, error) { return sum(run, "sum()", args[0].([]any)) }, list)
}

func sum(run *evaluation, label string, items []any) (total any, err error) {
	total = 0
	if len(items) > 0 && is[duration](items[0]) {
		total = duration{}
	}
	// One Decimal shows that the list is a column of them, though others have digits that a division could have left.
	decimals := slices.ContainsFunc(items, is[Decimal])
	for _, item := range items {
		if item == nil {
			return nil, fmt.Errorf("%s needs numbers, not null; leave those out with filter(), or write .name ?? 0", label)
		}
		if !isNumber(item) && !is[duration](item) {
			return nil, fmt.Errorf("%s needs numbers, not %s", label, describe(item))
		}
		if decimals {
			item = asWritten(item)
		}
		total, err = add(run, total, item)
		if err := cmp.Or(err, run.checkClock()); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func mean(run *evaluation, args []any) (any, error) {
	items := leaves(nil, args)
	total, err := sum(run, "mean()", items)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	return divide(run, total, len(items))
}

func median(run *evaluation, args []any) (any, error) {
	items := leaves(nil, args)
	if i := slices.IndexFunc(items, func(item any) bool { return !isNumber(item) }); i >= 0 {
		return nil, fmt.Errorf("median() needs numbers, not %s", describe(items[i]))
	}
	if err := sortItems(run, items, nil, func(item any) any { return item }); err != nil || len(items) == 0 {
		return nil, err
	}
	return mean(run, items[(len(items)-1)/2:len(items)/2+1])
}

// extreme finds the largest value for the sign +1, and the smallest for -1.
func extreme(sign int) operation {
	return func(run *evaluation, args []any) (any, error) {
		items := leaves(nil, args)
		if len(items) == 0 {
			return nil, nil
		}
		best := items[0]
		for _, item := range items[1:] {
			// "9" is after "10" as text, which nobody who asks for the largest means.
			if text, ok := item.(string); ok && !isTimestamp(text) {
				return nil, errors.New("max() and min() need numbers or times, not text; read numbers with float()")
			}
			order, err := compare(run, item, best)
			if err != nil {
				return nil, err
			}
			if order == sign {
				best = item
			}
		}
		return best, nil
	}
}

func sortList(run *evaluation, args []any) (any, error) {
	items := slices.Clone(args[0].([]any))
	return items, sortItems(run, items, args[1:], func(item any) any { return item })
}

// sortByMapped pairs each item with its key, and sorts the pairs.
func sortByMapped(args []ast.Node) ast.Node {
	key := args[1].(*ast.PredicateNode).Node
	pairs := mapped(args[0], &ast.PredicateNode{Node: &ast.ArrayNode{Nodes: []ast.Node{key, &ast.PointerNode{}}}})
	return do(func(run *evaluation, args []any) (any, error) {
		items := args[0].([]any)
		err := sortItems(run, items, args[1:], func(pair any) any { return pair.([]any)[0] })
		for i, pair := range items {
			items[i] = pair.([]any)[1]
		}
		return items, err
	}, append([]ast.Node{pairs}, args[2:]...)...)
}

// sortItems keeps the order of items that tie. order holds a sign from anOrder, or nothing.
func sortItems(run *evaluation, items, order []any, key func(item any) any) (err error) {
	sign := +1
	if len(order) > 0 {
		sign = order[0].(int)
	}
	slices.SortStableFunc(items, func(a, b any) (result int) {
		if err == nil {
			result, err = compare(run, key(a), key(b))
		}
		return sign * result
	})
	return err
}
