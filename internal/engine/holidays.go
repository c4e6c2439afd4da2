package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"belfry/internal/calendar"
	"belfry/internal/store"
)

// holidayData names the setting that holds the edition by which the triggers were planned.
const holidayData = "holiday_data"

// AdoptHolidayData re-plans the triggers that were planned by other holiday data, as an edit of
// their calendars would. A server calls it before it fires or publishes anything.
func (e *Engine) AdoptHolidayData(ctx context.Context) error {
	current := string(calendar.CurrentEdition())
	stored, err := e.store.Read(ctx).Setting(holidayData)
	if err != nil || stored == current {
		return err
	}
	return e.ChangeAll(ctx, func(tx *store.Tx, c *Change) error {
		// Another replica may have been quicker.
		stored, err := tx.Setting(holidayData)
		if err != nil || stored == current {
			return err
		}
		if err := c.replanFrom(cmp.Or(calendar.Edition(stored), calendar.FirstEdition)); err != nil {
			return err
		}
		return tx.SetSetting(holidayData, current)
	})
}

func (c *Change) replanFrom(old calendar.Edition) error {
	names, err := c.tx.CalendarsFiredBy()
	if err != nil || len(names) == 0 {
		return err
	}
	if !old.Known() {
		c.engine.log.Warn("the triggers were planned by a later release's holiday data; a run that it had moved may come again", "theirs", old)
	}
	c.engine.log.Info("triggers are planned again for new holiday data", "was", old, "is", calendar.CurrentEdition())
	for _, name := range names {
		was, err := c.calendarAsIn(old, name)
		if err != nil {
			return err
		}
		c.calendars = func(string) (*calendar.Calendar, bool) { return was, true }
		if err := c.EditCalendar(name, func() error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

// calendarAsIn is nil for a calendar that cannot be read, which sets its triggers aside.
func (c *Change) calendarAsIn(edition calendar.Edition, name string) (*calendar.Calendar, error) {
	definition := calendar.Definition{Country: name}
	row, err := c.tx.Calendar(name)
	switch {
	case errors.Is(err, store.ErrNotFound):
	case errors.Is(err, store.ErrDamaged):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		definition = calendar.Definition{}
		if json.Unmarshal([]byte(row.Definition), &definition) != nil {
			return nil, nil //nolint:nilerr // one damaged calendar must not keep the server from starting
		}
	}
	was, _ := edition.New(definition)
	return was, nil
}
