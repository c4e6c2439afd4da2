package calendar

import (
	"fmt"
	"time"
)

// A Caveat says that some of a calendar's days are not certain.
type Caveat struct {
	// From is the first day that it concerns.
	From time.Time
	Text string
	// Ended says that holidays are missing, and not merely estimated.
	Ended bool
}

// Caveats lists what is uncertain about the days from one to another, both included.
func (c *Calendar) Caveats(from, to time.Time) []Caveat {
	if c.public == nil {
		return nil
	}
	from = dateOn(from)
	to = dateOn(to)
	country := c.public.country
	var caveats []Caveat
	if to.Year() > country.CompleteUntil {
		text := fmt.Sprintf("The holiday data for %s ends with %d. After that, holidays whose dates move are missing and count as business days, unless a calendar of your own lists them.",
			country.Name, country.CompleteUntil)
		caveats = append(caveats, Caveat{From: newYear(country.CompleteUntil + 1), Text: text, Ended: true})
	}
	if country.DecreedUntil != 0 && to.Year() > country.DecreedUntil {
		text := fmt.Sprintf("Days off in %s are set year by year, and Belfry has those up to %d. Later years are estimates that lack moved days off and make-up working days.",
			country.Name, country.DecreedUntil)
		caveats = append(caveats, Caveat{From: newYear(country.DecreedUntil + 1), Text: text})
	}
	if day, name, found := c.firstEstimate(from, to); found {
		text := fmt.Sprintf("Some holidays in %s are estimates until they are announced, and may move by a day or two. The next is %s on %s.",
			country.Name, name, day.Format("2 January 2006"))
		caveats = append(caveats, Caveat{From: day, Text: text})
	}
	return caveats
}

// firstEstimate passes over the days that own dates have settled.
func (c *Calendar) firstEstimate(from, to time.Time) (day time.Time, name string, found bool) {
	for _, h := range c.public.between(from.Year(), min(to.Year(), c.public.country.CompleteUntil)+1) {
		day := h.day.date()
		if isEstimate(h.name) && !day.Before(from) && !day.After(to) && c.Day(day).Name == h.name {
			return day, h.name, true
		}
	}
	return time.Time{}, "", false
}
