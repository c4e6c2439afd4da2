package flow

import (
	"fmt"
	"math/big"

	"belfry/internal/problem"
)

// Range words the numbers that an input takes, as in "at most 500", or is "" if it takes any.
func (f InputField) Range() string {
	switch {
	case f.Min != nil && f.Max != nil:
		return "from " + InputText(f.Min) + " to " + InputText(f.Max)
	case f.Min != nil:
		return "at least " + InputText(f.Min)
	case f.Max != nil:
		return "at most " + InputText(f.Max)
	}
	return ""
}

func (f InputField) readInRange(text string) (any, error) {
	number, err := readNumber(text)
	if err == nil && (isLess(number, f.Min) || isLess(f.Max, number)) {
		return nil, fmt.Errorf("must be %s", f.Range())
	}
	return number, err
}

// isLess compares exactly. It is false if either is no number.
func isLess(a, b any) bool {
	if a == nil || b == nil {
		return false
	}
	first := exactNumber(a)
	second := exactNumber(b)
	return first != nil && second != nil && first.Cmp(second) < 0
}

// exactNumber is nil for what readNumber refuses.
func exactNumber(value any) *big.Rat {
	number, err := InputField{Type: NumberInput}.readWritten(value)
	if err != nil {
		return nil
	}
	exact, _ := new(big.Rat).SetString(InputText(number))
	return exact
}

func (f InputField) checkRange() (problems problem.List) {
	check := func(path string, bound any) {
		switch {
		case bound == nil:
		case f.Kind() != NumberInput:
			problems.Add(path, "only an input of the type number has a %s", path)
		case exactNumber(bound) == nil:
			problems.Add(path, "%.80q is not a number", InputText(bound))
		}
	}
	check("min", f.Min)
	check("max", f.Max)
	if problems == nil && isLess(f.Max, f.Min) {
		problems.Add("max", "is less than the least, %s", InputText(f.Min))
	}
	return problems
}
