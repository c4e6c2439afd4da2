package flow

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"belfry/internal/problem"
)

const (
	maxDepth    = 100
	maxProblems = 50
)

// A binder fills a Document from a syntax tree. Unlike a library's decoder it reports every
// mistake with its path and line, and keeps text such as 08:15 or 1.10 as it was typed.
type binder struct {
	problems problem.List
	// budget bounds what aliases may expand to.
	budget int
}

func (b *binder) fail(node *yaml.Node, path, format string, args ...any) {
	if len(b.problems) < maxProblems {
		b.problems = append(b.problems, problem.Problem{Path: path, Line: node.Line, Message: fmt.Sprintf(format, args...)})
	}
}

// spend follows an alias and counts the node against the limits. It returns nil past them.
func (b *binder) spend(node *yaml.Node, depth int) *yaml.Node {
	if b.budget < 0 {
		return nil
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	b.budget -= len(node.Value) + 2
	if b.budget < 0 {
		b.fail(node, "", tooLarge)
		return nil
	}
	if depth > maxDepth {
		b.fail(node, "", "the document is nested deeper than the limit of %d levels", maxDepth)
		b.budget = -1
		return nil
	}
	if strings.ContainsRune(node.Value, 0) {
		b.fail(node, "", "text may not contain a NUL character")
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// looksLikeTemplate reports whether YAML has read an unquoted {{ … }} as a map within a map.
func looksLikeTemplate(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && len(node.Content) == 2 && node.Content[0].Kind == yaml.MappingNode
}

func (b *binder) bind(node *yaml.Node, into reflect.Value, path string, depth int) {
	node = b.spend(node, depth)
	if node == nil || isNull(node) && depth > 0 {
		return
	}
	if looksLikeTemplate(node) {
		b.fail(node, path, `put quotes around a value that starts with {{, as in "{{ $.trigger }}"`)
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch into.Kind() {
	case reflect.Struct:
		b.bindStruct(node, into, path, depth)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		b.eachField(node, path, depth, func(key, value *yaml.Node) {
			entry := reflect.New(into.Type().Elem()).Elem()
			b.bind(value, entry, problem.Field(path, key.Value), depth+1)
			into.SetMapIndex(reflect.ValueOf(key.Value), entry)
		})
	case reflect.Slice:
		b.bindList(node, into, path, depth)
	case reflect.Interface:
		b.bindAny(node, into, path, depth)
	default:
		b.bindScalar(node, into, path)
	}
}

func (b *binder) bindStruct(node *yaml.Node, into reflect.Value, path string, depth int) {
	switch part := into.Addr().Interface().(type) {
	case *Lock:
		if node.Kind != yaml.MappingNode {
			b.bindScalar(node, reflect.ValueOf(&part.Name).Elem(), path)
			return
		}
	case *Step:
		written := reflect.New(stepForm.written).Elem()
		b.bindStruct(node, written, path, depth)
		part.load(written)
		return
	case *Trigger:
		written := reflect.New(triggerForm.written).Elem()
		b.bindStruct(node, written, path, depth)
		if len(readForm[TriggerSpec](triggerForm, written, part)) > 1 {
			b.fail(node, path, "is of several kinds; give each its own trigger")
		}
		part.load(written)
		return
	}
	names := fieldNames(into.Type())
	b.eachField(node, path, depth, func(key, value *yaml.Node) {
		if i := slices.Index(names, key.Value); i >= 0 {
			b.bind(value, into.Field(i), problem.Field(path, key.Value), depth+1)
			if into.Type() == reflect.TypeFor[Retry]() && key.Value == "attempts" && strings.TrimSpace(value.Value) == "0" {
				b.fail(value, problem.Field(path, key.Value), "%v", CheckAttempts(0))
			}
			if into.Type() == stepForm.written && key.Value == "parallel" && strings.TrimSpace(value.Value) == "0" {
				b.fail(value, problem.Field(path, key.Value), "%v", CheckParallel(0))
			}
		} else {
			b.fail(key, problem.Field(path, key.Value), "unknown field %q; the fields here are %s", key.Value, strings.Join(names, ", "))
		}
	})
}

// eachField visits a mapping's fields, then those that it merges in with << and does not override.
func (b *binder) eachField(node *yaml.Node, path string, depth int, visit func(key, value *yaml.Node)) {
	if node.Kind != yaml.MappingNode {
		b.fail(node, path, "expected fields, written as name: value")
		return
	}
	seen := map[string]bool{}
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		switch key := b.spend(pair[0], depth); {
		case key == nil:
			return
		case key.Kind != yaml.ScalarNode:
			b.fail(key, path, "a field's name must be text")
		case key.Tag == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			merged = append(merged, pair[1].Content...)
		case key.Tag == "!!merge":
			merged = append(merged, pair[1])
		case seen[key.Value]:
			b.fail(key, problem.Field(path, key.Value), "is given twice")
		default:
			seen[key.Value] = true
			visit(key, pair[1])
		}
	}
	for _, source := range merged {
		source = b.spend(source, depth+1)
		if source == nil {
			return
		}
		b.eachField(source, path, depth+1, func(key, value *yaml.Node) {
			if !seen[key.Value] {
				seen[key.Value] = true
				visit(key, value)
			}
		})
	}
}

func (b *binder) bindList(node *yaml.Node, into reflect.Value, path string, depth int) {
	items := node.Content
	switch {
	case node.Kind == yaml.ScalarNode && into.Type().Elem().Kind() != reflect.Struct:
		// "next: load" can only mean [load].
		items = []*yaml.Node{node}
	case node.Kind != yaml.SequenceNode:
		b.fail(node, path, "expected a list, with a dash before each item")
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		b.bind(item, into.Index(i), problem.Item(path, i), depth+1)
	}
}

func (b *binder) bindAny(node *yaml.Node, into reflect.Value, path string, depth int) {
	var value any = node.Value
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		var fields map[string]any
		b.bind(node, reflect.ValueOf(&fields).Elem(), path, depth)
		value = fields
	case node.Kind == yaml.SequenceNode:
		var items []any
		b.bindList(node, reflect.ValueOf(&items).Elem(), path, depth)
		value = items
	case tag == "!!bool":
		value = strings.EqualFold(node.Value, "true")
	case (tag == "!!int" || tag == "!!float") && isNumber(node.Value):
		// Only JSON's spellings are numbers, so a postcode such as 01234 is not read as octal.
		value = json.Number(node.Value)
	}
	into.Set(reflect.ValueOf(value))
}

func isNumber(text string) bool {
	_, err := json.Marshal(json.Number(text))
	return err == nil && text != ""
}

func (b *binder) bindScalar(node *yaml.Node, into reflect.Value, path string) {
	text := strings.ToLower(strings.TrimSpace(node.Value))
	switch kind := into.Kind(); {
	case kind == reflect.Int:
		n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 32)
		if err != nil {
			b.fail(node, path, "expected a whole number of at most 9 digits, not %q", node.Value)
		}
		into.SetInt(n)
	case kind == reflect.Bool:
		if !slices.Contains([]string{"true", "false", "yes", "no"}, text) {
			b.fail(node, path, "expected true or false, not %q", node.Value)
		}
		into.SetBool(text == "true" || text == "yes")
	case node.Kind != yaml.ScalarNode:
		b.fail(node, path, "expected text; put quotes around a value that starts with [ or {")
	default:
		into.SetString(node.Value)
	}
}

var namesByType sync.Map

func fieldNames(t reflect.Type) []string {
	if names, ok := namesByType.Load(t); ok {
		return names.([]string)
	}
	names := make([]string, t.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	namesByType.Store(t, names)
	return names
}
