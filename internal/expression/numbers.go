package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A number is an int, a float64, a Decimal, or a json.Number with the digits of a whole number too long for an int.
// A month and a weekday count as numbers too.

const (
	maxDigits = 400
	// writtenDigits is the most that survive a float64. A fraction with more came from a division.
	writtenDigits = 15

	errNotANumber    plainError = "the result is not a number, as after a division by zero"
	errTooManyDigits plainError = "the number is longer than the limit of 400 digits"
)

// IsNumber reports whether a plain value is a number of any form.
func IsNumber(value any) bool { return isNumber(value) }

func isNumber(value any) bool {
	switch value.(type) {
	case int, float64, Decimal, json.Number, time.Month, time.Weekday:
		return true
	}
	return false
}

func bareNumber(value any) any {
	switch v := value.(type) {
	case time.Month:
		return int(v)
	case time.Weekday:
		return int(v)
	case Decimal:
		return v.bare()
	}
	return value
}

// digits writes a number without an exponent.
func digits(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

// exact is a number as it is written, so that 0.1 is one tenth.
func exact(value any) (*big.Rat, error) {
	var text string
	switch v := bareNumber(value).(type) {
	case int:
		return big.NewRat(int64(v), 1), nil
	case float64:
		text = digits(v)
	case json.Number:
		text = string(v)
	case Decimal:
		text = string(v)
	}
	if len(text) > maxDigits || strings.ContainsAny(text, "eE") {
		return nil, errTooManyDigits
	}
	ratio, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, errNotANumber
	}
	return ratio, nil
}

func fromExact(ratio *big.Rat) (any, error) {
	if places, ends := ratio.FloatPrec(); ends && places <= exactPlaces {
		return withPlaces(ratio, places)
	}
	f, _ := ratio.Float64()
	return finite(f)
}

func finite(f float64) (any, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, errNotANumber
	}
	return wholeOrFloat(f), nil
}

func toFloat(value any) float64 {
	switch v := bareNumber(value).(type) {
	case int:
		return float64(v)
	case json.Number:
		f, _ := v.Float64() // It is infinite past the range, which finite refuses.
		return f
	case Decimal:
		return toFloat(json.Number(v))
	default:
		return v.(float64)
	}
}

// isRounded reports whether a number only comes close to what it stands for, as a third does.
func isRounded(value any) bool {
	f, ok := value.(float64)
	return ok && significantDigits(digits(f)) > writtenDigits
}

// An arithmetic is one operator, on each form that numbers take.
type arithmetic struct {
	floats func(a, b float64) float64
	ratios func(result, a, b *big.Rat) *big.Rat
}

var (
	addition       = arithmetic{func(a, b float64) float64 { return a + b }, (*big.Rat).Add}
	subtraction    = arithmetic{func(a, b float64) float64 { return a - b }, (*big.Rat).Sub}
	multiplication = arithmetic{func(a, b float64) float64 { return a * b }, (*big.Rat).Mul}
	division       = arithmetic{func(a, b float64) float64 { return a / b }, (*big.Rat).Quo}
	remainder      = arithmetic{math.Mod, func(result, a, b *big.Rat) *big.Rat {
		times := wholePart(result.Quo(a, b))
		return result.Sub(a, times.Mul(times, b))
	}}
)

// apply works in decimals, so that 19.99 * 100 is 1999, and whole numbers never wrap around.
func (op arithmetic) apply(a, b any) (any, error) {
	long := isLong(a) || isLong(b)
	if isSmall(a) && isSmall(b) || !long && (isRounded(a) || isRounded(b)) {
		return finite(op.floats(toFloat(a), toFloat(b)))
	}
	x, errX := exact(a)
	y, errY := exact(b)
	if err := cmp.Or(errX, errY); err != nil {
		return nil, err
	}
	result := op.ratios(new(big.Rat), x, y)
	if long {
		return fromLong(result)
	}
	return fromExact(result)
}

// isSmall is true of whole numbers that a float64 multiplies exactly, and much faster.
func isSmall(value any) bool {
	n, ok := value.(int)
	return ok && n > -1<<26 && n < 1<<26
}

func wholePart(ratio *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Quo(ratio.Num(), ratio.Denom()))
}

func compareNumbers(a, b any) (int, error) {
	if x, y := toFloat(a), toFloat(b); x != y || math.Abs(x) < 1<<53 && !isLong(a) && !isLong(b) {
		return cmp.Compare(x, y), nil
	}
	x, errX := exact(a)
	y, errY := exact(b)
	if err := cmp.Or(errX, errY); err != nil {
		return 0, err
	}
	return x.Cmp(y), nil
}

func raise(base, exponent any) (any, error) {
	times, whole := exponent.(int)
	ratio, err := exact(base)
	if err != nil || !whole || times < 0 || times > maxDigits || isRounded(base) {
		return finite(math.Pow(toFloat(base), toFloat(exponent)))
	}
	power := func(n *big.Int) *big.Int { return new(big.Int).Exp(n, big.NewInt(int64(times)), nil) }
	return fromExact(new(big.Rat).SetFrac(power(ratio.Num()), power(ratio.Denom())))
}

var writtenNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// aReadableNumber lets text end in a line break, as a command's output does.
var aReadableNumber = param{"a number, or text that is one", func(_ *evaluation, value any) (any, error) {
	switch v := value.(type) {
	case duration:
		return int(v.length()), nil
	case string:
		text := strings.TrimSpace(v)
		if !writtenNumber.MatchString(text) {
			return nil, fmt.Errorf("%s is not a number", quote(v))
		}
		if strings.ContainsAny(text, "eE") {
			return finite(toFloat(json.Number(text)))
		}
		ratio, err := exact(json.Number(text))
		if err != nil {
			return nil, err
		}
		if outgrowsFloat(text) {
			return fromLong(ratio)
		}
		return fromExact(ratio)
	}
	return aNumber.convert(nil, value)
}}

func rounding(toWhole func(float64) float64) operation {
	return func(_ *evaluation, args []any) (any, error) {
		if f, ok := args[0].(float64); ok {
			return finite(toWhole(f))
		}
		if long, ok := args[0].(Decimal); ok {
			return roundLong(long, toWhole)
		}
		return args[0], nil
	}
}

var (
	truncate = rounding(math.Trunc)
	ceiling  = rounding(math.Ceil)
	floor    = rounding(math.Floor)
)

// round takes halves away from zero, at a number of decimal places if one is given.
func round(run *evaluation, args []any) (any, error) {
	if len(args) == 1 {
		return rounding(math.Round)(run, args)
	}
	places := args[1].(int)
	if places < 0 || places > writtenDigits {
		return nil, errors.New("round() keeps from 0 to 15 decimal places")
	}
	ratio, err := exact(args[0])
	if err != nil {
		return nil, err
	}
	ratio.SetString(ratio.FloatString(places))
	if isLong(args[0]) {
		return fromLong(ratio)
	}
	return fromExact(ratio)
}

func absolute(_ *evaluation, args []any) (any, error) {
	if toFloat(args[0]) < 0 {
		return subtraction.apply(0, args[0])
	}
	return args[0], nil
}

func log2(_ *evaluation, args []any) (any, error) { return finite(math.Log2(toFloat(args[0]))) }
