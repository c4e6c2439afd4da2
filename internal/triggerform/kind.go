package triggerform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"belfry/internal/schedule"
)

// A switched rule is remembered by its form, so that looking through the kinds and coming back loses nothing.
type switched struct {
	// Origin is the rule as it was last edited, and Made what the switch turned it into.
	Origin, Made schedule.Rule
	// Changed is set if their times differ.
	Changed bool
}

func readSwitched(remembered string) (s switched, ok bool) {
	err := json.Unmarshal([]byte(remembered), &s)
	return s, err == nil && Kind(s.Origin) != ""
}

// ChangedFrom returns the rule whose times a switch of kind has changed, given the control named origin.
func ChangedFrom(remembered string) (schedule.Rule, bool) {
	s, ok := readSwitched(remembered)
	return s.Origin, ok && s.Changed
}

// applyKind switches a rule's kind. The way back stays until the rule has been edited into a valid one.
func (e Edit) applyKind(t *schedule.Trigger, i int, result *Result) {
	path := RulePath(i)
	last, remembered := readSwitched(e.Form.Get(path + "origin"))
	if remembered && !sameRule(t.Rules[i], last.Made) && t.Rules[i].IsValid() {
		remembered = false
	}
	kind := e.Form.Get(path + "kind")
	// The rarest kind is offered in the rule's menu.
	if e.Action == fmt.Sprint("as-rrule:", i) {
		kind = "rrule"
	}
	if kind != Kind(t.Rules[i]) && slices.Contains(schedule.Kinds(), kind) {
		if remembered {
			t.Rules[i] = last.Origin
		} else if e.Form.Get(path+TypedFrom) != "" {
			e.alignStart(t, i)
		}
		last = switched{Origin: t.Rules[i]}
		remembered = kind != Kind(last.Origin)
		if remembered {
			last.Made, last.Changed = schedule.Convert(*t, i, kind, e.env())
			t.Rules[i] = last.Made
		}
		result.forget(path)
	}
	if remembered {
		result.Kept.Set(path+"origin", string(encoded(last)))
	}
}

func switchBack(r *schedule.Rule, path string, result *Result) {
	last, ok := readSwitched(result.Kept.Get(path + "origin"))
	if !ok {
		return
	}
	*r = last.Origin
	result.forget(path)
	result.Focus = path + "kind"
}

func sameRule(a, b schedule.Rule) bool { return bytes.Equal(encoded(a), encoded(b)) }

func encoded(value any) []byte {
	data, _ := json.Marshal(value) // Rules hold only text and numbers.
	return data
}
