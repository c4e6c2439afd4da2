package expression

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/vm/runtime"

	"belfry/internal/zone"
)

// environment holds the names that a rewritten expression uses. Authors may write only $.
type environment struct {
	Root    map[string]any `expr:"$"`
	Secrets map[string]any `expr:"$secrets"`
	Now     time.Time      `expr:"$now"`
	Zone    *time.Location `expr:"$zone"`
	Meter   *meter         `expr:"$meter"`
}

var options = []expr.Option{
	expr.Env(environment{}),
	expr.MaxNodes(2000),
	expr.Function("$get", func(args ...any) (any, error) {
		value, ok := member(args[0], args[1], args[2].(string))
		if !ok && !args[3].(bool) {
			return nil, missing(args[0], args[2].(string))
		}
		return value, nil
	}),
	expr.Function("$count", func(args ...any) (any, error) { return args[1], args[0].(*meter).count(args[1]) }),
	expr.Function("$walk", func(args ...any) (any, error) { return args[0], walk(args[0]) }),
	expr.Function("$in", func(args ...any) (any, error) {
		return args[0].(time.Time).In(args[1].(*time.Location)), nil
	}, new(func(time.Time, *time.Location) time.Time)),
	expr.Function("fromJSON", textFunction(func(text string) (any, error) { return FromJSON([]byte(text)) }), new(func(string) any)),
	expr.Function("urlEncode", func(args ...any) (any, error) { return PercentEncode(Text(args[0])), nil }, new(func(any) string)),
	expr.Function("timezone", textFunction(func(name string) (any, error) { return zone.Load(name) }), new(func(string) *time.Location)),
}

func newConfig() *conf.Config {
	config := conf.CreateNew()
	for _, option := range options {
		option(config)
	}
	return config
}

func textFunction(f func(string) (any, error)) func(...any) (any, error) {
	return func(args ...any) (any, error) {
		text, ok := args[0].(string)
		if !ok {
			return nil, fmt.Errorf("expected text, not %s", describe(args[0]))
		}
		return f(text)
	}
}

// member reads one field or item. Unlike expr-lang's own, it tells null from absent.
func member(from, key any, path string) (any, bool) {
	if fields, ok := from.(map[string]any); ok {
		name := Text(key)
		value, ok := fields[name]
		if !ok && (strings.Contains(path, ".headers[") || strings.Contains(path, ".headers.")) {
			value, ok = fields[strings.ToLower(name)]
		}
		return value, ok
	}
	switch v := reflect.ValueOf(from); v.Kind() {
	case reflect.Slice:
		switch key.(type) {
		case int, float64:
			if i := runtime.ToInt(key); i >= -v.Len() && i < v.Len() {
				return v.Index((i + v.Len()) % v.Len()).Interface(), true
			}
		}
	case reflect.Map:
		if k := reflect.ValueOf(key); k.IsValid() && k.Comparable() && k.Type().AssignableTo(v.Type().Key()) {
			if value := v.MapIndex(k); value.IsValid() {
				return value.Interface(), true
			}
		}
	}
	return nil, false
}

func missing(from any, path string) error {
	found := "what holds it is " + describe(from)
	if fields, ok := from.(map[string]any); ok && len(fields) > 0 {
		names := slices.Sorted(maps.Keys(fields))
		if len(names) > 8 {
			names = append(names[:8], "…")
		}
		found = "beside it are " + strings.Join(names, ", ")
	}
	return plainError(fmt.Sprintf("%s does not exist (%s); add ?? and a default if it may be absent", path, found))
}
