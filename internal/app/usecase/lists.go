package usecase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"belfry/internal/problem"
)

// How many rows a list has by default, and at most.
const (
	PageSize    = 50
	MaxPageSize = 1000
)

func PageLimit(limit int, problems *problem.List) int {
	if limit < 0 || limit > MaxPageSize {
		problems.Add("limit", "%d is not from 1 to 1,000.", limit)
	}
	return cmp.Or(limit, PageSize)
}

// OneOf returns the choice that text names, or "" for none.
func OneOf[T ~string](path, text string, choices []T, problems *problem.List) T {
	choice := T(strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(text))))
	if choice != "" && !slices.Contains(choices, choice) {
		problems.Add(path, "%q is not one of: %s.", text, strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", "))
	}
	return choice
}

// Among makes a lookup for validation that lists the names once, and only if it is asked.
// A database that fails here fails the publishing too, so a name is not called missing for that.
func Among(list func() ([]string, error)) func(string) bool {
	once := sync.OnceValues(list)
	return func(name string) bool {
		names, err := once()
		return err != nil || slices.Contains(names, name)
	}
}
