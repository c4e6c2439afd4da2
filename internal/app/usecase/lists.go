package usecase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belfry/internal/problem"
)

// How many rows a list has by default, and at most.
const (
	PageSize    = 50
	MaxPageSize = 1000
)

// PageLimit checks the size that was asked of a page, where 0 is the default.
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
