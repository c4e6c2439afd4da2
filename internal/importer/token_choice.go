package importer

import (
	"slices"

	"belfry/internal/format"
	"belfry/internal/problem"
)

// A TokenChoice says which of a file's tokens move into secrets: all, or those with these numbers.
type TokenChoice struct {
	All     bool
	Numbers []int
}

// Any reports whether anything was chosen.
func (c TokenChoice) Any() bool { return c.All || len(c.Numbers) > 0 }

// Has reports whether a token was chosen.
func (c TokenChoice) Has(token Token) bool { return c.All || slices.Contains(c.Numbers, token.Number) }

// Among returns the positions of the chosen tokens. A number that no token has is a problem at "move_token".
func (c TokenChoice) Among(tokens []Token) (chosen []int, err error) {
	for _, number := range c.Numbers {
		if number < 1 || number > len(tokens) {
			return nil, problem.New("move_token", "there is no token %d; the file holds %s", number, format.Plural(len(tokens), "token"))
		}
	}
	for i, token := range tokens {
		if c.Has(token) {
			chosen = append(chosen, i)
		}
	}
	return chosen, nil
}
