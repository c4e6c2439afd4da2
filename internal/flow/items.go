package flow

import (
	"fmt"
	"strconv"
)

// MaxParallel is how many items of one step may be under way at once.
const MaxParallel = 500

// The values of on_item_error.
const (
	StopAtItemError        = "stop"
	ContinueAfterItemError = "continue"
	FailAfterAllItems      = "fail_at_end"
)

// ItemsAtOnce is how many of the step's items may be under way together.
func (s *Step) ItemsAtOnce() int {
	if s.ForEach == "" {
		return 1
	}
	return min(max(s.Parallel, 1), MaxParallel)
}

// ContinuesAfterItemError reports whether an item may fail without failing the step.
func (s *Step) ContinuesAfterItemError() bool {
	return s.ForEach != "" && fold(s.OnItemError) == ContinueAfterItemError
}

// FailsAfterAllItems reports whether an item's failure fails the step only once the others have been tried.
func (s *Step) FailsAfterAllItems() bool {
	return s.ForEach != "" && fold(s.OnItemError) == FailAfterAllItems
}

// ItemWords says how the step goes through its list, or "" if that is one by one up to the first failure.
func (s *Step) ItemWords() string {
	words := ""
	if s.ItemsAtOnce() > 1 {
		words = " · " + strconv.Itoa(s.ItemsAtOnce()) + " at a time"
	}
	if s.ContinuesAfterItemError() {
		words += " · goes on after a failure"
	}
	if s.FailsAfterAllItems() {
		words += " · tries all before it fails"
	}
	return words
}

// CheckParallel refuses a number of items that was written out. A document cannot tell 0 from none.
func CheckParallel(items int) error {
	if items < 1 || items > MaxParallel {
		return fmt.Errorf("must be from 1 to %d", MaxParallel)
	}
	return nil
}

func (v *validator) items(path string, s *Step) {
	const needsList = "applies only to a step with for_each; give it a list, or remove this"
	switch {
	case s.Parallel == 0:
	case s.ForEach == "":
		v.problems.Add(path+".parallel", needsList)
	default:
		v.check(path+".parallel", CheckParallel(s.Parallel))
	}
	switch policy := fold(s.OnItemError); {
	case policy == "":
	case policy != StopAtItemError && policy != ContinueAfterItemError && policy != FailAfterAllItems:
		v.problems.Add(path+".on_item_error", "must be %s, %s or %s, not %.40q", StopAtItemError, ContinueAfterItemError, FailAfterAllItems, s.OnItemError)
	case s.ForEach == "":
		v.problems.Add(path+".on_item_error", needsList)
	}
}
