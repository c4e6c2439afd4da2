package calendars

import (
	"context"
	"slices"
	"strings"

	"belfry/internal/auth"
	"belfry/internal/calendar"
	"belfry/internal/format"
)

const choicesListed = 60

// Choices is the best matches of a search for a calendar.
type Choices struct {
	Listed []Choice
	// Left counts the matches that are not listed.
	Left int
}

// A Choice is a calendar as a picker offers it. Value is what a trigger names it by.
type Choice struct {
	Value, Name string
	Stored      bool
}

// SearchBuiltIn finds built-in calendars by name or code.
func SearchBuiltIn(query string) Choices { return search(query, nil) }

// Search finds stored calendars, and then the built-in ones that those do not hide.
func (s *Service) Search(ctx context.Context, who auth.Actor, query string) (Choices, error) {
	stored, err := s.CalendarNames(ctx, who)
	return search(query, stored), err
}

func search(query string, stored []string) Choices {
	var found []Choice
	for _, name := range stored {
		if strings.Contains(format.SearchWords(name), format.SearchWords(query)) {
			found = append(found, Choice{Value: name, Name: name, Stored: true})
		}
	}
	for _, country := range calendar.Search(query) {
		if !slices.Contains(stored, country.Code) {
			found = append(found, Choice{Value: country.Code, Name: country.Name})
		}
	}
	// What was typed in full comes first, so that Enter takes it.
	exact := slices.IndexFunc(found, func(c Choice) bool { return c.Value == calendarKey(query) })
	if exact > 0 {
		found = slices.Concat(found[exact:exact+1], found[:exact], found[exact+1:])
	}
	listed := min(len(found), choicesListed)
	return Choices{Listed: found[:listed], Left: len(found) - listed}
}
