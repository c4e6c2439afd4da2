package triggerform

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"belfry/internal/schedule"
)

// EarlierUnit is kept, below a rule's path, while a unit that was typed after the count overrules it.
const EarlierUnit = "period-earlier"

var periodParts = regexp.MustCompile(`^([^A-Za-z]*)([smhdwMy])$`)

// period is a count and a unit. A count typed with a unit of its own overrules the list.
func period(name string, r *schedule.Rule) control {
	shown := []string{r.Period, "m"}
	if count, unit, err := schedule.ParsePeriod(r.Period); err == nil {
		shown = []string{strconv.FormatInt(count, 10), unit}
	} else if parts := periodParts.FindStringSubmatch(r.Period); parts != nil {
		shown = parts[1:]
	}
	return control{name, shown, func(posted []string) error {
		typed := Period(posted)
		// The list could not show the unit of such a period, and would lose the one that was chosen.
		if _, _, err := schedule.ParsePeriod(typed); err != nil && hasLetter(Part(posted, 0)) {
			return err
		}
		r.Period = typed
		return nil
	}}
}

// Period joins a posted count and unit.
func Period(posted []string) string {
	count := strings.TrimSpace(Part(posted, 0))
	if hasLetter(count) {
		return count
	}
	return count + Part(posted, 1)
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// applyTypedUnit lets a typed unit hold only while it stands in the field, since "3w" may be a slip for "3".
func (e Edit) applyTypedUnit(path, before string, r *schedule.Rule, result *Result) {
	name := path + "period"
	typed := Part(e.Form[name], 0)
	listed := Part(e.Form[name], 1)
	earlier := e.Form.Get(path + EarlierUnit)
	count, unit, err := schedule.ParsePeriod(r.Period)
	if err != nil {
		return
	}
	oldCount, oldUnit, _ := schedule.ParsePeriod(before)
	stands := earlier != "" && count == oldCount && unit == oldUnit
	switch {
	case stands && !hasLetter(typed):
		r.Period = strconv.FormatInt(count, 10) + earlier
	case stands && listed != unit:
		// The list has been chosen from since.
		r.Period = strconv.FormatInt(count, 10) + listed
		result.forget(name)
	case result.Unsaved.At(name) != "":
		result.Kept.Set(path+EarlierUnit, earlier)
	case hasLetter(typed):
		result.Kept[name] = []string{typed, unit}
		result.Kept.Set(path+EarlierUnit, cmp.Or(earlier, listed))
	}
}
