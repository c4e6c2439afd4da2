package calendars

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/calendar"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// Revisions of a calendar that stand for more than one.
const (
	// NewCalendar matches only if there is no such calendar yet.
	NewCalendar = ""
	// AnyCalendar matches whatever is stored, or nothing.
	AnyCalendar = "*"
)

// A Calendar is a shared calendar, or a country's built-in one.
type Calendar struct {
	Name       string
	Definition calendar.Definition
	BuiltIn    bool
	// Revision changes with the definition.
	Revision string
	Use      CalendarUse
}

// The length is checked apart: a counted repeat of Unicode classes compiles to megabytes.
var calendarName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN _-]*$`)

// calendarKey is the name by which triggers find a calendar.
func calendarKey(name string) string { return schedule.Trigger{Calendar: name}.CalendarName() }

func storedCalendar(row *store.Calendar) Calendar {
	sum := sha256.Sum256([]byte(row.Definition))
	c := Calendar{Name: row.Name, Revision: hex.EncodeToString(sum[:8])}
	_ = json.Unmarshal([]byte(row.Definition), &c.Definition) // one that cannot be read is still listed, so that saving can repair it
	return c
}

func builtInCalendar(name string) (Calendar, bool) {
	_, ok := calendar.Builtin(name)
	return Calendar{Name: name, BuiltIn: true, Definition: calendar.Definition{Country: name}}, ok
}

// CalendarNames lists the stored calendars.
func (s *Service) CalendarNames(ctx context.Context, who auth.Actor) ([]string, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	return s.store.Read(ctx).CalendarNames()
}

// Calendars returns the stored calendars by name, and then the built-in ones that are in use.
func (s *Service) Calendars(ctx context.Context, who auth.Actor) ([]Calendar, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	rows, err := r.Calendars()
	if err != nil {
		return nil, err
	}
	uses, err := readCalendarUses(r)
	if err != nil {
		return nil, err
	}
	var calendars []Calendar
	for _, row := range rows {
		calendars = append(calendars, storedCalendar(row))
	}
	for _, name := range uses.names() {
		hidden := slices.ContainsFunc(rows, func(row *store.Calendar) bool { return row.Name == name })
		if c, ok := builtInCalendar(name); ok && !hidden {
			calendars = append(calendars, c)
		}
	}
	for i, c := range calendars {
		if calendars[i].Use, err = uses.of(r, c.Name); err != nil {
			return nil, err
		}
	}
	return calendars, nil
}

// Calendar returns a stored or built-in calendar.
func (s *Service) Calendar(ctx context.Context, who auth.Actor, name string) (Calendar, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Calendar{}, err
	}
	return findCalendar(s.store.Read(ctx), calendarKey(name))
}

// findCalendar prefers a stored calendar, as triggers do: it may be older than the built-in one of its name.
func findCalendar(r *store.Reader, name string) (Calendar, error) {
	c, builtIn := builtInCalendar(name)
	row, err := r.Calendar(name)
	if err == nil {
		c = storedCalendar(row)
	} else if !builtIn || !errors.Is(err, store.ErrNotFound) {
		return Calendar{}, refusal.IfMissing(err, "calendar %.64q", name)
	}
	uses, err := readCalendarUses(r)
	if err == nil {
		c.Use, err = uses.of(r, name)
	}
	return c, err
}

// SaveCalendar stores a calendar and re-plans the live triggers that go by it, in one transaction.
// It is an ErrConflict unless what is stored has the given revision. Names ignore case.
func (s *Service) SaveCalendar(ctx context.Context, who auth.Actor, name string, definition calendar.Definition, revision string) (Calendar, error) {
	if err := access.Authorize(who, access.EditCalendars, access.Any); err != nil {
		return Calendar{}, err
	}
	row := &store.Calendar{Name: calendarKey(name)}
	names, err := s.store.Read(ctx).CalendarNames()
	if err != nil {
		return Calendar{}, err
	}
	if err := checkCalendar(row.Name, definition, slices.Contains(names, row.Name)); err != nil {
		return Calendar{}, err
	}
	encoded, err := json.Marshal(definition)
	if err != nil {
		return Calendar{}, fmt.Errorf("encoding the calendar: %w", err)
	}
	row.Definition = string(encoded)
	err = usecase.TransactAll(ctx, s.engine, func(c *usecase.Change) error {
		action := "edited calendar"
		switch stored, err := c.Calendar(row.Name); {
		case errors.Is(err, store.ErrNotFound):
			action = "created calendar"
		case err != nil:
			return err
		case revision == NewCalendar:
			return problem.New("name", "There is already a calendar named %q.", row.Name)
		case stored.Definition == row.Definition:
			return nil
		case revision != AnyCalendar && revision != storedCalendar(stored).Revision:
			return refusal.New(refusal.ErrConflict, "Someone has changed this calendar in the meantime.")
		}
		if err := c.Engine.EditCalendar(row.Name, func() error { return c.SaveCalendar(row) }); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, action, row.Name, "")
	})
	return storedCalendar(row), err
}

func checkCalendar(name string, definition calendar.Definition, exists bool) error {
	var problems problem.List
	switch _, builtIn := calendar.Builtin(name); {
	case name == "":
		problems.Add("name", "Give the calendar a name.")
	case builtIn && !exists:
		problems.Add("name", "%q is a built-in calendar. Choose another name, such as %s-office.", name, name)
	case !calendarName.MatchString(name) || utf8.RuneCountInString(name) > 64:
		problems.Add("name", "A name has up to 64 letters, digits, spaces, - and _, and starts with a letter or digit.")
	}
	_, err := calendar.New(definition)
	invalid, _ := errors.AsType[problem.List](err)
	return append(problems, invalid...).Err()
}

// DeleteCalendar removes a stored calendar. One that a flow uses is an ErrConflict.
func (s *Service) DeleteCalendar(ctx context.Context, who auth.Actor, name string) error {
	if err := access.Authorize(who, access.EditCalendars, access.Any); err != nil {
		return err
	}
	// ChangeAll keeps a flow from being published with the calendar while it goes.
	return usecase.TransactAll(ctx, s.engine, func(c *usecase.Change) error {
		found, err := findCalendar(&c.Reader, calendarKey(name))
		switch {
		case err != nil:
			return err
		case found.BuiltIn:
			return refusal.New(refusal.ErrConflict, "%q is built in and cannot be deleted.", found.Name)
		case len(found.Use.Flows) > 0:
			var slugs []string
			for _, f := range found.Use.Flows {
				slugs = append(slugs, f.Slug)
			}
			return refusal.New(refusal.ErrConflict, "The calendar %q cannot be deleted while flows use it: %s.", found.Name, strings.Join(slugs, ", "))
		}
		if err := c.DeleteCalendar(found.Name); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, "deleted calendar", found.Name, "")
	})
}
