package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const maxPlaces = 100

// A numberStyle is how a language writes numbers.
type numberStyle struct {
	group, point string
	// farGroups is the length of each group but the last, which is 2 in India.
	farGroups int
}

var numberStyles, _ = lru.New[string, numberStyle](64)

// aPlacesOrLanguage gives an int or a numberStyle.
var aPlacesOrLanguage = param{`a number of decimal places, or a language such as "de"`, func(run *evaluation, value any) (any, error) {
	if name, isText := value.(string); isText {
		return styleFor(name)
	}
	places, err := aWhole.convert(run, value)
	if count, _ := places.(int); count < 0 || count > maxPlaces {
		return nil, errors.New("formatNumber() writes from 0 to 100 decimal places")
	}
	return places, err
}}

// styleFor reads the style off a sample, because x/text itself writes only the digits that a float64 has.
func styleFor(name string) (numberStyle, error) {
	if style, known := numberStyles.Get(name); known {
		return style, nil
	}
	tag, err := language.Parse(strings.TrimSpace(name))
	if err == nil {
		tag, err = tag.SetTypeForKey("nu", "latn")
	}
	if err != nil {
		return numberStyle{}, fmt.Errorf(`%s is not a language such as "de" or "en-IN"; for decimal places give a number, as in formatNumber(x, 2)`, quote(name))
	}
	sample := message.NewPrinter(tag).Sprintf("%.1f", 12345678.5)
	marks := strings.FieldsFunc(sample, unicode.IsDigit)
	runs := strings.FieldsFunc(sample, func(r rune) bool { return !unicode.IsDigit(r) })
	style := numberStyle{point: marks[len(marks)-1], farGroups: 3}
	if len(runs) > 3 {
		style.group = marks[0]
		style.farGroups = len([]rune(runs[1]))
	}
	numberStyles.Add(strings.Clone(name), style)
	return style, nil
}

// formatNumber rounds halves away from zero. Without a number of places it keeps those that the number has.
func formatNumber(run *evaluation, args []any) (any, error) {
	if args[0] == nil {
		return nil, nil
	}
	value, err := aReadableNumber.take(run, "formatNumber()", args[0])
	if err != nil {
		return nil, err
	}
	ratio, err := exact(value)
	if err != nil {
		return nil, err
	}
	places, _ := ratio.FloatPrec()
	if written, ok := args[0].(Decimal); ok {
		places = len(written) - strings.IndexByte(string(written), '.') - 1
	}
	style := numberStyle{group: ",", point: ".", farGroups: 3}
	for _, choice := range args[1:] {
		if count, isCount := choice.(int); isCount {
			places = count
		} else {
			style = choice.(numberStyle)
		}
	}
	return style.write(ratio.FloatString(places)), nil
}

func (s numberStyle) write(plain string) string {
	unsigned, negative := strings.CutPrefix(plain, "-")
	whole, fraction, hasFraction := strings.Cut(unsigned, ".")
	var groups []string
	for length := 3; len(whole) > length; length = s.farGroups {
		groups = append(groups, whole[len(whole)-length:])
		whole = whole[:len(whole)-length]
	}
	groups = append(groups, whole)
	slices.Reverse(groups)
	text := strings.Join(groups, s.group)
	if hasFraction {
		text += s.point + fraction
	}
	if negative && strings.Trim(unsigned, "0.") != "" {
		return "-" + text
	}
	return text
}
