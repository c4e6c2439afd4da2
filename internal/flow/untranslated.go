package flow

import (
	"fmt"
	"regexp"
	"strconv"
)

// untranslatedMark finds what Untranslated wrote.
var untranslatedMark = regexp.MustCompile(`\buntranslated\(("(?:[^"\\]|\\.)*")\)`)

// Untranslated is an expression that holds the place of one which an import could not translate.
// It keeps the original for whoever rewrites it, and blocks publishing at its field until then.
func Untranslated(original string) string { return "untranslated(" + strconv.Quote(original) + ")" }

// EditUntranslated returns text with each original that Untranslated kept in it passed through edit.
func EditUntranslated(text string, edit func(original string) string) string {
	return untranslatedMark.ReplaceAllStringFunc(text, func(mark string) string {
		return Untranslated(edit(originalIn(mark)))
	})
}

func originalIn(mark string) string {
	quoted := untranslatedMark.FindStringSubmatch(mark)[1]
	if original, err := strconv.Unquote(quoted); err == nil {
		return original
	}
	return quoted
}

// explainUntranslated words the error of a field that does not compile because it still has the mark.
func explainUntranslated(text string, err error) error {
	mark := untranslatedMark.FindString(text)
	if mark == "" {
		return err
	}
	return fmt.Errorf("the import could not translate %.200s; write an expression in place of untranslated(…)", originalIn(mark))
}
