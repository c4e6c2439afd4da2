package expression

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

var regexps, _ = lru.New[string, *regexp.Regexp](256)

// A search is a regular expression. It is not a pointer, because expr-lang would copy what one points at.
type search struct{ *regexp.Regexp }

var aRegexp = param{"a regular expression", aText.then(func(_ *evaluation, value any) (any, error) {
	source := value.(string)
	if len(source) > maxPattern {
		return nil, errors.New("the regular expression is longer than the limit of 1,000 characters")
	}
	if known, ok := regexps.Get(source); ok {
		return search{known}, nil
	}
	made, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("not a regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	regexps.Add(strings.Clone(source), made)
	return search{made}, nil
}).convert}

// A meteredText ends early once the evaluation is out of time, as a search cannot be stopped in any other way.
type meteredText struct {
	*strings.Reader
	run *evaluation
}

func (t meteredText) ReadRune() (rune, int, error) {
	if err := t.run.checkClock(); err != nil {
		return 0, 0, err
	}
	return t.Reader.ReadRune()
}

// extract gives the groups of the first match: a map of those with names, or else a list. Without groups, the match is the one.
func extract(run *evaluation, args []any) (any, error) {
	text, _ := args[0].(string)
	wanted := args[1].(search)
	bounds := wanted.FindReaderSubmatchIndex(meteredText{strings.NewReader(text), run})
	if bounds == nil || args[0] == nil || run.overtime != nil {
		return nil, run.overtime
	}
	var groups []any
	named := map[string]any{}
	for i, name := range wanted.SubexpNames() {
		var group any
		if bounds[2*i] >= 0 {
			group = text[bounds[2*i]:bounds[2*i+1]]
		}
		groups = append(groups, group)
		if name != "" && named[name] == nil {
			named[name] = group
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	return groups[min(1, len(groups)-1):], nil
}
