package merge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"

	"belfry/internal/schedule"
)

// rows merges a list whose rows have no ids. Rows that either side added, changed or removed are all heeded.
func rows(name string, base, mine, theirs any) (any, bool) {
	// A flow without a list of alerts has the default ones, which is not the same as none.
	if name == "alerts" && (mine == absent || theirs == absent) {
		return mine, true
	}
	original, _ := base.([]any)
	was := keyed(original, base)
	my := keyed(original, mine)
	their := keyed(original, theirs)
	merged := []any{}
	anyClash := false
	for _, key := range order(was.keys, my.keys, their.keys) {
		row, clash := value(name+"[]", was.rows.get(key), my.rows.get(key), their.rows.get(key))
		if row != absent {
			merged = append(merged, row)
		}
		anyClash = anyClash || clash
	}
	return merged, anyClash
}

// keyedRows are one side's rows, under keys that mean the same row on every side.
type keyedRows struct {
	keys []string
	rows object
}

// keyed knows a row by the original that it was made from, and an added one by what it holds.
func keyed(original []any, side any) keyedRows {
	list, _ := side.([]any)
	origins := findOrigins(original, list)
	k := keyedRows{rows: object{}}
	for i, row := range list {
		key := fmt.Sprint("original ", origins[i])
		if origins[i] < 0 {
			key = fmt.Sprintf("added %#v", row)
		}
		for k.rows.get(key) != absent {
			key += " again"
		}
		k.keys = append(k.keys, key)
		k.rows[key] = row
	}
	return k
}

// findOrigins gives each row the position of the original that it is, or else is most like, or -1.
func findOrigins(original, list []any) []int {
	type pair struct{ from, to, likeness int }
	var pairs []pair
	for from, was := range original {
		for to, row := range list {
			if alike := likeness(was, row); alike > 0 {
				pairs = append(pairs, pair{from: from, to: to, likeness: alike})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.likeness, a.likeness) })
	origins := slices.Repeat([]int{-1}, len(list))
	taken := make([]bool, len(original))
	for _, p := range pairs {
		if origins[p.to] < 0 && !taken[p.from] {
			origins[p.to] = p.from
			taken[p.from] = true
		}
	}
	return origins
}

// likeness is 0 if one row cannot be an edit of the other, as with two dates, and grows with the fields that they share.
func likeness(a, b any) int {
	if reflect.DeepEqual(a, b) {
		return math.MaxInt
	}
	was, _ := a.(map[string]any)
	is, isObject := b.(map[string]any)
	if !isObject {
		return 0
	}
	alike := 1
	for name, field := range was {
		if reflect.DeepEqual(field, is[name]) {
			alike++
		}
	}
	return alike
}

// rule merges a rule field by field, unless the two edits make no sense together.
func rule(base, mine, theirs any) (any, bool) {
	if mine == absent || theirs == absent || text(mine, "kind") != text(theirs, "kind") {
		return mine, true
	}
	merged, clash := fields(base, mine, theirs)
	if !isValidRule(merged) && isValidRule(mine) && isValidRule(theirs) {
		return mine, true
	}
	return merged, clash
}

func isValidRule(tree any) bool {
	var r schedule.Rule
	encoded, _ := json.Marshal(tree)
	_ = json.Unmarshal(encoded, &r) // It holds only pieces of rules.
	return r.IsValid()
}
