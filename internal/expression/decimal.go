package expression

import (
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
)

// A Decimal is a number with a fraction that a float64 would write differently, such as 19.90 or one of 30 digits.
type Decimal string

// MarshalJSON writes the digits as they are.
func (d Decimal) MarshalJSON() ([]byte, error) { return []byte(d), nil }

// ExactNumber reads a number in JSON's notation as a plain value that is written with the same digits.
func ExactNumber(text string) any {
	if !strings.Contains(text, ".") || strings.ContainsAny(text, "eE") {
		return number(json.Number(text))
	}
	f, err := strconv.ParseFloat(text, 64)
	if err == nil && digits(f) == text {
		return f
	}
	return Decimal(text)
}

// FromExactJSON is FromJSON, except that every number keeps its digits. It gives back what AppendJSON was given.
func FromExactJSON(source []byte) (any, error) {
	value, err := decodeJSON(source)
	return replaceEach(value, func(n json.Number) any { return ExactNumber(string(n)) }), err
}

// bare drops the zeros at the end, after which most are ordinary numbers.
func (d Decimal) bare() any {
	return ExactNumber(strings.TrimSuffix(strings.TrimRight(string(d), "0"), "."))
}

// isLong reports whether a number has a fraction and more digits than a float64 holds.
func isLong(value any) bool { return is[Decimal](bareNumber(value)) }

// fromLong is fromExact for a result that keeps all its decimal places, unless they never end.
func fromLong(ratio *big.Rat) (any, error) {
	places, ends := ratio.FloatPrec()
	if !ends || ratio.IsInt() {
		return fromExact(ratio)
	}
	text := ratio.FloatString(places)
	if len(text) > maxDigits {
		return nil, errTooManyDigits
	}
	return ExactNumber(text), nil
}

// roundLong rounds a stand-in for the fraction, which is on the same side of a half, and adds that to the whole part.
func roundLong(long Decimal, toWhole func(float64) float64) (any, error) {
	whole, fraction, _ := strings.Cut(string(long), ".")
	standIn := 0.25
	if fraction[0] >= '5' {
		standIn = 0.75
	}
	if whole[0] == '-' {
		standIn = -standIn
	}
	return addition.apply(ExactNumber(whole), int(toWhole(standIn)))
}
