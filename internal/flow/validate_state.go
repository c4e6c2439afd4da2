package flow

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"belfry/internal/expression"
	"belfry/internal/step"
)

// checkStateRef refuses what looks like a slip for a name that the flow remembers, even before ??, where it would
// give the default for ever. Any other name may be one that people set. A field that reads both names means both,
// as where a value is being renamed.
func (c *pathChecker) checkStateRef(ref expression.Ref, source step.Source) error {
	remembered := c.doc.Remembered()
	if len(ref.Path) == 1 || slices.Contains(remembered, ref.Path[1]) {
		return nil
	}
	refs, _ := source.Refs()
	alsoRead := NamesUnder("state", refs)
	for _, name := range remembered {
		if isSlip(ref.Path[1], name) && !slices.Contains(alsoRead, name) {
			return fmt.Errorf("no step remembers %s; did you mean %s?", expression.Path(ref.Path[:2]...), expression.Path("state", name))
		}
	}
	return nil
}

// isSlip reports whether two names differ only in case and separators or, if they are long enough to tell,
// by one letter or by two that are swapped.
func isSlip(typed, meant string) bool {
	const shortestTold = 5
	separators := strings.NewReplacer("_", "", "-", "", " ", "")
	a := []rune(separators.Replace(fold(typed)))
	b := []rune(separators.Replace(fold(meant)))
	tooShort := len(b) < shortestTold
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}
	switch {
	case len(a)+len(b) == 0:
		return true
	case tooShort || slices.ContainsFunc(slices.Concat(a, b), unicode.IsDigit):
		return false
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || len(a) <= 1 && len(b) <= 1
}
