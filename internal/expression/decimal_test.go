package expression_test

import (
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belfry/internal/expression"
)

func evaluateWith(t *testing.T, source string, values ...any) any {
	t.Helper()
	compiled, err := expression.Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	value, err := compiled.Eval(&expression.Scope{Root: map[string]any{"v": values}})
	if err != nil {
		t.Fatalf("%s of %v: %v", source, values, err)
	}
	return value
}

func TestAmountsOfAnyLengthAreExactWhereverTheyComeFrom(t *testing.T) {
	amount := rapid.StringMatching(`-?[1-9][0-9]{9,17}\.[0-9]{1,4}`)
	rapid.Check(t, func(r *rapid.T) {
		a := amount.Draw(r, "a")
		b := amount.Draw(r, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		total := new(big.Rat).Add(x, y)
		for source, want := range map[string]*big.Rat{
			"$.v[0] + $.v[1]":                             total,
			"sum($.v) - $.v[1]":                           x,
			"$.v[0] * $.v[1]":                             new(big.Rat).Mul(x, y),
			fmt.Sprintf("float(%q) + float(%q)", a, b):    total,
			fmt.Sprintf("sum(fromJSON('[%s,%s]'))", a, b): total,
		} {
			value := evaluateWith(t, source, expression.ExactNumber(a), expression.ExactNumber(b))
			if got, _ := new(big.Rat).SetString(expression.Text(value)); got.Cmp(want) != 0 {
				r.Fatalf("%s gives %v, want %s", source, value, want.FloatString(8))
			}
		}
	})
}

func TestLongResultsComeBackFromStorageAsTheyWere(t *testing.T) {
	values := []any{expression.ExactNumber("99999999999999.99"), expression.ExactNumber("0.012345678901234567"), expression.ExactNumber("0.100000000000000000")}
	for source, want := range map[string]string{
		"$.v[0] + 0.02":                  "100000000000000.01",
		"$.v[0] / 7":                     "14285714285714.28428571",
		"sum([$.v[1], $.v[1], $.v[2]])":  "0.124691357802469134",
		"sum([$.v[1], $.v[2]]) - $.v[2]": "0.012345678901234567",
		"1000000000 / 3":                 "333333333.3333333",
		"1000000000 / 3 * 3":             "1000000000",
		"1 / 3":                          "0.3333333333333333",
	} {
		value := evaluateWith(t, source, values...)
		stored, err := expression.FromExactJSON(expression.AppendJSON(nil, value))
		if expression.Text(value) != want || err != nil || !reflect.DeepEqual(stored, value) {
			t.Errorf("%s gives %#v, which is read back as %#v, %v", source, value, stored, err)
		}
	}
}

func TestAValueThatEachRunMultipliesDoesNotGrowForEver(t *testing.T) {
	average := expression.ExactNumber("12345.6666666666666667")
	for range 500 {
		average = evaluateWith(t, "$.v[0] * 0.9 + 1.5", average)
	}
	if text := expression.Text(average); !strings.HasPrefix(text, "15.000000") || len(text) > 50 {
		t.Errorf("it came to %s", text)
	}
}
