package expression

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// MaxValue is the most, in bytes, that an expression or a template may give.
const MaxValue = 16 << 20

// ErrTooLarge is the error for a value past MaxValue.
const ErrTooLarge plainError = "the value is larger than the limit of 16 MiB"

// FromJSON reads JSON into the forms that Plain gives.
func FromJSON(source []byte) (any, error) {
	value, err := decodeJSON(source)
	return numbers(value), err
}

// decodeJSON leaves each number a json.Number.
func decodeJSON(source []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	if len(bytes.TrimSpace(source[decoder.InputOffset():])) > 0 {
		return nil, errors.New("not valid JSON: there is more after the value")
	}
	return value, nil
}

// numbers replaces each json.Number in place.
func numbers(value any) any {
	return replaceEach(value, func(v json.Number) any { return number(v) })
}

// replaceEach replaces every T in a value, at any depth. Lists and objects are changed in place.
func replaceEach[T any](value any, replace func(T) any) any {
	switch v := value.(type) {
	case T:
		return replace(v)
	case []any:
		for i, item := range v {
			v[i] = replaceEach(item, replace)
		}
	case map[string]any:
		for name, field := range v {
			v[name] = replaceEach(field, replace)
		}
	}
	return value
}

// number keeps numbers exact: whole ones as ints, so that % works, and any as their digits if they are too long.
func number(n json.Number) any {
	if i, err := strconv.Atoi(string(n)); err == nil {
		return i
	}
	if whole, fraction, cut := strings.Cut(string(n), "."); cut && len(whole) > writtenDigits && strings.Trim(fraction, "0") == "" {
		return number(json.Number(whole))
	}
	if outgrowsFloat(string(n)) {
		return Decimal(strings.TrimRight(string(n), "0"))
	}
	if f, err := n.Float64(); err == nil && strings.ContainsAny(string(n), ".eE") {
		return wholeOrFloat(f)
	}
	return n
}

func wholeOrFloat(f float64) any {
	if f == math.Trunc(f) && math.Abs(f) < math.MaxInt {
		return int(f)
	}
	return f
}

// normalize turns the lists, maps and numbers that expr-lang gives into the forms that Plain gives, without going into them.
func normalize(value any) any {
	switch v := value.(type) {
	case float64:
		return wholeOrFloat(v)
	case int64:
		return int(v)
	case []any:
		if v == nil {
			return []any{}
		}
	case []int:
		return asList(v)
	case []string:
		return asList(v)
	case map[any]any:
		return asFields(v)
	case map[any][]any:
		return asFields(v)
	}
	return value
}

