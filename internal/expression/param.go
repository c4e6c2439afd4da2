package expression

import (
	"errors"
	"fmt"
	"time"

	"belfry/internal/zone"
)

// A param is a kind of value that a function or an operator takes.
type param struct {
	words string
	// convert gives the value in the form that the function works on, or errWrongKind.
	convert func(run *evaluation, value any) (any, error)
}

var errWrongKind = errors.New("the value is of another kind")

func (p param) take(run *evaluation, label string, value any) (any, error) {
	converted, err := p.convert(run, value)
	if errors.Is(err, errWrongKind) {
		return nil, fmt.Errorf("%s needs %s, not %s", label, p.words, describe(value))
	}
	return converted, err
}

func (p param) orNull() param {
	return param{p.words, func(run *evaluation, value any) (any, error) {
		if value == nil {
			return nil, nil
		}
		return p.convert(run, value)
	}}
}

// then adds a second conversion, which is given only values of the right kind.
func (p param) then(next func(run *evaluation, value any) (any, error)) param {
	return param{p.words, func(run *evaluation, value any) (any, error) {
		value, err := p.convert(run, value)
		if err != nil {
			return nil, err
		}
		return next(run, value)
	}}
}

func kind(words string, tests ...func(any) bool) param {
	return param{words, func(_ *evaluation, value any) (any, error) {
		for _, fits := range tests {
			if fits(value) {
				return value, nil
			}
		}
		return nil, errWrongKind
	}}
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

var (
	anything = kind("a value", func(any) bool { return true })
	aTruth   = kind("true or false", is[bool])
	aText    = kind("text", is[string])
	aList    = kind("a list", is[[]any])
	aMap     = kind("a map", is[map[string]any])

	aListOrText = kind("a list or text", is[[]any], is[string])
	// aWalkedList is a list whose items are about to be compared.
	aWalkedList = aList.then(walked)

	aNumber = kind("a number", isNumber).then(func(_ *evaluation, value any) (any, error) { return bareNumber(value), nil })
	aWhole  = param{"a whole number", aNumber.then(kind("", is[int]).convert).convert}

	aName = param{"text or a number as a name", func(_ *evaluation, value any) (any, error) {
		if name, ok := asName(value); ok {
			return name, nil
		}
		return nil, errWrongKind
	}}

	// aTime takes text too, because that is how $.fire and the outputs of steps hold times.
	aTime = kind("a time", is[time.Time], is[string]).then(func(run *evaluation, value any) (any, error) {
		return readTime(value, run.scope.Now)
	})
	aDuration = kind("a duration", is[duration], is[string]).then(func(_ *evaluation, value any) (any, error) {
		if text, ok := value.(string); ok {
			return parseDuration(text)
		}
		return value, nil
	})
	aZone = kind("a time zone", is[timezone], is[string]).then(func(_ *evaluation, value any) (any, error) {
		if name, ok := value.(string); ok {
			location, err := zone.Load(name)
			return timezone{location}, err
		}
		return value, nil
	})
	aPattern = aText.then(func(_ *evaluation, value any) (any, error) {
		return parsePattern(value.(string))
	})
)

func walked(_ *evaluation, value any) (any, error) { return value, walk(value) }

// asName is a value as the name of a map's field.
func asName(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case []any, map[string]any:
		return "", false
	}
	name, err := toText(value)
	return name, err == nil
}

// toText is Text for a value that is not yet plain.
func toText(value any) (string, error) {
	plain, _, err := Plain(value)
	return Text(plain), err
}
