package calendar

import (
	"cmp"
	"fmt"
	"strings"
)

// Key is the name under which a calendar is stored, however it was typed.
func Key(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }

// Named finds the calendar that a flow names: a stored one, or else a built-in one. No name is Monday to Friday.
// stored may be nil, and gives nil for a calendar that exists and cannot be read.
func Named(name string, stored func(key string) (*Calendar, bool)) (*Calendar, error) {
	key := Key(name)
	if key == "" {
		return Default(), nil
	}
	if stored != nil {
		found, exists := stored(key)
		if exists && found == nil {
			return nil, fmt.Errorf("the calendar %.64q cannot be read; Belfry's log has the cause", key)
		}
		if exists {
			return found, nil
		}
	}
	if builtin, ok := Builtin(key); ok {
		return builtin, nil
	}
	advice := cmp.Or(Suggestion(key), "add it on the Calendars page, or name a country such as us or gb")
	return nil, fmt.Errorf("there is no calendar named %.64q; %s", strings.Join(strings.Fields(name), " "), advice)
}
