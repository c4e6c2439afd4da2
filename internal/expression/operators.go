package expression

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

var operators = map[string]func(run *evaluation, a, b any) (any, error){
	"+":  add,
	"-":  subtract,
	"*":  multiply,
	"/":  divide,
	"%":  modulo,
	"**": power,
	"^":  power,
	"==": equality(true),
	"!=": equality(false),
	"<":  ordering(func(order int) bool { return order < 0 }),
	"<=": ordering(func(order int) bool { return order <= 0 }),
	">":  ordering(func(order int) bool { return order > 0 }),
	">=": ordering(func(order int) bool { return order >= 0 }),
	"in": isIn,
}

func operator(symbol string) operation {
	apply := operators[symbol]
	return func(run *evaluation, args []any) (any, error) { return apply(run, args[0], args[1]) }
}

func mismatch(symbol string, a, b any) error {
	hint := ""
	if is[string](a) && isNumber(b) || isNumber(a) && is[string](b) {
		hint = "; make text with string(), or a number with float()"
	}
	return fmt.Errorf("%s does not work on %s and %s%s", symbol, describe(a), describe(b), hint)
}

// timeBeside reads text as a time where the other side of an operator is a time or a duration.
func timeBeside(run *evaluation, value, other any) any {
	if is[string](value) && (is[time.Time](other) || is[duration](other)) {
		if at, err := readTime(value, run.scope.Now); err == nil {
			return at
		}
	}
	return value
}

func add(run *evaluation, a, b any) (any, error) {
	if is[duration](b) {
		a = timeBeside(run, a, b)
	}
	switch {
	case isNumber(a) && isNumber(b):
		return addition.apply(a, b)
	case is[string](a) && is[string](b):
		return run.join(a.(string), b.(string))
	case is[time.Time](a) && is[duration](b):
		return b.(duration).after(a.(time.Time))
	case is[duration](a) && is[time.Time](b):
		return a.(duration).after(b.(time.Time))
	case is[duration](a) && is[duration](b):
		return a.(duration).plus(b.(duration))
	}
	return nil, mismatch("+", a, b)
}

func subtract(run *evaluation, a, b any) (any, error) {
	a = timeBeside(run, a, b)
	b = timeBeside(run, b, a)
	switch {
	case isNumber(a) && isNumber(b):
		return subtraction.apply(a, b)
	case is[time.Time](a) && is[time.Time](b):
		return newDuration(0, a.(time.Time).Sub(b.(time.Time)))
	case is[duration](b) && (is[time.Time](a) || is[duration](a)):
		return add(run, a, b.(duration).negated())
	}
	return nil, mismatch("-", a, b)
}

func negate(run *evaluation, args []any) (any, error) {
	if d, ok := args[0].(duration); ok {
		return d.negated(), nil
	}
	value, err := aNumber.take(run, "-", args[0])
	if err != nil {
		return nil, err
	}
	return subtraction.apply(0, value)
}

func multiply(_ *evaluation, a, b any) (any, error) {
	switch {
	case isNumber(a) && isNumber(b):
		return multiplication.apply(a, b)
	case is[duration](a) && isNumber(b):
		return a.(duration).times(toFloat(b))
	case isNumber(a) && is[duration](b):
		return b.(duration).times(toFloat(a))
	}
	return nil, mismatch("*", a, b)
}

func divide(run *evaluation, a, b any) (any, error) {
	switch {
	case isNumber(b) && toFloat(b) == 0:
		return nil, errNotANumber
	case isNumber(a) && isNumber(b):
		return division.apply(a, b)
	case is[duration](a) && isNumber(b):
		return a.(duration).times(1 / toFloat(b))
	case is[duration](a) && is[duration](b):
		return divide(run, int(a.(duration).length()), int(b.(duration).length()))
	}
	return nil, mismatch("/", a, b)
}

func modulo(_ *evaluation, a, b any) (any, error) {
	switch {
	case !isNumber(a) || !isNumber(b):
		return nil, mismatch("%", a, b)
	case toFloat(b) == 0:
		return nil, errNotANumber
	}
	return remainder.apply(a, b)
}

func power(_ *evaluation, a, b any) (any, error) {
	if !isNumber(a) || !isNumber(b) {
		return nil, mismatch("**", a, b)
	}
	return raise(a, b)
}

func ordering(holds func(order int) bool) func(run *evaluation, a, b any) (any, error) {
	return func(run *evaluation, a, b any) (any, error) {
		order, err := compare(run, a, b)
		return holds(order), err
	}
}

// compare gives -1, 0 or +1.
func compare(run *evaluation, a, b any) (int, error) {
	if err := run.checkClock(); err != nil {
		return 0, err
	}
	a = timeBeside(run, a, b)
	b = timeBeside(run, b, a)
	switch {
	case isNumber(a) && isNumber(b):
		return compareNumbers(a, b)
	case is[string](a) && is[string](b):
		return compareTexts(a.(string), b.(string)), nil
	case is[time.Time](a) && is[time.Time](b):
		return a.(time.Time).Compare(b.(time.Time)), nil
	case is[duration](a) && is[duration](b):
		return cmp.Compare(a.(duration).length(), b.(duration).length()), nil
	}
	return 0, mismatch("comparing", a, b)
}

// compareTexts orders timestamps by their instants, since their offsets may differ.
func compareTexts(a, b string) int {
	if isTimestamp(a) && isTimestamp(b) {
		x, errX := time.Parse(time.RFC3339, a)
		y, errY := time.Parse(time.RFC3339, b)
		if errX == nil && errY == nil {
			return x.Compare(y)
		}
	}
	return cmp.Compare(a, b)
}

func equality(wanted bool) func(run *evaluation, a, b any) (any, error) {
	return func(run *evaluation, a, b any) (any, error) {
		// A comparison ends with the smaller side.
		if is[[]any](b) || is[map[string]any](b) {
			if err := walk(a); err != nil {
				return nil, err
			}
		}
		return equal(run, a, b) == wanted, run.overtime
	}
}

func equal(run *evaluation, a, b any) bool {
	same := func(a, b any) bool { return equal(run, a, b) }
	switch x := a.(type) {
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, same)
	case map[string]any:
		y, ok := b.(map[string]any)
		return ok && maps.EqualFunc(x, y, same)
	case string:
		if y, ok := b.(string); ok {
			return x == y
		}
		return b != nil && same(b, a)
	case time.Month, time.Weekday, timezone:
		if is[string](b) || is[timezone](b) {
			return fmt.Sprint(a) == fmt.Sprint(b)
		}
	}
	if isNumber(a) && isNumber(b) || is[time.Time](a) || is[duration](a) {
		order, err := compare(run, a, b)
		return err == nil && order == 0
	}
	return a == b
}

func isIn(run *evaluation, needle, haystack any) (any, error) {
	switch items := haystack.(type) {
	case nil:
		return false, nil
	case map[string]any:
		_, found := member(items, needle)
		return found, nil
	case []any:
		if err := walk(needle); err != nil {
			return nil, err
		}
		for _, item := range items {
			if equal(run, needle, item) {
				return true, nil
			}
			if err := run.checkClock(); err != nil {
				return nil, err
			}
		}
		return false, nil
	}
	return nil, fmt.Errorf("in needs a list or a map, not %s; to search text, use contains", describe(haystack))
}
