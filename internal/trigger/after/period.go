package after

import (
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/zone"
)

// dayOf names a day by its date, so that a change of the trigger's timezone does not make a second one of it.
func dayOf(at time.Time) *store.Period {
	midnight := zone.Wall(at, at.Location()).Truncate(24 * time.Hour)
	starts, _ := zone.Resolve(midnight, at.Location())
	ends, _ := zone.Resolve(midnight.AddDate(0, 0, 1), at.Location())
	return &store.Period{
		Name: midnight.Format(time.DateOnly), Per: perDay, Words: midnight.Format("Mon 2 Jan 2006"),
		StartsAt: ledger.At(starts), EndsAt: ledger.At(ends),
	}
}

// hourOf names an hour by the instant at which it starts. So one that the clocks repeat is two,
// as it is for an hourly schedule, and one in which they change ends or starts there.
func hourOf(at time.Time) *store.Period {
	wall := zone.Wall(at, at.Location())
	starts := at.Add(-wall.Sub(wall.Truncate(time.Hour)))
	ends := starts.Add(time.Hour)
	if change, found := zone.NextChange(starts, at.Location()); found && change.At.Before(ends) {
		if change.At.After(at) {
			ends = change.At
		} else {
			starts = change.At
		}
	}
	return &store.Period{
		Name: starts.UTC().Format(time.RFC3339), Per: perHour, Words: starts.Format("the hour from 15:04 MST on Mon 2 Jan 2006"),
		StartsAt: ledger.At(starts), EndsAt: ledger.At(ends),
	}
}
