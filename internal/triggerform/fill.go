package triggerform

import (
	"cmp"
	"slices"

	"belfry/internal/schedule"
	"belfry/internal/zone"
)

// AllRules is the Rule of a Fill that replaces them all.
const AllRules = -1

// A Fill puts the reading of a typed schedule into a trigger.
type Fill struct {
	Read schedule.Trigger
	// Rule is the index of the one rule that the reading's rules replace, or AllRules.
	Rule int
	// Drop names the leftovers that are to go.
	Drop []string
}

// A Leftover is a setting that bears on a trigger's times, and of which a text does not speak.
type Leftover struct {
	Name, Words string
	Kept        bool
}

// Apply returns the filled trigger and its leftovers. Settings that do not bear on the times always stay.
func (f Fill) Apply(t schedule.Trigger) (schedule.Trigger, []Leftover) {
	if f.Rule == AllRules {
		t.Rules = f.Read.Rules
	} else {
		t.Rules = slices.Replace(slices.Clone(t.Rules), f.Rule, f.Rule+1, f.Read.Rules...)
	}
	// A zone that has not changed keeps its spelling.
	if loc, err := zone.Load(t.Timezone); err != nil || loc.String() != f.Read.Timezone {
		t.Timezone = f.Read.Timezone
	}
	t.Missed = cmp.Or(f.Read.Missed, t.Missed)
	t.Grace = cmp.Or(f.Read.Grace, t.Grace)
	t.CatchUp = cmp.Or(f.Read.CatchUp, t.CatchUp)
	t.Overlap = cmp.Or(f.Read.Overlap, t.Overlap)

	if f.namesDaysAndTimes() {
		t.Window = nil
		// Without a calendar, skipping days off only says Monday to Friday.
		if t.NonBusinessDay == "skip" && cmp.Or(t.Calendar, f.Read.Calendar) == "" {
			t.NonBusinessDay = ""
		}
	}

	s := &settler{Fill: f, zone: t.Timezone}
	settle(s, "window", &t, func(t *schedule.Trigger) **schedule.Window { return &t.Window })
	settle(s, "not_before", &t, func(t *schedule.Trigger) *string { return &t.NotBefore })
	settle(s, "not_after", &t, func(t *schedule.Trigger) *string { return &t.NotAfter })
	settle(s, "max_runs", &t, func(t *schedule.Trigger) *int { return &t.MaxRuns })
	settle(s, "calendar", &t, func(t *schedule.Trigger) *string { return &t.Calendar })
	settle(s, "non_business_day", &t, func(t *schedule.Trigger) *string { return &t.NonBusinessDay })
	settle(s, "dst_gap", &t, func(t *schedule.Trigger) *string { return &t.DSTGap })
	settle(s, "jitter", &t, func(t *schedule.Trigger) *string { return &t.Jitter })

	// Dates to skip add up.
	others := slices.DeleteFunc(slices.Clone(t.SkipDates), func(date string) bool { return slices.Contains(f.Read.SkipDates, date) })
	if !s.keeps("skip_dates", schedule.Trigger{SkipDates: others}) {
		others = nil
	}
	t.SkipDates = slices.Sorted(slices.Values(slices.Concat(others, f.Read.SkipDates)))
	// A pasted timer also says how its job is started, of which a monitor needs only the delay.
	if t.Monitor {
		t.Grace = t.GraceOverJitter()
		t = t.AsMonitor()
	}
	return t, s.leftovers
}

// namesDaysAndTimes reports whether every rule will say its own days and times of day, which the earlier ones would only cut into.
func (f Fill) namesDaysAndTimes() bool {
	return f.Rule == AllRules && !slices.ContainsFunc(f.Read.Rules, func(rule schedule.Rule) bool {
		return !slices.Contains([]string{"days", "weeks", "months", "years", "once"}, rule.Kind)
	})
}

// A settler decides between a trigger's settings and a reading's, and lists the leftovers.
type settler struct {
	Fill
	zone      string
	leftovers []Leftover
}

// settle gives one field the reading's value, unless the reading has none and the trigger's is kept.
func settle[T comparable](s *settler, name string, t *schedule.Trigger, field func(*schedule.Trigger) *T) {
	var unset T
	var alone schedule.Trigger
	*field(&alone) = *field(t)
	read := *field(&s.Read)
	if read != unset || !s.keeps(name, alone) {
		*field(t) = read
	}
}

// keeps is given a trigger that has only the one setting.
func (s *settler) keeps(name string, alone schedule.Trigger) bool {
	alone.Timezone = s.zone
	words := settingWords(alone)
	kept := !slices.Contains(s.Drop, name)
	if words != "" {
		s.leftovers = append(s.leftovers, Leftover{Name: name, Words: words, Kept: kept})
	}
	return kept
}

// settingWords is "" for a setting that changes nothing.
func settingWords(alone schedule.Trigger) string {
	switch {
	case alone.Calendar != "":
		return "business days by the " + alone.CalendarName() + " calendar"
	case alone.Jitter != "":
		return "starting up to " + alone.Jitter + " later"
	}
	return schedule.LimitSummary(alone)
}
