package expression

import (
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
)

const (
	// exactPlaces tells an amount of 16 or 17 digits from what a division left. Only the digits are stored, so they must decide.
	exactPlaces = 8
	// floatDigits is the most that a float64 is written with.
	floatDigits = 17
	// longPlaces is where a result is rounded, so that a value which each run multiplies does not grow for ever.
	longPlaces = 40
)

// A Decimal is a number with a fraction that a float64 would write differently or work on roughly, such as 19.90 or 99999999999999.99.
type Decimal string

// MarshalJSON writes the digits as they are.
func (d Decimal) MarshalJSON() ([]byte, error) { return []byte(d), nil }

// ExactNumber reads a number in JSON's notation as a plain value that is written with the same digits.
func ExactNumber(text string) any {
	if !strings.Contains(text, ".") || strings.ContainsAny(text, "eE") {
		return number(json.Number(text))
	}
	f, err := strconv.ParseFloat(text, 64)
	if err == nil && digits(f) == text && !outgrowsFloat(text) {
		return f
	}
	return Decimal(text)
}

func significantDigits(text string) int {
	return len(strings.Trim(strings.Replace(text, ".", "", 1), "-0"))
}

// outgrowsFloat reports whether a number is written with a fraction, and with more digits than a float64 can be trusted with.
func outgrowsFloat(text string) bool {
	if len(text) <= writtenDigits || len(text) > maxDigits || strings.ContainsAny(text, "eE") {
		return false
	}
	_, fraction, _ := strings.Cut(strings.TrimRight(text, "0"), ".")
	count := significantDigits(text)
	return fraction != "" && (count > floatDigits || count > writtenDigits && len(fraction) <= exactPlaces)
}

// FromExactJSON is FromJSON, except that every number keeps its digits. It gives back what AppendJSON was given.
func FromExactJSON(source []byte) (any, error) {
	value, err := decodeJSON(source)
	return replaceEach(value, func(n json.Number) any { return ExactNumber(string(n)) }), err
}

// bare drops the zeros at the end, after which most are ordinary numbers.
func (d Decimal) bare() any {
	text := strings.TrimSuffix(strings.TrimRight(string(d), "0"), ".")
	if strings.Contains(text, ".") && significantDigits(text) > writtenDigits {
		return Decimal(text)
	}
	return ExactNumber(text)
}

// isLong reports whether a number has a fraction and more digits than a float64 holds.
func isLong(value any) bool { return is[Decimal](bareNumber(value)) }

// fromLong is fromExact for a result that keeps its decimal places. If they never end, it has at least exactPlaces.
func fromLong(ratio *big.Rat) (any, error) {
	places, ends := ratio.FloatPrec()
	if ends {
		return withPlaces(ratio, min(places, longPlaces))
	}
	if rounded := ratio.FloatString(exactPlaces); significantDigits(rounded) > writtenDigits {
		return withPlaces(ratio, exactPlaces)
	}
	return fromExact(ratio)
}

func withPlaces(ratio *big.Rat, places int) (any, error) {
	text := ratio.FloatString(places)
	if len(text) > maxDigits {
		return nil, errTooManyDigits
	}
	if places == 0 {
		return number(json.Number(text)), nil
	}
	return Decimal(text).bare(), nil
}

// asWritten has arithmetic take a float64 at its digits, however many they are.
func asWritten(value any) any {
	if isRounded(value) {
		return Decimal(digits(value.(float64)))
	}
	return value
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
