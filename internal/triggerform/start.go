package triggerform

import "belfry/internal/schedule"

// AskFrom is kept, below a rule's path, while its start date is on show although it has none.
const AskFrom = "from-asked"

// TypedFrom is kept, below a rule's path, once its start date has been typed in the open panel.
const TypedFrom = "from-typed"

// applyStart makes a start date that was typed mean "the first of these weekdays from then on".
// The field goes on showing what was typed, so the weekdays may be chosen before or after it.
func (e Edit) applyStart(t *schedule.Trigger, i int, before string, result *Result) {
	r := &t.Rules[i]
	path := RulePath(i)
	name := path + "from"
	if !e.Form.Has(name) {
		return
	}
	refused := result.Unsaved.At(name) != ""
	// The date picker must not vanish while it is being typed in.
	if refused || e.Form.Get(name) == "" {
		result.Kept.Set(path+AskFrom, "on")
	}
	if r.From == before && e.Form.Get(path+TypedFrom) == "" {
		return
	}
	result.Kept.Set(path+TypedFrom, "on")
	if !refused {
		result.Kept[name] = moment(name, &r.From, Location(*t)).shown
	}
	e.alignStart(t, i)
}

func (e Edit) alignStart(t *schedule.Trigger, i int) {
	if from, moved := schedule.FirstWeekFrom(*t, i, e.env()); moved {
		t.Rules[i].From = from
	}
}
