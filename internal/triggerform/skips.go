package triggerform

import (
	"encoding/json"
	"slices"

	"belfry/internal/schedule"
)

// SkipOrigin is kept while a trigger has dates to skip, and holds a followed.
const SkipOrigin = "skip-origin"

// followed remembers the rules for which times were skipped. Skips follow from those, since a time
// that is being typed passes through nonsense, and through the times of other rules.
type followed struct {
	Rules     []schedule.Rule
	SkipDates []string
	// Made is what the last edit turned SkipDates into.
	Made []string
}

// followSkips takes skipped times along with their runs.
func (e Edit) followSkips(before schedule.Trigger, t *schedule.Trigger, result *Result) {
	if len(t.SkipDates) == 0 || len(t.Rules) != len(before.Rules) || !slices.Equal(t.SkipDates, before.SkipDates) {
		return
	}
	var origin followed
	err := json.Unmarshal([]byte(e.Form.Get(SkipOrigin)), &origin)
	if err != nil || len(origin.Rules) != len(t.Rules) || !slices.Equal(origin.Made, t.SkipDates) {
		origin = followed{Rules: before.Rules, SkipDates: before.SkipDates}
	}
	skipped := schedule.Trigger{Timezone: t.Timezone, Rules: origin.Rules, SkipDates: origin.SkipDates}
	t.SkipDates = schedule.FollowSkips(skipped, t.Rules, e.env())
	origin.Made = t.SkipDates
	result.Kept.Set(SkipOrigin, string(encoded(origin)))
}
