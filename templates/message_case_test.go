package templates

import "testing"

func TestOnlyTheProductsOwnWordsGetACapital(t *testing.T) {
	for message, want := range map[string]bool{
		"must be from 1 to 59":                   true,
		"there is no such date":                  true,
		"is required":                            true,
		`"q" is not a unit of a period`:          false,
		"ada@example.com already has an account": false,
		"fetch is unreachable":                   false,
		"$.steps.a does not exist":               false,
		"triggers[0].grace: needs a unit":        false,
	} {
		if got := sentenceCase(message) != ""; got != want {
			t.Errorf("%q: capital %t, want %t", message, got, want)
		}
	}
}
