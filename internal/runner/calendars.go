package runner

import (
	"cmp"
	"sync"

	"belfry/internal/calendar"
)

// calendars returns how the run's expressions find a calendar. Steps in flight may use it too.
func (r *run) calendars() func(name string) (*calendar.Calendar, error) {
	var lookup struct {
		sync.Mutex
		stored func(name string) (*calendar.Calendar, bool)
	}
	return func(name string) (*calendar.Calendar, error) {
		lookup.Lock()
		defer lookup.Unlock()
		if lookup.stored == nil && r.config.Calendars != nil {
			lookup.stored = r.config.Calendars(r.ctx)
		}
		return calendar.Named(cmp.Or(name, r.program.trigger(r.job.Fire.Trigger).calendar), lookup.stored)
	}
}
