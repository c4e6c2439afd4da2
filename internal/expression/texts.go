package expression

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode/utf8"
)

// These give a function its value as a template would write it.
var (
	asText = anything.then(func(run *evaluation, value any) (any, error) {
		text, err := toText(value)
		if err != nil {
			return nil, err
		}
		return text, run.count(text)
	})
	aListOfTexts = aList.then(func(_ *evaluation, list any) (any, error) {
		plain, _, err := Plain(list)
		texts, _ := plain.([]any)
		for i, item := range texts {
			texts[i] = Text(item)
		}
		return texts, err
	})
	asJSON = anything.then(func(_ *evaluation, value any) (any, error) {
		plain, _, err := Plain(value)
		return spellNumbers(plain), err
	})
)

// spellNumbers replaces each fraction by its digits, in place.
func spellNumbers(value any) any {
	return replaceEach(value, func(v float64) any { return json.Number(digits(v)) })
}

func indexOf(_ *evaluation, args []any) (any, error) {
	text := args[0].(string)
	return inCharacters(text, strings.Index(text, args[1].(string))), nil
}

func lastIndexOf(_ *evaluation, args []any) (any, error) {
	text := args[0].(string)
	return inCharacters(text, strings.LastIndex(text, args[1].(string))), nil
}

func inCharacters(text string, offset int) int {
	if offset < 0 {
		return offset
	}
	return utf8.RuneCountInString(text[:offset])
}

func fromJSON(run *evaluation, args []any) (any, error) {
	// What it builds is in proportion to what it is given.
	if err := run.count(args[0]); err != nil {
		return nil, err
	}
	return FromJSON([]byte(strings.TrimPrefix(args[0].(string), "\ufeff")))
}

// standardBase64 lets in the alphabet of URLs and tokens, and text with or without padding.
var standardBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "")

func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(standardBase64.Replace(text))
}

func fromBase64(_ *evaluation, args []any) (any, error) {
	decoded, err := decodeBase64(args[0].(string))
	if err != nil {
		return nil, errors.New("fromBase64() was given text that is not base64")
	}
	if !utf8.Valid(decoded) {
		return nil, errors.New("fromBase64() gives bytes that are not UTF-8 text; pass them on as base64, and decode them in a command")
	}
	return string(decoded), nil
}

func urlEncode(_ *evaluation, args []any) (any, error) { return PercentEncode(args[0].(string)), nil }

// typeName gives the names that expr-lang's manual lists.
func typeName(_ *evaluation, args []any) (any, error) {
	switch value := args[0].(type) {
	case nil:
		return "nil", nil
	case bool:
		return "bool", nil
	case string:
		return "string", nil
	case float64, Decimal:
		return "float", nil
	case []any:
		return "array", nil
	case map[string]any:
		return "map", nil
	case time.Time:
		return "time.Time", nil
	case duration:
		return "time.Duration", nil
	case timezone:
		return "time.Location", nil
	default:
		if isNumber(value) {
			return "int", nil
		}
		return "unknown", nil
	}
}
