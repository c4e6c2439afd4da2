package engine

import "belfry/internal/trigger"

// EditCalendar calls save, which stores the calendar, and re-plans the triggers that go by it.
// No occurrence runs twice, and one that moves into the past is missed. It needs ChangeAll.
func (c *Change) EditCalendar(name string, save func() error) error {
	triggers, err := c.open(c.tx.LockCalendarTriggers(name))
	if err != nil {
		return err
	}
	for _, t := range triggers {
		c.keep(c.update(t, func(u *update) error { return u.advanceFinally(c.now) }))
	}
	beforeEdit := c.unsaved.updates
	if _, err := c.save(); err != nil {
		return err
	}
	if err := save(); err != nil {
		return err
	}
	c.calendars = c.engine.Calendars(&c.tx.Reader)
	for _, before := range beforeEdit {
		if old := before.timetable(); old != nil {
			c.keep(c.update(before.stored, func(u *update) error { return u.recalendar(old) }))
		}
	}
	return c.saveAndWake()
}

// recalendar is given the timetable that went by the calendar as it was.
func (u *update) recalendar(old trigger.Timetable) error {
	now := u.change.now
	u.trigger.RecordedUpTo = max(u.trigger.RecordedUpTo, now)
	answer, err := old.Recalendar(u.situation(now))
	if err := u.adopt(answer, err); err != nil {
		return err
	}
	u.admit(answer.Requests, now)
	return nil
}