func asList[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

func asFields[T any](entries map[any]T) map[string]any {
	fields := make(map[string]any, len(entries))
	for key, value := range entries {
		fields[Text(key)] = value
	}
	return fields
}

// Plain copies a value into the forms that come back unchanged from storage: nil, bool, int, float64,
// json.Number, Decimal, UTF-8 text, []any and map[string]any. It also gives the value's rough size as JSON.
func Plain(value any) (plain any, size int, err error) {
	var c converter
	plain = c.convert(value, 0)
	return plain, c.size, c.err
}

type converter struct {
	size int
	err  error
}

func (c *converter) convert(value any, depth int) any {
	c.size += 2
	if c.size > MaxValue {
		c.err = ErrTooLarge
	} else if depth > maxDepth {
		c.err = errTooDeep
	}
	if c.err != nil {
		return nil
	}
	switch v := value.(type) {
	case nil, bool, int:
		return value
	case json.Number:
		c.size += len(v)
		return number(v)
	case Decimal:
		c.size += len(v)
		return ExactNumber(string(v))
	case Table:
		return c.convert(v.List(), depth)
	case string:
		c.size += len(v)
		if c.size > MaxValue {
			c.err = ErrTooLarge
		}
		return strings.ToValidUTF8(v, "\uFFFD")
	case []byte:
		return c.convert(string(v), depth)
	case time.Time:
		return FormatTime(v)
	case fmt.Stringer:
		return v.String()
	}
	return c.convertByKind(reflect.ValueOf(value), depth)
}

func (c *converter) convertByKind(v reflect.Value, depth int) any {
	switch {
	case v.CanInt():
		return int(v.Int())
	case v.CanUint():
		return number(json.Number(strconv.FormatUint(v.Uint(), 10)))
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		c.err = errNotANumber
	case v.CanFloat():
		text := digits(v.Float())
		c.size += len(text)
		if outgrowsFloat(text) {
			return Decimal(text)
		}
		return wholeOrFloat(v.Float())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		items := make([]any, v.Len())
		for i := 0; i < len(items) && c.err == nil; i++ {
			items[i] = c.convert(v.Index(i).Interface(), depth+1)
		}
		return items
	case v.Kind() == reflect.Map:
		fields := make(map[string]any, v.Len())
		for entry := v.MapRange(); entry.Next() && c.err == nil; {
			fields[Text(c.convert(entry.Key().Interface(), depth+1))] = c.convert(entry.Value().Interface(), depth+1)
		}
		return fields
	default:
		c.err = plainError("the result is not data")
	}
	return nil
}

// FormatTime is ISO 8601 with t's offset, and milliseconds where there are any.
func FormatTime(t time.Time) string {
	if t.Nanosecond() < int(time.Millisecond) {
		return t.Format(time.RFC3339)
	}
	return t.Format("2006-01-02T15:04:05.000Z07:00")
}

// Text is a value as it appears within text: null is empty, and lists and maps are JSON.
func Text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case bool:
		return strconv.FormatBool(v)
	case Decimal:
		return string(v)
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return digits(v)
		}
	case time.Time:
		return FormatTime(v)
	}
	return string(AppendJSON(nil, value))
}

// AppendJSON appends a plain value as JSON, leaving <, > and & as they are.
func AppendJSON(out []byte, value any) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return append(out, "null"...)
	}
	encoded := buffer.Bytes()[:buffer.Len()-1]
	if added := encoded[len(out):]; hasExponent(added) {
		return append(encoded[:len(out)], withoutExponents(added)...)
	}
	return encoded
}

func hasExponent(encoded []byte) bool {
	return bytes.Contains(encoded, []byte("e+")) || bytes.Contains(encoded, []byte("e-")) && smallExponent.Match(encoded)
}

var (
	smallExponent    = regexp.MustCompile(`e-\d+(?:[,\]}]|$)`)
	stringOrExponent = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\d.]+e[-+]\d+`)
)

// withoutExponents spells out the numbers that encoding/json shortens: those below 0.000001 and from 1e21.
// It stops at MaxValue, which only data that no expression has given can reach.
func withoutExponents(encoded []byte) []byte {
	grown := 0
	return stringOrExponent.ReplaceAllFunc(encoded, func(token []byte) []byte {
		if token[0] == '"' || grown > MaxValue {
			return token
		}
		f, err := strconv.ParseFloat(string(token), 64)
		if err != nil {
			return token
		}
		spelled := digits(f)
		grown += len(spelled)
		return []byte(spelled)
	})
}

// AppendString is AppendJSON for text, without allocating where nothing needs an escape.
func AppendString(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return AppendJSON(out, text)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

func describe(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		return "text"
	case bool:
		return strconv.FormatBool(v)
	case int, json.Number, time.Month, time.Weekday:
		return "a number"
	case float64, Decimal:
		return "a number with a fraction"
	case time.Time:
		return "a time"
	case duration:
		return "a duration"
	case timezone:
		return "a time zone"
	case []any:
		return fmt.Sprintf("a list of %d", len(v))
	case Table:
		return fmt.Sprintf("a list of %d", v.Len)
	case map[string]any:
		return fmt.Sprintf("a map of %d", len(v))
	}
	return "something that is not data"
}

const maxQuoted = 100

// quote never cuts or escapes text, because a secret in it would then not be masked.
func quote(text string) string {
	if len(text) > maxQuoted {
		return "the text"
	}
	return `"` + text + `"`
}
