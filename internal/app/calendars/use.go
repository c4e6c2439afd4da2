package calendars

import (
	"cmp"
	"maps"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/store"
)

const (
	mostCalendarUsers = 20
	// mostCalendarDrafts bounds the drafts that are read to find a calendar's users. One beyond it
	// that loses its calendar is told so before it can be published.
	mostCalendarDrafts = 500
)

// A CalendarUse is some of the flows that use a calendar, by slug.
type CalendarUse struct {
	Flows []CalendarUser
	// More is set if others use it too.
	More bool
}

// A CalendarUser is a flow that uses a calendar.
type CalendarUser struct {
	Slug, Name string
	// Draft is set if only its draft does.
	Draft bool
}

// calendarUses holds the calendars that triggers fire by, and the flows whose live steps or drafts name each.
type calendarUses struct {
	firing []string
	steps  map[string][]int64
	drafts map[string][]int64
}

func readCalendarUses(r *store.Reader) (calendarUses, error) {
	firing, firingErr := r.CalendarsFiredBy()
	documents, draftsErr := r.DraftsWithCalendars(mostCalendarDrafts)
	counting, stepsErr := r.LiveVersionsWith("addBusinessDays")
	uses := calendarUses{firing: firing, steps: map[string][]int64{}, drafts: map[string][]int64{}}
	for _, version := range counting {
		live, _ := flow.Decode([]byte(version.Document)) // one that cannot be read uses nothing
		for _, name := range live.StepCalendars() {
			uses.steps[name] = append(uses.steps[name], version.FlowID)
		}
	}
	for id, stored := range documents {
		draft, _ := flow.Decode([]byte(stored)) // one that cannot be read uses nothing
		for _, name := range draft.StepCalendars() {
			uses.drafts[name] = append(uses.drafts[name], id)
		}
		for _, trigger := range draft.Triggers {
			if name := trigger.CalendarName(); name != "" {
				uses.drafts[name] = append(uses.drafts[name], id)
			}
		}
	}
	return uses, cmp.Or(firingErr, stepsErr, draftsErr)
}

func (u calendarUses) names() []string {
	names := slices.AppendSeq(slices.Clone(u.firing), maps.Keys(u.drafts))
	names = slices.AppendSeq(names, maps.Keys(u.steps))
	slices.Sort(names)
	return slices.Compact(names)
}

func (u calendarUses) of(r *store.Reader, name string) (CalendarUse, error) {
	firing, firingErr := r.FlowsFiringBy(name, mostCalendarUsers+1)
	counting, stepsErr := r.FlowsByID(u.steps[name])
	firing = append(firing, counting...)
	drafting, draftsErr := r.FlowsByID(u.drafts[name])
	var users []CalendarUser
	for i, f := range slices.Concat(firing, drafting) {
		if len(users) <= mostCalendarUsers && !slices.ContainsFunc(users, func(known CalendarUser) bool { return known.Slug == f.Slug }) {
			users = append(users, CalendarUser{Slug: f.Slug, Name: cmp.Or(f.Name, f.Slug), Draft: i >= len(firing)})
		}
	}
	use := CalendarUse{Flows: users[:min(len(users), mostCalendarUsers)], More: len(users) > mostCalendarUsers}
	slices.SortFunc(use.Flows, func(a, b CalendarUser) int { return cmp.Compare(a.Slug, b.Slug) })
	return use, cmp.Or(firingErr, stepsErr, draftsErr)
}
