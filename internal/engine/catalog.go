package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/internal/calendar"
	"belfry/internal/flow"
	"belfry/internal/runner"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// Enough that a burst of 10,000 flows stays compiled, and few enough that memory does not follow the number of flows.
const cachedFlows = 12_000

// A catalog caches what is compiled from rows that never change.
type catalog struct {
	versions  *lru.Cache[int64, *version]
	plans     *lru.Cache[int64, *plan]
	calendars *lru.Cache[store.Calendar, *calendar.Calendar]
}

func newCatalog() *catalog {
	// The only error is a size below 1.
	versions, _ := lru.New[int64, *version](cachedFlows)
	plans, _ := lru.New[int64, *plan](cachedFlows)
	calendars, _ := lru.New[store.Calendar, *calendar.Calendar](256)
	return &catalog{versions, plans, calendars}
}

// A version is a stored document, ready to fire and run.
type version struct {
	id, number int64
	triggers   []schedule.Trigger
	// commands is the ids of its command steps.
	commands []string
	// err says why the document cannot be read.
	err     error
	program func() (*runner.Program, error)
}

func readVersion(row *store.Version) *version {
	v := &version{id: row.ID, number: row.Number}
	document, err := flow.Decode([]byte(row.Document))
	if err != nil {
		return unreadableVersion(row.ID, err)
	}
	v.triggers = document.Triggers
	for _, step := range document.Steps {
		if step.Kind().Queue != "" {
			v.commands = append(v.commands, step.ID)
		}
	}
	v.program = sync.OnceValues(func() (program *runner.Program, err error) {
		defer recoverInto(&err)
		return runner.Compile(document)
	})
	return v
}

func unreadableVersion(id int64, cause error) *version {
	err := fmt.Errorf("its stored version cannot be read: %w", cause)
	return &version{id: id, err: err, program: func() (*runner.Program, error) { return nil, err }}
}

func (v *version) hasCommand() bool { return len(v.commands) > 0 }

func (v *version) trigger(name string) (schedule.Trigger, error) {
	if v.err != nil {
		return schedule.Trigger{}, v.err
	}
	i := slices.IndexFunc(v.triggers, func(t schedule.Trigger) bool { return t.ID == name })
	if i < 0 {
		return schedule.Trigger{}, fmt.Errorf("its version has no trigger %q", name)
	}
	return v.triggers[i], nil
}

// recoverInto turns a panic into an error, so that one flow's fault stays with that flow.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a fault in Belfry: %v", cause)
	}
}

// Calendars returns the lookup of stored calendars that schedule.Env takes. One that cannot be read is found as nil,
// so that no built-in calendar stands in for it. If the database is at fault, r is told.
func (e *Engine) Calendars(r *store.Reader) func(name string) (*calendar.Calendar, bool) {
	type answer struct {
		calendar *calendar.Calendar
		stored   bool
	}
	answers := map[string]answer{}
	return func(name string) (*calendar.Calendar, bool) {
		if known, asked := answers[name]; asked {
			return known.calendar, known.stored
		}
		compiled, err := e.catalog.calendar(r, name)
		stored := !errors.Is(err, store.ErrNotFound)
		if err != nil && stored && !errors.Is(err, context.Canceled) {
			e.log.Error("a calendar cannot be read", "calendar", name, "error", err)
		}
		answers[name] = answer{compiled, stored}
		return compiled, stored
	}
}

func (c *catalog) calendar(r *store.Reader, name string) (*calendar.Calendar, error) {
	row, err := r.Calendar(name)
	if err != nil {
		if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDamaged) {
			r.Fail(fmt.Errorf("reading the calendar %q: %w", name, err))
		}
		return nil, err
	}
	if compiled, cached := c.calendars.Get(*row); cached {
		return compiled, nil
	}
	var definition calendar.Definition
	if err := json.Unmarshal([]byte(row.Definition), &definition); err != nil {
		return nil, err
	}
	compiled, err := calendar.New(definition)
	if err != nil {
		return nil, err
	}
	c.calendars.Add(*row, compiled)
	return compiled, nil
}
