package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"belfry/internal/expression"
	"belfry/internal/format"
)

const (
	maxNumberLength = 100
	shownChoices    = 12
)

// accept checks a value that came as JSON, and so must be of the input's own type.
func (f InputField) accept(value any) (any, error) {
	text, isText := value.(string)
	number, isNumber := value.(json.Number)
	_, isBoolean := value.(bool)
	switch kind := f.Kind(); {
	case kind == JSONInput:
		_, _, err := expression.Plain(value)
		return value, err
	case kind == BooleanInput && isBoolean:
		return value, nil
	case kind == NumberInput && isNumber:
		return f.readInRange(number.String())
	case kind == TextInput && isText:
		return readText(text)
	case kind == DateInput && isText:
		return readDate(text)
	case kind == ChoiceInput && isText:
		return f.readChoice(text)
	}
	return nil, f.mismatch(value)
}

func (f InputField) mismatch(value any) error {
	wanted := map[string]string{NumberInput: "a number", BooleanInput: "true or false", DateInput: "a date as text, such as 2030-01-31"}[f.Kind()]
	if wanted == "" {
		wanted = "text"
	}
	switch value.(type) {
	case string:
		return fmt.Errorf("must be %s, without quotes", wanted)
	case json.Number, bool:
		return fmt.Errorf("must be %s, not %.80s", wanted, InputText(value))
	}
	return fmt.Errorf("must be %s, not a list or an object", wanted)
}

// readWritten reads a value in a document. YAML needs no quotes, so there 1042 may be text, and yes a boolean.
func (f InputField) readWritten(value any) (any, error) {
	switch value.(type) {
	case nil:
		return nil, nil
	case string, json.Number, bool:
		if f.Kind() != JSONInput {
			return f.Read(InputText(value))
		}
	}
	return f.accept(value)
}

// Read turns what someone typed, in a form or on a command line, into a value for Check.
// Blank is nil, which is no value, for every type but text.
func (f InputField) Read(typed string) (any, error) {
	if f.Kind() == TextInput {
		return readText(typed)
	}
	typed = strings.TrimSpace(strings.TrimPrefix(typed, "\ufeff"))
	if typed == "" {
		return nil, nil
	}
	switch f.Kind() {
	case NumberInput:
		return f.readInRange(typed)
	case BooleanInput:
		return readBoolean(typed)
	case DateInput:
		return readDate(typed)
	case ChoiceInput:
		return f.readChoice(typed)
	}
	return f.readJSON(typed)
}

// Typed is the text that Read turns into a value.
func (f InputField) Typed(value any) string {
	if value == nil || f.Kind() != JSONInput {
		return InputText(value)
	}
	encoded, _ := encodeJSON(value) // It was read from JSON or YAML.
	return string(encoded)
}

// InputText is a value as people read it: text as it is, nothing for nil, and the rest as JSON.
func InputText(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	encoded, _ := encodeJSON(value) // It was read from JSON or YAML.
	return string(encoded)
}

func readText(text string) (any, error) {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, errors.New("must be UTF-8 text without a NUL character")
	}
	return text, nil
}

var numberParts = regexp.MustCompile(`^(?:\+|(-))?(\d*)(?:\.(\d*))?([eE][-+]?\d{1,3})?$`)

// readNumber also takes +5, .5 and 007, which JSON does not. It refuses what expressions would round.
func readNumber(text string) (any, error) {
	parts := numberParts.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return nil, fmt.Errorf("%.80q is not a number; write it as in 1200 or -0.5", text)
	}
	if len(text) > maxNumberLength {
		return nil, fmt.Errorf("is longer than the limit of %d digits", maxNumberLength)
	}
	whole := strings.TrimLeft(parts[2], "0")
	if whole == "" {
		whole = "0"
	}
	number := parts[1] + strings.TrimSuffix(whole+"."+parts[3], ".") + parts[4]
	seen, err := expression.FromExactJSON([]byte(number))
	if err != nil || !sameNumber(number, expression.Text(seen)) {
		return nil, fmt.Errorf("%s would be rounded: write it out in full, without an exponent", text)
	}
	return json.Number(number), nil
}

func sameNumber(a, b string) bool {
	if a == b {
		return true
	}
	first, firstIsNumber := new(big.Rat).SetString(a)
	second, secondIsNumber := new(big.Rat).SetString(b)
	return firstIsNumber && secondIsNumber && first.Cmp(second) == 0
}

func readBoolean(text string) (any, error) {
	switch fold(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return nil, fmt.Errorf("must be true or false, not %.80q", text)
}

func readDate(text string) (any, error) {
	date, err := time.Parse("2006-1-2", strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf("%.80q is not a date; write a day that exists, as in 2030-01-31", text)
	}
	return date.Format(time.DateOnly), nil
}

// readChoice forgives the case, unless that is all that tells two choices apart.
func (f InputField) readChoice(text string) (any, error) {
	text = strings.TrimSpace(text)
	if slices.Contains(f.Choices, text) {
		return text, nil
	}
	alike := slices.DeleteFunc(slices.Clone(f.Choices), func(choice string) bool { return !strings.EqualFold(choice, text) })
	if len(alike) == 1 {
		return alike[0], nil
	}
	if len(f.Choices) == 0 || len(f.Choices) > shownChoices {
		return nil, fmt.Errorf("%.80q is not one of its %s", text, format.Plural(len(f.Choices), "choice"))
	}
	return nil, fmt.Errorf("%.80q is not one of %s", text, format.Joined(f.Choices, "or"))
}

func (f InputField) readJSON(text string) (any, error) {
	if _, err := expression.FromJSON([]byte(text)); err != nil {
		return nil, err
	}
	var value any
	if err := decodeJSON([]byte(text), &value); err != nil {
		return nil, err
	}
	if strings.Contains(strings.ReplaceAll(text, `\\`, ""), `\u0000`) {
		return nil, errors.New("may not hold a NUL character")
	}
	return f.accept(value)
}
