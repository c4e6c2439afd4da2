package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/internal/calendar"
	"belfry/internal/store"
	"belfry/internal/trigger"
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

// recoverInto turns a panic into an error, so that one flow's fault stays with that flow.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a fault in Belfry: %v", cause)
	}
}

// Calendars returns the lookup of stored calendars that schedule.Env takes. One that cannot be read is found as nil,
// so that no built-in calendar stands in for it. If the database is at fault, r is told.
func (e *Engine) Calendars(r *store.Reader) trigger.Calendars {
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
